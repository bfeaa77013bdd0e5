"""Parsing a study file: groups (data and encoder), variants (the rows that each group compares), and seeds."""

import tomllib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from sensegraft.config import (
    GRAPH_SETTING_NAMES,
    ReaderSettings,
    get_fusion_name,
    list_fusions_accepting,
    parse_settings,
)
from sensegraft.errors import InputError, add_error_context
from sensegraft.io.paths import split_source_part
from sensegraft.io.streams import decode_utf8, translate_read_errors
from sensegraft.registry import load_fusion
from sensegraft.settings import Settings, parse_setting_value, validate_settings
from sensegraft.stored_names import STUDY_INPUT_KEYS

MAX_FOLD_COUNT = 1000
_PATH_SETTING_NAMES = ("train", "dev", "test", "knowledge", "vectors", "encoder")
_KNOWLEDGE_SETTING_NAMES = ("knowledge", "vectors", "shuffled", *GRAPH_SETTING_NAMES)
_UNTRAINED_GRAPH_SETTING_NAMES = ("knowledge", "shuffled", "keep_relations", "drop_relations")
_UNTRAINED_SETTING_NAMES = ("trained", "encoder", "train", "dev", "test", "folds", "most_questions")


class StudyInputs(Settings):
    """The settings that a study adds to those of `train`."""

    model_config = ConfigDict(alias_generator=lambda name: STUDY_INPUT_KEYS.get(name, name))

    train: tuple[str, ...] = ()
    dev: str = ""
    test: str = ""
    knowledge: str = ""
    vectors: str = ""
    shuffled: bool = False
    train_fraction: Annotated[float, Field(gt=0, le=1)] = 1.0
    max_questions: PositiveInt | None = None  # of each question source
    fold_count: Annotated[int, Field(ge=2, le=MAX_FOLD_COUNT)] | None = None
    is_trained: bool = True

    @property
    def dev_sources(self) -> tuple[str, ...]:
        """The sources of the questions that are reported as dev."""
        return self.train if self.fold_count else (self.dev,)

    @property
    def question_sources(self) -> tuple[str, ...]:
        return (*self.train, self.dev, self.test) if self.is_trained else (*self.dev_sources, self.test)


class ReferenceScores(BaseModel):
    """A group's published accuracies in percent, one per variant. `nan` marks a missing one."""

    paper: list[float] = []
    paper_by_type: dict[str, list[float]] = {}


class StudyFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: str = "Study"
    seeds: PositiveInt | Annotated[list[int], Field(min_length=1)] = 1
    folds: int | None = None  # equivalent to `folds` in `settings`
    paper_split: Literal["dev", "test"] = "dev"
    settings: dict[str, Any] = {}
    groups: dict[str, dict[str, Any]] = {"": {}}
    rows: Annotated[dict[str, dict[str, Any]], Field(min_length=1)]


@dataclass(frozen=True, eq=False)
class Variant:
    """One row of one group."""

    name: str
    inputs: StudyInputs
    settings: dict[str, Any]  # keywords of `train`
    source_location: str  # for error messages
    removes_facts: bool = False  # of an untrained variant's saved reader


@dataclass(frozen=True)
class Run:
    variant: Variant
    seed: int
    fold_index: int | None = None

    @property
    def settings(self) -> dict[str, Any]:
        return self.variant.settings | {"seed": self.seed}


@dataclass(frozen=True)
class Group:
    name: str
    variants: list[Variant]  # the first is the baseline
    reference_scores: ReferenceScores


@dataclass(frozen=True)
class Study:
    title: str
    seeds: list[int]
    paper_split: str
    groups: list[Group]
    overrides: Mapping[str, str]

    def list_runs(self) -> list[Run]:
        """Return the runs seed by seed, so that an interrupted study has results for every variant."""
        variants = [variant for group in self.groups for variant in group.variants]
        runs = (run for seed in self.seeds for variant in variants for run in list_variant_runs(variant, seed))
        return list(dict.fromkeys(runs))


def list_variant_runs(variant: Variant, seed: int) -> list[Run]:
    """Return the runs that together predict each of the variant's questions once."""
    if not variant.inputs.is_trained:
        return [Run(variant, seed=0)]
    fold_count = variant.inputs.fold_count
    return [Run(variant, seed, index) for index in range(fold_count)] if fold_count else [Run(variant, seed)]


def read_study(path: Path, overrides: Mapping[str, str]) -> Study:
    """Parse a study file. A row overrides its group, a group overrides `[settings]`, and `overrides` overrides all."""
    with translate_read_errors(path):
        data = path.read_bytes()
    override_values = {name.replace("-", "_"): parse_setting_value(value) for name, value in overrides.items()}
    with add_error_context(path):
        try:
            content = tomllib.loads(decode_utf8(data))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"this is not valid TOML ({error}). Correct it.") from None
        if "seeds" in override_values:
            content["seeds"] = override_values.pop("seeds")
        file = validate_settings(StudyFile, content)
        groups = [_create_group(name, table, file, override_values, path) for name, table in _expand_grids(file.groups)]
    seeds = range(file.seeds) if isinstance(file.seeds, int) else dict.fromkeys(file.seeds)
    return Study(file.title, list(seeds), file.paper_split, groups, overrides)


def _expand_grids(tables: dict[str, dict[str, Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield a name and a table for each combination of the values in a table's `grid`."""
    for name, table in tables.items():
        fixed_values = dict(table)
        grid = fixed_values.pop("grid", {})
        if not (isinstance(grid, dict) and all(isinstance(values, list) and values for values in grid.values())):
            raise InputError(f"the grid of {name!r} must give lists, as in grid.epochs = [1, 2].")
        for combination in product(*grid.values()):
            grid_values = dict(zip(grid, combination, strict=True))
            labels = (
                f"{key} {'+'.join(map(str, value)) if isinstance(value, list) else value}"
                for key, value in grid_values.items()
            )
            yield ", ".join([name, *labels]), fixed_values | grid_values


def _create_group(name: str, table: dict[str, Any], file: StudyFile, overrides: dict[str, Any], path: Path) -> Group:
    reference_scores = validate_settings(
        ReferenceScores, {key: table.pop(key) for key in ReferenceScores.model_fields if key in table}
    )
    shared_values = file.model_dump(include={"folds"}, exclude_none=True) | file.settings | table
    rows = [
        (row_name, row, _merge_values(shared_values | row, overrides, path.parent))
        for row_name, row in _expand_grids(file.rows)
    ]
    fusion_names = {_get_fusion_name(values) for _, _, values in rows}
    variants = []
    for row_name, row, values in rows:
        location = f"row {row_name!r}" + (f" of {name!r}" if name else "")
        with add_error_context(location):
            if validate_settings(StudyInputs, {"trained": values.get("trained", True)}).is_trained:
                values, removes_facts = _omit_unused_settings(values, row, fusion_names), False
            else:
                values, removes_facts = _select_untrained_settings(values, row), _is_without_facts(values)
            variants.append(Variant(row_name, *_parse_values(values), f"{path}: {location}", removes_facts))
    score_lists = (reference_scores.paper, *reference_scores.paper_by_type.values())
    if any(len(scores) not in (0, len(variants)) for scores in score_lists):
        raise InputError(f"{name!r} needs one of the paper's figures for each of its {len(variants)} rows.")
    _check_same_questions([variant.inputs for variant in variants])
    return Group(name, variants, reference_scores)


def _check_same_questions(all_inputs: Collection[StudyInputs]) -> None:
    if len({(inputs.dev, inputs.test, inputs.max_questions) for inputs in all_inputs}) > 1:
        raise InputError("rows are compared on the same questions, so set dev, test and most_questions in a group.")
    if len({(inputs.train, inputs.fold_count) if inputs.fold_count else None for inputs in all_inputs}) > 1:
        raise InputError("rows are compared on the same folds, so set train and folds in a group.")


def _merge_values(values: dict[str, Any], overrides: dict[str, Any], directory: Path) -> dict[str, Any]:
    values = {
        name: _resolve_path(value, directory) if name in _PATH_SETTING_NAMES else value
        for name, value in values.items()
    }
    # A row with knowledge = "" stays without a graph, whichever graph an override names.
    return values | {name: value for name, value in overrides.items() if name != "knowledge" or values.get(name) != ""}


def _resolve_path(value: Any, directory: Path) -> Any:
    """Return `value` relative to `directory` if it exists there, and otherwise unchanged."""
    if isinstance(value, list):
        return [_resolve_path(item, directory) for item in value]
    if value and isinstance(value, str) and split_source_part(str(directory / value))[0].exists():
        return str(directory / value)
    return value


def _get_fusion_name(values: Mapping[str, Any]) -> str:
    return get_fusion_name(values, has_knowledge=bool(values.get("knowledge")))


def _omit_unused_settings(values: dict[str, Any], row: dict[str, Any], group_fusion_names: set[str]) -> dict[str, Any]:
    """Omit the graph settings that the fusion does not use, and the shared settings of the group's other fusions."""
    fusion_name = _get_fusion_name(values)
    spec = load_fusion(fusion_name)
    has_graph = spec.uses_knowledge and bool(values.get("knowledge"))

    def is_unused(name: str) -> bool:
        if name in _KNOWLEDGE_SETTING_NAMES:
            return not has_graph or (name == "vectors" and not spec.uses_vectors)
        accepting_names = list_fusions_accepting(name)
        if any(name in load_fusion(other).settings_class.graph_setting_names for other in accepting_names):
            return not has_graph or fusion_name not in accepting_names
        is_for_other_row = fusion_name not in accepting_names and not group_fusion_names.isdisjoint(accepting_names)
        return is_for_other_row and name not in row

    return {name: value for name, value in values.items() if not is_unused(name)}


def _is_without_facts(values: dict[str, Any]) -> bool:
    """Return whether `values` exclude knowledge explicitly, as opposed to naming none."""
    return values.get("knowledge") == "" or not load_fusion(get_fusion_name(values, has_knowledge=True)).uses_knowledge


def _select_untrained_settings(values: dict[str, Any], row: dict[str, Any]) -> dict[str, Any]:
    """Omit the shared settings that only training uses. In the row itself, such a setting is an error."""
    accepted_names = {*_UNTRAINED_SETTING_NAMES, *_UNTRAINED_GRAPH_SETTING_NAMES, "fusion"}
    if unused_names := sorted(row.keys() - accepted_names):
        raise InputError(
            f"{unused_names[0]} does not apply with trained = false: the encoder answers with its own settings. "
            "Remove it from the row."
        )
    # A misspelled shared setting must be refused even if no row is trained.
    shared_names = values.keys() - accepted_names - {field.alias for field in StudyInputs.model_fields.values()}
    parse_settings(
        {name: values[name] for name in shared_names if not list_fusions_accepting(name)}, has_knowledge=True
    )
    names = set(_UNTRAINED_SETTING_NAMES)
    if not _is_without_facts(values):
        names.update({"fusion"} & row.keys(), _UNTRAINED_GRAPH_SETTING_NAMES if values.get("knowledge") else ())
    return {name: value for name, value in values.items() if name in names}


def _parse_values(values: dict[str, Any]) -> tuple[StudyInputs, dict[str, Any]]:
    """Validate `values`, and split them into the study's inputs and the keywords of `train`."""
    if "seed" in values:
        raise InputError("a study sets the seed of each run. Give seeds at the top of the file.")
    input_names = {field.alias for field in StudyInputs.model_fields.values()}
    input_values = {name: value for name, value in values.items() if name in input_names}
    if isinstance(input_values.get("train"), str):
        input_values["train"] = [input_values["train"]]
    inputs = validate_settings(StudyInputs, input_values)
    settings = {name: value for name, value in values.items() if name not in input_names}
    if inputs.is_trained:
        parse_settings(settings, has_knowledge=bool(inputs.knowledge))
    else:
        validate_settings(ReaderSettings, settings)
    if not inputs.train and (inputs.is_trained or inputs.fold_count):
        raise InputError("The setting train is missing. Give it a value.")
    if inputs.fold_count and (inputs.dev or inputs.test):
        raise InputError(
            "with folds, every question of train is predicted once, and dev and test would be ignored. Add their "
            'files to train, or remove them. To remove them with --set, pass dev="" and test="".'
        )
    if not (inputs.fold_count or inputs.dev):
        raise InputError("The setting dev is missing. Give it a value, or set folds to cross-validate on train.")
    return inputs, settings
