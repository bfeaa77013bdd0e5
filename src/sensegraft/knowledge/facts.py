"""The types of a fact, as given to and returned by `Knowledge`."""

from collections.abc import Mapping
from dataclasses import dataclass

from sensegraft.knowledge.graph import FactRow

FactColumns = Mapping[str, str | int]  # subject, relation, object or weight -> column name or 1-based column number


@dataclass(frozen=True, slots=True)
class StoredFact:
    """One fact of a `Knowledge`.

    Attributes:
        subject: The subject's normalized name, such as `ice_cream`.
        relation: The relation's name, as first spelled in the sources.
        object: The object's normalized name.
        weight: A positive number; 1 where the source gives none.
    """

    subject: str
    relation: str
    object: str
    weight: float


Triple = tuple[str, str, str] | FactRow | StoredFact
