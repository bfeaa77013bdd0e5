"""The questions, knowledge and encoder configurations of a study's runs, each loaded once."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import compress
from pathlib import Path

import numpy as np

from sensegraft.data.loading import load_questions
from sensegraft.data.question import Question, group_by_passage, require_answers
from sensegraft.errors import InputError
from sensegraft.hub import locate_reader
from sensegraft.knowledge.store import NAMED_VECTORS, Knowledge, check_vector_source
from sensegraft.study.config import Run, StudyInputs
from sensegraft.study.folds import assign_folds
from sensegraft.training.job import compute_fingerprint, open_encoder
from sensegraft.training.splits import split_train_dev


@dataclass(frozen=True)
class RunQuestions:
    train: list[Question]
    validation: list[Question]  # selects the epoch and fits the temperature
    predicted: dict[str, list[Question]]  # by split name


class StudyDataCache:
    def __init__(self) -> None:
        self.load_questions = cache(_load_questions)
        self.load_graph = cache(_load_graph)
        self.open_encoder = cache(open_encoder)
        self.locate_encoder = cache(lambda name: Path(name) if Path(name).is_dir() else locate_reader(name))
        self.hash_questions = cache(lambda source: source and compute_fingerprint(self.load_questions(source)))
        self.get_fold_indices = cache(self._assign_folds)
        self._add_vectors = lru_cache(maxsize=1)(lambda name, vectors: self.load_graph(name).with_vectors(vectors))

    def get_split(self, inputs: StudyInputs, split: str) -> list[Question]:
        """Return the questions of "dev" or "test" on which a variant is reported. With folds, "dev" is all of train."""
        if split == "test":
            return self.load_questions(inputs.test)[: inputs.max_questions] if inputs.test else []
        return self._pool_questions(inputs.dev_sources, inputs.max_questions)

    def get_training_pool(self, inputs: StudyInputs) -> list[Question]:
        return self._pool_questions(inputs.train, inputs.max_questions)

    def get_run_questions(self, run: Run) -> RunQuestions:
        inputs = run.variant.inputs
        if run.fold_index is not None:
            return self._get_fold_questions(run)
        dev, test = self.get_split(inputs, "dev"), self.get_split(inputs, "test")
        if not inputs.is_trained:
            return RunQuestions([], [], {"dev": dev, "test": test})
        train = self.get_training_pool(inputs)
        return RunQuestions(_sample_passages(train, inputs.train_fraction, run.seed), dev, {"dev": dev, "test": test})

    def find_vectors_file(self, inputs: StudyInputs) -> Path | None:
        """Return the file that `inputs.vectors` names. None means named vectors, or the graph's own."""
        if inputs.vectors in ("", *NAMED_VECTORS):
            return None
        path = Path(inputs.vectors)
        if not path.is_file() and inputs.vectors == self.load_graph(inputs.knowledge).vector_source:
            return None
        check_vector_source(inputs.vectors)
        return path

    def get_knowledge(self, run: Run) -> Knowledge | None:
        inputs = run.variant.inputs
        if not inputs.knowledge:
            return None
        knowledge = self.load_graph(inputs.knowledge)
        if self.find_vectors_file(inputs) or inputs.vectors not in ("", knowledge.vector_source):
            knowledge = self._add_vectors(inputs.knowledge, inputs.vectors)
        return knowledge.shuffle_objects(run.seed) if inputs.shuffled else knowledge

    def _assign_folds(self, inputs: StudyInputs, seed: int) -> np.ndarray:
        assert inputs.fold_count is not None
        return assign_folds(self.get_training_pool(inputs), inputs.fold_count, seed)

    def _get_fold_questions(self, run: Run) -> RunQuestions:
        inputs = run.variant.inputs
        pool, is_held_out = self.get_training_pool(inputs), self.get_fold_indices(inputs, run.seed) == run.fold_index
        remaining = list(compress(pool, ~is_held_out))
        if len(remaining) < 2:
            raise InputError("a fold leaves one question for both training and validation. Raise folds, or add data.")
        train, validation = split_train_dev(remaining, run.seed)
        predicted = {"dev": list(compress(pool, is_held_out)), "test": []}
        return RunQuestions(_sample_passages(train, inputs.train_fraction, run.seed), validation, predicted)

    def _pool_questions(self, sources: tuple[str, ...], max_count: int | None) -> list[Question]:
        questions = [question for source in sources for question in self.load_questions(source)[:max_count]]
        require_answers(questions, "study")
        return questions


def _sample_passages(questions: list[Question], fraction: float, seed: int) -> list[Question]:
    if fraction == 1:
        return questions
    groups = group_by_passage(questions)
    sampled = np.random.default_rng(seed).permutation(len(groups))[: max(1, round(len(groups) * fraction))]
    return [questions[index] for index in sorted(index for group_index in sampled for index in groups[group_index])]


def _load_questions(source: str) -> list[Question]:
    with _add_option_remedy("Correct the file's headings or keys, and save it as UTF-8."):
        return load_questions(source)


def _load_graph(source: str) -> Knowledge:
    with _add_option_remedy(f"Pass it to `sensegraft knowledge build {source} --out DIR`, and set knowledge to DIR."):
        return Knowledge.load(source)


@contextmanager
def _add_option_remedy(remedy: str) -> Iterator[None]:
    """Extend an error that recommends a command-line option which `study` does not have."""
    try:
        yield
    except InputError as error:
        if option := re.search(r"--(fact-column|column|keys|encoding)\b", str(error)):
            raise InputError(f"{error} A study does not take {option[0]}. {remedy}") from None
        raise
