"""Merging sources of facts and indexing them as a graph."""

import logging
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from sensegraft.errors import InputError, format_value
from sensegraft.io.paths import StrPath, split_source_part
from sensegraft.io.streams import get_file_format
from sensegraft.io.tables import WORKBOOKS
from sensegraft.knowledge import conceptnet
from sensegraft.knowledge.assertions import is_assertions_dump, read_assertions
from sensegraft.knowledge.fact_sources import read_fact_file
from sensegraft.knowledge.facts import FactColumns
from sensegraft.knowledge.graph import FactRow, Graph
from sensegraft.knowledge.lexicon import LINKING_VERSION, WORD_LINKING_VERSION, Lexicon
from sensegraft.knowledge.normalization import (
    get_relation_key,
    has_version_dependent_name,
    is_stop_word,
    normalize_concept,
    normalize_relation,
    strip_identifier_syntax,
)

if TYPE_CHECKING:
    from sensegraft.knowledge.store import Knowledge

logger = logging.getLogger(__name__)

_SCHEMA = {"subject": pl.String, "relation": pl.String, "object": pl.String, "weight": pl.Float32}
_RESPELLED_NUMBER = re.compile(r"(?:\A|_)(?:-\d|0\.\d|\d+/\d)")  # the names of –5, .5 and ½


def create_fact_frame(facts: Sequence[FactRow]) -> pl.DataFrame:
    return pl.DataFrame({name: [fact[index] for fact in facts] for index, name in enumerate(_SCHEMA)}, schema=_SCHEMA)


def merge_sources(
    sources: Sequence["StrPath | Knowledge"], columns: FactColumns | None, encoding: str | None
) -> tuple[Graph, Lexicon, list[str], list[str], str | None]:
    """Return the graph, lexicon, relation names, source names and license notice of the union of `sources`.

    If a source has `WORD_LINKING_VERSION`, so has the result, unless another source has a term that needs more.
    """
    frames, current_frames, source_names, has_dump = [create_fact_frame([])], [], [], False
    for source in sources:
        if isinstance(source, str | os.PathLike):
            frame, is_dump = _read_source(source, columns, encoding)
            source_names.append(Path(source).name)
            current_frames.append(frame)
        else:
            frame, is_dump = _extract_fact_frame(source), source.license is not None
            source_names += source.sources
            if source.lexicon.linking_version == LINKING_VERSION or not len(source):
                current_frames.append(frame)
        frames.append(frame)
        has_dump |= is_dump
    is_current = len(current_frames) == len(sources) or any(map(_requires_current_linking, current_frames))
    graph, lexicon, relations = index_facts(
        pl.concat(frames), linking_version=LINKING_VERSION if is_current else WORD_LINKING_VERSION
    )
    return graph, lexicon, relations, source_names, conceptnet.get_license_notice(relations, graph, has_dump=has_dump)


def index_facts(
    facts: pl.DataFrame, degrees: Mapping[str, int] | None = None, linking_version: int = LINKING_VERSION
) -> tuple[Graph, Lexicon, list[str]]:
    """Normalize and deduplicate `facts`, and assign concept and relation indices that do not depend on row order.

    Args:
        facts: A frame from `create_fact_frame`.
        degrees: Degrees by concept name, to use instead of the counts in `facts`.
        linking_version: The lexicon's linking version. It is raised to `LINKING_VERSION` if a term requires that.
    """
    terms = _get_unique_terms(facts)
    # Nearly all of ConceptNet's terms are already normalized, and the regular expressions skip them in bulk.
    irregular_terms = terms.filter(
        ~terms.str.contains("^[a-z0-9]+(_[a-z0-9]+)*$") | terms.str.contains("^(an?|the|to)_")
    )
    if linking_version == WORD_LINKING_VERSION and not any(map(has_version_dependent_name, irregular_terms)):
        names = {term: normalize_concept(strip_identifier_syntax(term), keep_symbols=False) for term in irregular_terms}
    else:
        names, linking_version = {term: normalize_concept(term) for term in irregular_terms}, LINKING_VERSION
    if empty_terms := sorted(term for term, name in names.items() if not name):
        logger.warning(
            "Skipped %d term(s) that no text can match, such as %s.", len(empty_terms), format_value(empty_terms[0])
        )
    relation_keys = {name: get_relation_key(name) for name in facts["relation"].unique(maintain_order=True)}
    relation_names = {key: normalize_relation(name) for name, key in reversed(relation_keys.items())}
    relation_indices = {key: index for index, key in enumerate(sorted(relation_names))}

    subject, object_ = pl.col("subject"), pl.col("object")
    facts = (
        facts.with_columns(
            pl.col("subject", "object").replace(names),
            pl.col("relation").replace_strict(
                {name: relation_indices[key] for name, key in relation_keys.items()}, return_dtype=pl.Int32
            ),
        )
        .filter(subject != object_, subject != "", object_ != "")
        .group_by("subject", "relation", "object")
        .agg(pl.col("weight").max())
    )
    if facts.is_empty():
        raise InputError("No fact joins two different English concepts. Check the knowledge's source.")
    concepts = pl.concat([facts["subject"], facts["object"]]).alias("name").value_counts(name="degree")
    if degrees:
        concepts = concepts.with_columns(
            degree=pl.col("name").replace_strict(degrees, default=pl.col("degree"), return_dtype=pl.UInt32)
        )
    concepts = concepts.sort("degree", "name")
    subjects, objects = (
        facts[role].cast(pl.Enum(concepts["name"])).to_physical().to_numpy().astype(np.int64)
        for role in ("subject", "object")
    )
    graph = Graph.from_facts(
        subjects, facts["relation"].to_numpy(), objects, facts["weight"].to_numpy(), concepts["degree"].to_numpy()
    )
    lexicon = Lexicon.from_names(concepts["name"].to_list(), linking_version)
    return graph, lexicon, [relation_names[key] for key in relation_indices]


def _read_source(source: StrPath, columns: FactColumns | None, encoding: str | None) -> tuple[pl.DataFrame, bool]:
    """Return the facts of a file or of `conceptnet`, and whether the file is a ConceptNet assertions dump."""
    is_download = conceptnet.is_graph_name(source)
    path, sheet = (
        (conceptnet.fetch_file(conceptnet.NAME), None) if is_download else split_source_part(os.fspath(source))
    )
    if sheet is not None and get_file_format(path.name) not in WORKBOOKS:
        raise InputError(f"{path} is not a workbook, so it has no part {sheet!r}. Remove '#{sheet}' from the path.")
    if is_assertions_dump(path):
        return read_assertions(path), True
    return create_fact_frame(read_fact_file(path, sheet, columns, encoding)), False


def _extract_fact_frame(knowledge: "Knowledge") -> pl.DataFrame:
    edges = knowledge.graph.get_forward_edges()
    subjects, relations, objects = knowledge.graph.decode_edges(edges)
    names = pl.Series(knowledge.lexicon.get_names(), dtype=pl.String)
    relation_names = pl.Series(list(knowledge.relations), dtype=pl.String)
    columns = (names[subjects], relation_names[relations], names[objects], knowledge.graph.weights[edges])
    return pl.DataFrame(dict(zip(_SCHEMA, columns, strict=True)), schema=_SCHEMA)


def _get_unique_terms(facts: pl.DataFrame) -> pl.Series:
    return pl.concat([facts["subject"], facts["object"]]).unique()


def _requires_current_linking(facts: pl.DataFrame) -> bool:
    """Whether a term has only stop words, or a number with a spelling that `WORD_LINKING_VERSION` cannot match."""
    names = map(normalize_concept, _get_unique_terms(facts))
    return any(_RESPELLED_NUMBER.search(name) or all(map(is_stop_word, name.split("_"))) for name in names)
