"""The known headers of fact tables. Headings are compared after `normalize_heading`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sensegraft.io.tables import normalize_heading


@dataclass(frozen=True)
class TripleSchema:
    """The headings of a table with one fact per row, each role's in order of preference."""

    subject: tuple[str, ...]
    relation: tuple[str, ...]
    object: tuple[str, ...]


@dataclass(frozen=True)
class WideSchema:
    """A published wide table: the headings that identify it, its non-relation columns, and its null values."""

    required_headings: tuple[str, ...] = ()
    ignored_headings: tuple[str, ...] = ()
    null_values: tuple[str, ...] = ("n/a", "#n/a")


EXPLICIT_RELATION_HEADINGS = (
    *("displayrelation", "relation", "rel", "relationship", "predicate", "pred"),
    *("relationtype", "relationshiptype", "reltype", "edgetype"),
)
_RELATION_HEADINGS = (*EXPLICIT_RELATION_HEADINGS, "edge", "link", "verb", "property", "attribute", "p")
_EDGE_LABEL_HEADINGS = (*_RELATION_HEADINGS, "label", "type", "interaction")

TRIPLE_SCHEMA = TripleSchema(
    ("subject", "subj", "head", "start", "from", "concept1", "entity1", "term1", "node1", "source", "s"),
    _RELATION_HEADINGS,
    ("object", "obj", "tail", "end", "to", "concept2", "entity2", "term2", "node2", "target", "value", "o"),
)
EDGE_LIST_SCHEMAS = (
    TripleSchema(("node1",), _EDGE_LABEL_HEADINGS, ("node2",)),  # KGTK
    TripleSchema(("start",), _EDGE_LABEL_HEADINGS, ("end",)),  # Neo4j
    TripleSchema(("source",), _EDGE_LABEL_HEADINGS, ("target", "destination")),  # Gephi, NetworkX, Cytoscape
    TripleSchema(("from",), _EDGE_LABEL_HEADINGS, ("to",)),  # igraph, Kumu
    TripleSchema(("src",), _EDGE_LABEL_HEADINGS, ("dst", "dest", "tgt")),  # GraphFrames
    TripleSchema(("head",), _EDGE_LABEL_HEADINGS, ("tail",)),
    TripleSchema(("subject",), _EDGE_LABEL_HEADINGS, ("object",)),
)
TRIPLE_SCHEMAS = (
    TRIPLE_SCHEMA,
    *EDGE_LIST_SCHEMAS,
    TripleSchema(("xname",), EXPLICIT_RELATION_HEADINGS, ("yname",)),  # PrimeKG
    TripleSchema(("entity", "name", "item", "concept", "term"), ("attribute", "property"), ("value",)),
)
WIDE_SCHEMAS = (
    WideSchema(("event", "xintent", "xneed"), ("prefix", "split"), ("none",)),  # ATOMIC
    WideSchema(),
)

WEIGHT_HEADINGS = ("weight", "score", "confidence", "strength")
WIDE_SUBJECT_HEADINGS = ("", "subject", "name", "term", "entity", "concept")
ROW_ID_HEADINGS = ("", "id", "uid", "index", "row", "no", "unnamed0")
HEADING_SUFFIXES = ("", "name", "label", "text", "node", "entity", "id", "uid")  # `source_name` is a `source`
EDGE_DIRECTIONS = ("", "directed", "undirected", "mixed")  # the values of Gephi's Type column
GEPHI_METADATA_HEADINGS = ("type", "label", "timeset")
SENTENCE_TEMPLATE_TAGS = ("[FILL]", "[SKIP]")  # WorldTree, whose rows are sentences cut into columns

_NEO4J_ID_HEADING = re.compile(r".*:(START|END)_ID(\(.*\))?")


def normalize_header(cells: Sequence[str]) -> list[str]:
    """Normalize each heading. Neo4j's `person:START_ID(People)` becomes `startid`."""
    return [normalize_heading(_NEO4J_ID_HEADING.sub(r"\1id", cell) if "_ID" in cell else cell) for cell in cells]


def find_columns(headings: Sequence[str], names: Sequence[str]) -> list[list[int]]:
    """Return, for each of `names` that `headings` contains, the indices of its columns in `HEADING_SUFFIXES` order."""
    groups = (
        [headings.index(name + suffix) for suffix in HEADING_SUFFIXES if name + suffix in headings] for name in names
    )
    return [group for group in groups if group]
