"""Lookup of fusions and heads by name. Built-in ones are registered through entry points, as plug-ins are."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, ClassVar

from pydantic import NonNegativeInt

from sensegraft.errors import InputError, format_value
from sensegraft.settings import Settings

FUSION_GROUP = "sensegraft.fusions"
HEAD_GROUP = "sensegraft.heads"


class FusionSettings(Settings):
    """The base class of a fusion's own settings. Each field is a keyword of `train` and is saved with the reader."""

    # The fields that control the search of a graph. A study omits them from a row that cannot use them.
    graph_setting_names: ClassVar[tuple[str, ...]] = ()

    @property
    def requires_knowledge(self) -> bool:
        """Whether training without knowledge is an error."""
        return True

    def check_layer_count(self, layer_count: int) -> None:
        """Raise `InputError` if these settings do not fit an encoder of `layer_count` layers."""


class LayerFusionSettings(FusionSettings):
    """The settings of a fusion that has parameters in several encoder layers."""

    layers: tuple[NonNegativeInt, ...] = ()  # empty for the fusion's default

    def check_layer_count(self, layer_count: int) -> None:
        if any(index >= layer_count for index in self.layers):
            raise InputError(f"layers is {list(self.layers)}, but this encoder's layers are 0 to {layer_count - 1}.")

    def get_layer_indices(self, default: range) -> list[int]:
        return sorted(set(self.layers or default))


@dataclass(frozen=True)
class FusionSpec:
    """What an entry point of the group `sensegraft.fusions` refers to.

    Classes are named as "package.module:Class" and imported on first use, so an export never imports torch.

    Attributes:
        feature_extractor: A `FeatureExtractor` subclass, which computes the fusion's input arrays.
        module: A `FusionModule` subclass, which holds the fusion's parameters.
        settings_class: The settings that the fusion accepts.
        uses_knowledge: False for a fusion that would ignore knowledge.
        uses_vectors: Whether it reads concept vectors. Their size is then `ReaderConfig.vector_size`.
        learns_relations: Whether it has parameters for each relation. Those are then `ReaderConfig.relations`.
    """

    feature_extractor: str = "sensegraft.preprocessing.features:FeatureExtractor"
    module: str = "sensegraft.modeling.fusion:FusionModule"
    settings_class: type[FusionSettings] = FusionSettings
    uses_knowledge: bool = True
    uses_vectors: bool = False
    learns_relations: bool = False


def list_fusion_names() -> list[str]:
    return sorted({entry_point.name for entry_point in _find_entry_points(FUSION_GROUP)})


def load_fusion(name: str) -> FusionSpec:
    return _load_entry_point(FUSION_GROUP, "fusion", name)


def load_head(name: str) -> Any:
    """Return the `Head` subclass that is registered as `name`. This imports torch."""
    return _load_entry_point(HEAD_GROUP, "head", name)


@cache
def _find_entry_points(group: str) -> tuple[EntryPoint, ...]:
    return tuple(entry_points(group=group))


def _load_entry_point(group: str, kind: str, name: str) -> Any:
    registered = _find_entry_points(group)
    matching = {entry_point.value: entry_point for entry_point in registered if entry_point.name == name}
    if not matching:
        names = ", ".join(sorted({entry_point.name for entry_point in registered}))
        raise InputError(
            f"There is no {kind} {format_value(name)}. Choose one of {names}, or install the package that provides it."
        )
    if len(matching) > 1:
        raise InputError(f"The {kind} {name!r} is registered more than once: {', '.join(matching)}. Uninstall one.")
    [entry_point] = matching.values()
    return entry_point.load()
