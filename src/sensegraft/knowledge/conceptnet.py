"""The download URLs and the license of ConceptNet and Numberbatch."""

from collections.abc import Sequence
from pathlib import Path

from sensegraft.io.downloads import Download
from sensegraft.io.paths import StrPath
from sensegraft.knowledge.graph import Graph
from sensegraft.knowledge.storage import is_knowledge_directory

NAME = "conceptnet"
VECTORS_NAME = "numberbatch"
LICENSE_NOTICE = (
    "Includes data from ConceptNet 5, compiled by the Commonsense Computing Initiative "
    "and available under CC BY-SA 4.0 from https://conceptnet.io."
)
DOWNLOADS = {
    NAME: Download(
        "https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz",
        "accd65fe94038584295574ddc26e1500c1919c8c4532bf771811cafd0948af7e",
    ),
    VECTORS_NAME: Download(
        "https://conceptnet.s3.amazonaws.com/downloads/2019/numberbatch/numberbatch-en-19.08.txt.gz",
        "90e57611eb71077ada9fd0b011fd0206de8ec13d035aced40b81b1a4d549c6a2",
    ),
}
_OFFLINE_REMEDY = (
    "Fetch it on another machine and build from the local files: "
    "sensegraft knowledge build ASSERTIONS.csv.gz --vectors NUMBERBATCH.txt.gz --out DIR, then pass --knowledge DIR."
)


def is_graph_name(source: StrPath) -> bool:
    """Whether `source` means the published graph: the string `conceptnet`, unless built knowledge has that path."""
    return source == NAME and not is_knowledge_directory(Path(NAME))


def fetch_file(name: str) -> Path:
    """Return the cached download of `NAME` or `VECTORS_NAME`."""
    return DOWNLOADS[name].fetch(remedy=_OFFLINE_REMEDY)


def get_license_notice(relations: Sequence[str], graph: Graph, *, has_dump: bool) -> str | None:
    """Return the notice for ConceptNet's dump, or for a large graph with relations that only ConceptNet has."""
    is_subset = graph.node_count > 10_000 and {"HasSubevent", "MotivatedByGoal", "ReceivesAction"} <= set(relations)
    return LICENSE_NOTICE if has_dump or is_subset else None
