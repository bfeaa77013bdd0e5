"""The settings of a reader and of a training run, and their parsing from keywords."""

import os
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from sensegraft.enums import (
    DEFAULT_ENCODER,
    DEFAULT_FUSION,
    DEFAULT_HEAD,
    DEFAULT_LAYOUT,
    Layout,
    LongPassages,
    TokenRole,
)
from sensegraft.errors import InputError
from sensegraft.registry import FusionSettings, FusionSpec, list_fusion_names, load_fusion, load_head
from sensegraft.settings import Settings, validate_settings
from sensegraft.stored_names import FORMAT_1_SETTINGS

# The settings that select among the edges of a graph, for any fusion.
GRAPH_SETTING_NAMES = ("directed", "keep_relations", "drop_relations")
_NESTED_SETTING_NAMES = {"fusion_settings", "head_settings"}


class ReaderSettings(Settings):
    """How questions and knowledge reach the encoder. Chosen at training and saved with the reader."""

    encoder: str = DEFAULT_ENCODER
    fusion: str = "none"
    fusion_settings: dict[str, Any] = Field(default_factory=dict)
    head: str = DEFAULT_HEAD
    head_settings: dict[str, Any] = Field(default_factory=dict)
    layout: Layout = DEFAULT_LAYOUT
    directed: bool = False
    keep_relations: tuple[str, ...] = ()
    drop_relations: tuple[str, ...] = ()
    max_length: Annotated[int, Field(ge=32)] = 512
    long_passages: LongPassages = LongPassages.WINDOWS

    @property
    def fusion_spec(self) -> FusionSpec:
        return load_fusion(self.fusion)

    def get_fusion_settings(self) -> Any:
        """Return `fusion_settings` as an instance of the fusion's `settings_class`."""
        return validate_settings(self.fusion_spec.settings_class, self.fusion_settings)

    def get_head_settings(self) -> Any:
        """Return `head_settings` as an instance of the head's `settings_class`."""
        return validate_settings(load_head(self.head).settings_class, self.head_settings)


class ReaderConfig(ReaderSettings):
    """`ReaderSettings`, with the values that training derives."""

    layout: Layout | Literal["joint-v1"] = DEFAULT_LAYOUT  # type: ignore[assignment]
    token_roles: tuple[TokenRole, ...] = (TokenRole.OPTION_SUMMARY,)  # the head's, so that an export need not load it
    vector_size: NonNegativeInt = 0
    relations: tuple[str, ...] = ()
    temperature: PositiveFloat = 1.0

    @property
    def accepts_knowledge(self) -> bool:
        return bool(self.vector_size) if self.fusion_spec.uses_vectors else self.fusion_spec.uses_knowledge


class TrainingSettings(Settings):
    """`epochs` and `learning_rate` default to values that depend on the question count and the encoder's size."""

    epochs: PositiveInt | None = None
    learning_rate: PositiveFloat | None = None
    batch_size: PositiveInt = 16
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    train_embeddings: bool = False
    lora_rank: NonNegativeInt = 0  # 0 trains the encoder's own weights


class EncoderMetadata(Settings):
    """The properties of an encoder that preprocessing depends on."""

    first_position_id: int
    position_count: int
    separator_count: int  # [SEP] tokens between the two texts of a pair
    second_segment_id: int
    cls_id: int
    sep_id: int
    pad_id: int
    uses_mean_pooling: bool  # its own classifier reads the mean of all tokens, not [CLS]


def get_fusion_name(values: Mapping[str, Any], *, has_knowledge: bool) -> str:
    """Return the fusion that the keywords `values` select, explicitly or by default."""
    default = "gate" if values.get("attributes") else DEFAULT_FUSION if has_knowledge else "none"
    return str(values.get("fusion") or default)


def list_fusions_accepting(setting_name: str) -> list[str]:
    return [name for name in list_fusion_names() if setting_name in load_fusion(name).settings_class.model_fields]


def parse_settings(values: Mapping[str, Any], *, has_knowledge: bool) -> tuple[ReaderSettings, TrainingSettings]:
    """Validate the keywords of `train`, and assign each to the reader, the run, the fusion or the head."""
    values = {name: value for name, value in values.items() if value is not None}
    if isinstance(values.get("encoder"), os.PathLike):
        values["encoder"] = os.fspath(values["encoder"])
    fusion_name = values["fusion"] = get_fusion_name(values, has_knowledge=has_knowledge)
    classes = (
        ReaderSettings,
        TrainingSettings,
        load_fusion(fusion_name).settings_class,
        load_head(values.get("head", DEFAULT_HEAD)).settings_class,
    )
    name_counts = Counter(name for settings_class in classes for name in settings_class.model_fields)
    if duplicates := [name for name, count in name_counts.items() if count > 1]:
        raise InputError(
            f"The setting {duplicates[0]} is defined by more than one of sensegraft, the fusion and the head. "
            "The plug-in must rename it."
        )
    reader_values, training_values, fusion_values, head_values = (
        {
            name: values.pop(name)
            for name in settings_class.model_fields.keys() - _NESTED_SETTING_NAMES
            if name in values
        }
        for settings_class in classes
    )
    for name, value in values.items():
        if not (fusion_names := list_fusions_accepting(name)):
            known_names = {name for settings_class in classes for name in settings_class.model_fields}
            validate_settings(Settings, {name: value}, other_names=known_names - _NESTED_SETTING_NAMES)
        elif value not in ([], ()):
            raise InputError(
                f"{name} is not a setting of the {fusion_name} fusion. Choose one of these with --fusion: "
                f"{', '.join(fusion_names)}."
            )
    fusion_settings = validate_settings(classes[2], fusion_values)
    reader_values["fusion_settings"] = fusion_settings.model_dump(mode="json")
    reader_values["head_settings"] = validate_settings(classes[3], head_values).model_dump(mode="json")
    reader = validate_settings(ReaderSettings, reader_values)
    _check_knowledge_use(reader, fusion_settings, has_knowledge)
    return reader, validate_settings(TrainingSettings, training_values)


def describe_settings(reader: ReaderSettings, training: TrainingSettings) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the reader's and the run's settings as they identify a run, in JSON types.

    The settings of format 1 are always present. Any other is present only if it differs from its default, so that
    adding a setting changes no identity.
    """
    derived_names = ReaderConfig.model_fields.keys() - ReaderSettings.model_fields.keys()
    descriptions, excluded_names = [], _NESTED_SETTING_NAMES | derived_names
    for released_defaults, parts in (
        (FORMAT_1_SETTINGS["reader"], (reader, reader.get_fusion_settings(), reader.get_head_settings())),
        (FORMAT_1_SETTINGS["training"], (training,)),
    ):
        description = dict(released_defaults)
        for part in parts:
            description |= part.model_dump(mode="json", exclude=excluded_names, exclude_defaults=True)
            description |= part.model_dump(mode="json", include=set(released_defaults))
        descriptions.append(description)
    return descriptions[0], descriptions[1]


def _check_knowledge_use(reader: ReaderSettings, fusion_settings: FusionSettings, has_knowledge: bool) -> None:
    uses_knowledge = reader.fusion_spec.uses_knowledge
    if has_knowledge and not uses_knowledge:
        raise InputError(f"--fusion {reader.fusion} would ignore the knowledge. Leave out one of the two.")
    if not has_knowledge and uses_knowledge and fusion_settings.requires_knowledge:
        raise InputError(
            f"--fusion {reader.fusion} needs a graph. Pass --knowledge with a file of facts, or conceptnet."
        )
    if not has_knowledge and (names := [name for name in GRAPH_SETTING_NAMES if getattr(reader, name)]):
        raise InputError(f"{names[0]} selects among the edges of a graph. Pass --knowledge.")
