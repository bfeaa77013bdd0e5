"""`none`: the encoder alone."""

from sensegraft.registry import FusionSpec

SPEC = FusionSpec(uses_knowledge=False)
