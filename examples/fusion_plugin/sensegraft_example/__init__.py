"""`example`: adds a learned vector to each option token that a fact connects to the passage or question."""

from sensegraft.registry import FusionSettings, FusionSpec


class ExampleSettings(FusionSettings):
    min_fact_weight: float = 0.0  # facts with a lower weight are ignored


SPEC = FusionSpec(
    feature_extractor="sensegraft_example.features:ExampleFeatureExtractor",
    module="sensegraft_example.module:ExampleFusion",
    settings_class=ExampleSettings,
)
