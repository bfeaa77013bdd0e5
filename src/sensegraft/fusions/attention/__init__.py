"""`attention`: the paper's multi-head attentional fusion, Eq. 13-15."""

from sensegraft.fusions.concept_vectors import LayerVectorSettings, create_spec

SPEC = create_spec(f"{__name__}.module:AttentionFusion", LayerVectorSettings)
