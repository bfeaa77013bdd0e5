"""`linear`: the paper's multi-level linear transformation, Eq. 11-12."""

from sensegraft.fusions.concept_vectors import LayerVectorSettings, create_spec

SPEC = create_spec(f"{__name__}.module:LinearFusion", LayerVectorSettings)
