"""Concept names, and the index that finds a concept by surface form or lemma."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from marisa_trie import Trie

from sensegraft.knowledge.memory_maps import track_memory_maps
from sensegraft.knowledge.normalization import get_lookup_key

# The rules by which names are matched in text. Stored knowledge keeps the version that it was built with.
WORD_LINKING_VERSION = 1  # symbols are separators, and stop words never match
LINKING_VERSION = 2  # symbols are words, and a stop word matches when it is used as a name


class Lexicon:
    """A read-only index of concept names.

    Attributes:
        trie: A serialized trie of lookup keys.
        key_starts: For each key ID, its first index in `key_concepts`.
        key_concepts: Concept indices, grouped by key ID.
        text: The concatenated UTF-8 names.
        name_starts: For each concept, its byte offset in `text`.
        linking_version: `LINKING_VERSION` or `WORD_LINKING_VERSION`.
    """

    def __init__(
        self,
        *,
        trie: np.ndarray,
        key_starts: np.ndarray,
        key_concepts: np.ndarray,
        text: np.ndarray,
        name_starts: np.ndarray,
        linking_version: int,
    ) -> None:
        self.trie, self.key_starts, self.key_concepts = trie, key_starts, key_concepts
        self.text, self.name_starts = text, name_starts
        self.linking_version = linking_version
        self._trie = Trie().frombytes(trie.tobytes())
        track_memory_maps(self)
        self.lookup = lru_cache(maxsize=1 << 16)(self._lookup)

    @classmethod
    def from_names(cls, names: Sequence[str], linking_version: int = LINKING_VERSION) -> "Lexicon":
        # Surface forms are keys too, so that stored names still match after the lemmatizer's dictionary changes.
        keys, concepts = [f"{name}_" for name in names], list(range(len(names)))
        for concept, name in enumerate(names):
            if (key := get_lookup_key(name)) != keys[concept]:
                keys.append(key)
                concepts.append(concept)
        trie = Trie(keys, num_tries=1)
        key_ids = np.fromiter(map(trie.key_id, keys), np.int64, len(keys))
        encoded = [name.encode() for name in names]
        return cls(
            trie=np.frombuffer(trie.tobytes(), np.uint8),
            key_starts=np.concatenate([[0], np.bincount(key_ids).cumsum()]),
            key_concepts=np.array(concepts, np.int32)[key_ids.argsort(kind="stable")],
            text=np.frombuffer(b"".join(encoded), np.uint8),
            name_starts=np.cumsum([0, *map(len, encoded)]),
            linking_version=linking_version,
        )

    def get_name(self, concept: int) -> str:
        return self.text[self.name_starts[concept] : self.name_starts[concept + 1]].tobytes().decode()

    def get_names(self, concepts: np.ndarray | slice = slice(None)) -> list[str]:
        """Return the names of `concepts`, by default all. It copies the name buffer, so use `get_name` for a few."""
        text = self.text.tobytes()
        starts, ends = self.name_starts[:-1][concepts].tolist(), self.name_starts[1:][concepts].tolist()
        return [text[start:end].decode() for start, end in zip(starts, ends, strict=True)]

    def find_concept(self, name: str) -> int | None:
        """Return the index of the concept with exactly this normalized name, or None."""
        return next((concept for concept in self.lookup(f"{name}_")[0] if self.get_name(concept) == name), None)

    def _lookup(self, key: str) -> tuple[tuple[int, ...], bool]:
        """Return the concepts indexed under `key`, and whether `key` is a prefix of any key."""
        index = self._trie.get(key)
        if index is None:
            return (), next(self._trie.iterkeys(key), None) is not None
        return tuple(self.key_concepts[self.key_starts[index] : self.key_starts[index + 1]].tolist()), True
