"""`text`: each option is read with its most relevant facts, written as sentences. It has no parameters."""

from sensegraft.registry import FusionSpec

SPEC = FusionSpec(feature_extractor=f"{__name__}.features:TextFeatureExtractor")
