"""What the paper's three fusions have in common: a concept embedding (CE) for each token."""

from typing import ClassVar, Literal

from pydantic import PositiveInt

from sensegraft.registry import FusionSettings, FusionSpec, LayerFusionSettings


class VectorSettings(FusionSettings):
    graph_setting_names: ClassVar[tuple[str, ...]] = ("hops",)

    hops: PositiveInt | Literal["global"] = 2
    attributes: tuple[Literal["pos", "entity"], ...] = ()

    @property
    def requires_knowledge(self) -> bool:
        return not self.attributes


class LayerVectorSettings(VectorSettings, LayerFusionSettings):
    pass


def create_spec(module: str, settings_class: type[VectorSettings]) -> FusionSpec:
    return FusionSpec(f"{__name__}.features:VectorFeatureExtractor", module, settings_class, uses_vectors=True)
