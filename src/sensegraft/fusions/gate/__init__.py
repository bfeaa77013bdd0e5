"""`gate`: the paper's additive feature-based gating, Eq. 10."""

from sensegraft.fusions.concept_vectors import VectorSettings, create_spec

SPEC = create_spec(f"{__name__}.module:GateFusion", VectorSettings)
