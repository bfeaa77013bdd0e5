"""`links`: an attention bias between tokens that the graph connects, and an embedding of each token's links."""

from sensegraft.registry import FusionSpec, LayerFusionSettings

SPEC = FusionSpec(
    feature_extractor=f"{__name__}.features:LinkFeatureExtractor",
    module=f"{__name__}.module:LinkFusion",
    settings_class=LayerFusionSettings,
    learns_relations=True,
)
