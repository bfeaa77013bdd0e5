"""`Knowledge`: an immutable graph of facts with its concept names and optional concept vectors."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from sensegraft.errors import InputError
from sensegraft.io.atomic_write import check_output_path, write_atomically
from sensegraft.io.paths import StrPath, split_source_part
from sensegraft.knowledge import conceptnet, storage
from sensegraft.knowledge.cache import compute_cache_key, ensure_cache_entry
from sensegraft.knowledge.facts import FactColumns, StoredFact, Triple
from sensegraft.knowledge.graph import FactRow, Graph
from sensegraft.knowledge.lexicon import LINKING_VERSION, Lexicon
from sensegraft.knowledge.memory_maps import release_memory_maps, track_memory_maps
from sensegraft.knowledge.normalization import get_relation_key
from sensegraft.knowledge.selection import select_subgraph
from sensegraft.knowledge.vector_sources import NAMED_VECTORS, check_vector_source, copy_vectors, create_vectors
from sensegraft.stored_names import KNOWLEDGE_FORMAT

__all__ = ["NAMED_VECTORS", "Knowledge", "Triple", "check_vector_source"]

EDGE_CHUNK_SIZE = 1 << 16
MIN_CACHED_SELECTION_FACT_COUNT = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class Knowledge:
    """A graph of (subject, relation, object) facts. Create one with `load`, `build` or `from_facts`.

    Attributes:
        graph: The facts, as edges between concept indices.
        lexicon: The concept names and their lookup index.
        relations: The relation names, by relation index.
        sources: The names of the files that the facts were read from.
        license: The license notice that the sources require, if one is known.
        vectors: One unit or zero row per concept, or None.
        vector_source: The name of the method or file that produced `vectors`.
    """

    graph: Graph
    lexicon: Lexicon
    relations: Sequence[str]
    sources: Sequence[str] = ()
    license: str | None = None
    vectors: np.ndarray | None = None
    vector_source: str | None = None

    def __post_init__(self) -> None:
        track_memory_maps(self)

    @classmethod
    def load(
        cls,
        source: "StrPath | Knowledge | Iterable[Triple]",
        *,
        columns: FactColumns | None = None,
        encoding: str | None = None,
    ) -> "Knowledge":
        """Open one source. A file is built on first use and cached by its content.

        Args:
            source: A knowledge directory, a file of facts, `"conceptnet"`, a `Knowledge`, or an input of `from_facts`.
            columns: Maps `subject`, `relation`, `object` and `weight` to a table's column names or 1-based column
                numbers. By default the header decides.
            encoding: The text encoding of a delimited file. By default it is detected.

        Returns:
            The knowledge. A directory's or cache entry's arrays are memory-mapped.

        Raises:
            InputError: The source is missing, corrupt or ambiguous.
        """
        if isinstance(source, Knowledge):
            return source
        if not isinstance(source, str | os.PathLike):
            return cls.from_facts(source, columns=columns)
        if columns and (conceptnet.is_graph_name(source) or Path(source).is_dir()):
            raise InputError(
                f"--fact-column names the columns of a table, and {source} is a built graph. Leave it out."
            )
        if conceptnet.is_graph_name(source):
            return cls._open(
                ensure_cache_entry(conceptnet.NAME, lambda: cls.build(source, vectors=conceptnet.VECTORS_NAME))
            )
        if Path(source).is_dir():
            return cls._open(Path(source))
        path, sheet = split_source_part(os.fspath(source))
        key = compute_cache_key(path.name, sheet, sorted((columns or {}).items()), encoding, path=path)
        return cls._open(ensure_cache_entry(key, lambda: cls.build(source, columns=columns, encoding=encoding)))

    @classmethod
    def build(
        cls,
        sources: "StrPath | Knowledge | Sequence[StrPath | Knowledge]",
        *,
        out: StrPath | None = None,
        vectors: StrPath | None = None,
        overwrite: bool = False,
        columns: FactColumns | None = None,
        encoding: str | None = None,
    ) -> "Knowledge":
        """Merge the facts of several sources. A repeated fact keeps its highest weight.

        Args:
            sources: Files of facts, ConceptNet assertions dumps, `"conceptnet"`, knowledge directories or `Knowledge`
                objects. Their vectors are not copied.
            out: A directory to save the result in.
            vectors: The `source` argument of `with_vectors`.
            overwrite: Whether to replace knowledge that `out` already contains.
            columns: As in `load`. It applies to every table in `sources`.
            encoding: As in `load`. It applies to every delimited file in `sources`.

        Returns:
            The merged knowledge.

        Raises:
            InputError: A source is missing, corrupt or ambiguous, or `out` cannot be written.
        """
        from sensegraft.knowledge.build import merge_sources

        if out is not None:
            check_output_path(Path(out), overwrite=overwrite, directory_format=KNOWLEDGE_FORMAT)
        if vectors is not None:
            check_vector_source(vectors)
        opened_sources = [
            source
            if isinstance(source, Knowledge) or conceptnet.is_graph_name(source) or not Path(source).is_dir()
            else replace(cls._open(Path(source)), sources=[Path(source).resolve().name])
            for source in ([sources] if isinstance(sources, str | os.PathLike | Knowledge) else sources)
        ]
        knowledge = cls(*merge_sources(opened_sources, columns, encoding))
        if vectors is not None:
            knowledge = knowledge.with_vectors(vectors)
        if out is not None:
            knowledge.save(out, overwrite=overwrite)
        return knowledge

    @classmethod
    def from_facts(
        cls,
        facts: Iterable[Triple],
        *,
        columns: FactColumns | None = None,
        degrees: Mapping[str, int] | None = None,
        linking_version: int = LINKING_VERSION,
    ) -> "Knowledge":
        """Build knowledge from facts in memory.

        Args:
            facts: (subject, relation, object) tuples, each with an optional weight, or a pandas or Polars DataFrame
                with the columns of a fact file.
            columns: As in `load`, for a DataFrame.
            degrees: The degrees of concepts, by name, in a larger graph that `facts` is a subset of.
            linking_version: That graph's `lexicon.linking_version`, so that the subset matches the same text.

        Returns:
            The knowledge, without vectors.

        Raises:
            InputError: An item is not a fact, or the DataFrame's columns are ambiguous.
        """
        from sensegraft.knowledge.build import create_fact_frame, index_facts
        from sensegraft.knowledge.fact_sources import convert_facts

        return cls(*index_facts(create_fact_frame(convert_facts(facts, columns)), degrees, linking_version))

    def iter_facts(self) -> Iterator[StoredFact]:
        """Iterate over the facts in constant memory.

        Yields:
            Each fact once, with the attributes `subject`, `relation`, `object` and `weight`.
        """
        for start in range(0, len(self.graph.edge_types), EDGE_CHUNK_SIZE):
            edges = start + np.flatnonzero(self.graph.edge_types[start : start + EDGE_CHUNK_SIZE] % 2 == 0)
            yield from (StoredFact(*row) for row in self.get_triples(edges))

    def select_relations(
        self, *, keep: Iterable[str] = (), drop: Iterable[str] = (), keep_degrees: bool = False
    ) -> "Knowledge":
        """Remove relations, their facts, and the concepts that have no other fact.

        Args:
            keep: The relations to keep. If empty, all are kept. `UsedFor` and `used for` name the same relation.
            drop: The relations to remove, including any that `keep` lists.
            keep_degrees: Whether the remaining concepts keep their degrees and relative order. If false, the result
                equals a build from the remaining facts.

        Returns:
            The remaining knowledge, which may be empty; `self` if no relation is removed.
        """
        kept_keys, dropped_keys = set(map(get_relation_key, keep)), set(map(get_relation_key, drop))
        relation_keys = map(get_relation_key, self.relations)
        mask = [(not kept_keys or key in kept_keys) and key not in dropped_keys for key in relation_keys]
        if all(mask):
            return self

        def build_selection() -> Knowledge:
            graph, lexicon, concepts = select_subgraph(
                self.graph, self.lexicon, np.array(mask), keep_degrees=keep_degrees
            )
            relations = [name for name, is_kept in zip(self.relations, mask, strict=True) if is_kept]
            vectors = None if self.vectors is None else self.vectors[concepts]
            return replace(self, graph=graph, lexicon=lexicon, relations=relations, vectors=vectors)

        if len(self) < MIN_CACHED_SELECTION_FACT_COUNT:
            return build_selection()
        key = compute_cache_key(self.fingerprint, self.lexicon.linking_version, mask, keep_degrees)
        selection = self._open(ensure_cache_entry(key, build_selection))
        return replace(selection, sources=self.sources, license=self.license, vector_source=self.vector_source)

    def without_facts(self) -> "Knowledge":
        """Return knowledge with no facts, concepts, relations or sources. Any vectors have shape (0, vector size)."""
        no_indices = np.zeros(0, np.int64)
        return Knowledge(
            Graph.from_facts(no_indices, no_indices, no_indices, no_indices, no_indices),
            Lexicon.from_names([], self.lexicon.linking_version),
            relations=[],
            vectors=None if self.vectors is None else np.zeros((0, self.vectors.shape[1]), self.vectors.dtype),
            vector_source=self.vector_source,
        )

    def with_vectors(self, source: StrPath) -> "Knowledge":
        """Attach concept vectors.

        Args:
            source: `"ppmi"`, `"random"`, `"numberbatch"`, or the path of a Numberbatch text or HDF5 file.

        Returns:
            A copy with these vectors.

        Raises:
            InputError: The file is missing or corrupt, or has no vector for any concept.
        """
        vectors = create_vectors(source, self.graph, self.lexicon, self.relations)
        return replace(self, vectors=vectors, vector_source=Path(source).name)

    def ensure_vectors(self) -> "Knowledge":
        """Return `self` if it has vectors, or else a copy with PPMI vectors, which are cached on disk."""
        if self.vectors is not None:
            return self
        cached = self._open(ensure_cache_entry(f"{self.fingerprint}-ppmi", lambda: self.with_vectors("ppmi")))
        return replace(self, vectors=cached.vectors, vector_source="ppmi")

    def without_vectors(self) -> "Knowledge":
        """Return a copy that has no vectors."""
        return replace(self, vectors=None, vector_source=None)

    def copy_vectors_from(self, other: "Knowledge") -> "Knowledge":
        """Copy vectors by concept name.

        Args:
            other: Knowledge that has vectors.

        Returns:
            A copy in which each concept has its vector in `other`, or zeros if `other` lacks the concept.
        """
        assert other.vectors is not None
        vectors = copy_vectors(self.lexicon.get_names(), other.lexicon, other.vectors)
        return replace(self, vectors=vectors, vector_source=other.vector_source)

    def shuffle_objects(self, seed: int) -> "Knowledge":
        """Permute the facts' objects, as an experimental control.

        Args:
            seed: The seed of the permutation.

        Returns:
            A copy with the same concepts, degrees, relations and vectors. Self-loops are removed.
        """
        edges = self.graph.get_forward_edges()
        subjects, relations, objects = self.graph.decode_edges(edges)
        objects = np.random.default_rng(seed).permutation(objects)
        mask = subjects != objects
        weights = self.graph.weights[edges]
        graph = Graph.from_facts(subjects[mask], relations[mask], objects[mask], weights[mask], self.graph.degrees)
        return replace(self, graph=graph, sources=[f"{name} (shuffled)" for name in self.sources])

    def get_triples(self, edges: np.ndarray) -> list[FactRow]:
        """Look up the facts of edges.

        Args:
            edges: Indices into `graph.edge_keys`, in either direction.

        Returns:
            One (subject, relation, object, weight) tuple per edge.
        """
        get_name = self.lexicon.get_name
        columns = (column.tolist() for column in (*self.graph.decode_edges(edges), self.graph.weights[edges]))
        return [
            (get_name(subject), self.relations[relation], get_name(object_), round(weight, 4))
            for subject, relation, object_, weight in zip(*columns, strict=True)
        ]

    def save(self, directory: StrPath, *, overwrite: bool = False) -> None:
        """Write a knowledge directory atomically.

        Args:
            directory: The output directory. It may be the directory that this knowledge was loaded from.
            overwrite: Whether to replace knowledge that the directory already contains.

        Raises:
            InputError: The directory exists and may not be replaced, or cannot be written.
        """
        with write_atomically(
            Path(directory), overwrite=overwrite, directory_format=KNOWLEDGE_FORMAT
        ) as temporary_path:
            self.write_files(temporary_path)
            self.release_memory_maps(directory)

    def write_files(self, directory: Path) -> None:
        """Write the knowledge files without `save`'s atomicity and overwrite check.

        Args:
            directory: The output directory. Its parent must exist.
        """
        storage.write_knowledge(self, directory)

    @staticmethod
    def release_memory_maps(directory: StrPath) -> None:
        """Make a directory renamable on Windows: every `Knowledge` copies its arrays from there into memory.

        Args:
            directory: A knowledge directory, or a directory that contains one.
        """
        release_memory_maps(directory)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the facts, concept names and vectors."""
        return storage.compute_fingerprint(self)

    def __len__(self) -> int:
        return len(self.graph.edge_keys) // 2

    def __repr__(self) -> str:
        vectors = f", {self.vector_source} vectors" if self.vectors is not None else ""
        return f"{len(self):,} facts, {self.graph.node_count:,} concepts, {len(self.relations):,} relations{vectors}"

    @classmethod
    def _open(cls, directory: Path) -> "Knowledge":
        return cls(**storage.read_knowledge_fields(directory))
