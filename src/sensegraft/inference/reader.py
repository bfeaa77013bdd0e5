"""`Reader`: the public interface for answering. Its back end is imported on first use."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from sensegraft.backends.base import Backend
from sensegraft.config import ReaderConfig
from sensegraft.data.loading import QuestionSource, load_questions
from sensegraft.data.question import Question, require_answers
from sensegraft.enums import Precision
from sensegraft.errors import InputError
from sensegraft.hub import upload_reader
from sensegraft.inference.attention_map import compute_attention_map
from sensegraft.inference.evaluation import Evaluation, evaluate_answers, group_by_column
from sensegraft.inference.evidence import RetrievedPaths, measure_effects
from sensegraft.inference.knowledge_binding import replace_knowledge
from sensegraft.inference.loading import load_backend, open_reader
from sensegraft.inference.scoring import iter_scores, score_questions
from sensegraft.io.atomic_write import write_atomically
from sensegraft.io.paths import StrPath
from sensegraft.knowledge.store import Knowledge, Triple
from sensegraft.metrics import softmax
from sensegraft.outputs.answer import Answer, AttentionMap
from sensegraft.preprocessing.processor import QuestionProcessor
from sensegraft.serialization.reader_directory import SavedReader, save_metadata
from sensegraft.stored_names import READER_FORMAT

KnowledgeSource = Knowledge | StrPath | Iterable[Triple]


class Reader:
    """An encoder with its fusion, head and knowledge. `Reader.from_pretrained` and `train` create one.

    Attributes:
        training: The training run's data, settings and dev scores. It is empty for an untrained checkpoint.
    """

    def __init__(self, processor: QuestionProcessor, backend: Backend, training: dict[str, Any] | None = None) -> None:
        self.processor, self.backend = processor, backend
        self.training = training or {}

    @classmethod
    def from_pretrained(
        cls,
        name: StrPath,
        *,
        knowledge: KnowledgeSource | None = None,
        precision: Precision | str | None = None,
        device: str | None = None,
        revision: str | None = None,
        check: Iterable[Question] = (),
    ) -> "Reader":
        """Load a saved reader, an export or an NLI checkpoint.

        Args:
            name: A directory, or a Hugging Face hub id that may end in "@REVISION".
            knowledge: Replaces the reader's own. Anything that `Knowledge.load` accepts.
            precision: "fp32", "bf16", or for an export "int8". By default, bf16 where the hardware has it.
            device: "cpu", or an accelerator such as "cuda", "cuda:1" or "mps". By default, the accelerator if any.
            revision: A branch, tag or commit of the hub repository, in place of "@REVISION".
            check: Questions whose lengths are checked before the weights load.

        Raises:
            InputError: If `name` cannot be found, downloaded or read, or an argument does not fit it.
        """
        if precision is not None and precision not in list(Precision):
            raise InputError(f"precision is one of {', '.join(Precision)}, not {precision!r}.")
        name = os.fspath(name)
        if revision is not None:
            if "@" in name or Path(name).is_dir():
                raise InputError(f"revision applies to a hub id that has no @REVISION, and not to {name}.")
            name = f"{name}@{revision}"
        knowledge = None if knowledge is None else Knowledge.load(knowledge)
        source, processor = open_reader(name)
        if knowledge is not None:
            processor = replace_knowledge(processor, knowledge)
        processor.check_questions(list(check))
        backend = load_backend(source, processor.config, Precision(precision) if precision else None, device)
        return cls(processor, backend, source.training if isinstance(source, SavedReader) else None)

    @property
    def config(self) -> ReaderConfig:
        return self.processor.config

    @property
    def knowledge(self) -> Knowledge | None:
        return self.processor.knowledge

    def with_knowledge(self, knowledge: KnowledgeSource | None) -> "Reader":
        """Return a reader that shares these weights.

        Args:
            knowledge: Replaces this reader's own. Anything that `Knowledge.load` accepts. None keeps it.
        """
        if knowledge is None:
            return self
        return Reader(replace_knowledge(self.processor, Knowledge.load(knowledge)), self.backend, self.training)

    def without_knowledge(self) -> "Reader":
        """Return a reader that shares these weights and has no facts. Saving it stores none."""
        return Reader(self.processor.without_facts(), self.backend, self.training)

    def predict(self, questions: QuestionSource, *, knowledge: KnowledgeSource | None = None) -> list[Answer]:
        """Answer many questions.

        Args:
            questions: Anything that `load_questions` accepts.
            knowledge: Replaces the reader's own for this call.

        Returns:
            One answer per question, in the same order.
        """
        loaded = load_questions(questions)
        answers = {index: answer for index, answer, _ in self.with_knowledge(knowledge)._iter_answers(loaded)}
        return [answers[index] for index in range(len(loaded))]

    def answer(self, question: Question, *, knowledge: KnowledgeSource | None = None, effects: bool = False) -> Answer:
        """Answer one question.

        Args:
            question: A `Question`, or a dict with its fields.
            knowledge: Replaces the reader's own for this call.
            effects: Also answer without each linked pair of concepts and without all facts. This sets each fact's
                `effect` and the answer's `without_knowledge`.
        """
        if not isinstance(question, Question | Mapping):
            raise InputError("answer takes one Question(question=..., options=[...]). For many, use predict.")
        reader = self.with_knowledge(knowledge)
        [(_, answer, paths)] = reader._iter_answers(load_questions([question]))
        processor, view = reader.processor, reader.processor.view
        if not effects or view is None:
            return answer

        def compute_probabilities(other: QuestionProcessor) -> list[float]:
            [scores] = score_questions([answer.question], other, self.backend)
            return softmax(scores / self.config.temperature).tolist()

        evidence = measure_effects(
            answer, paths, lambda pair: compute_probabilities(processor.with_view(view.mask_concept_pair(*pair)))
        )
        without_knowledge = compute_probabilities(processor.without_facts())
        return Answer(answer.question, answer.probabilities, evidence.copy, without_knowledge)

    def attention(self, answer: Answer) -> AttentionMap:
        """Return the attention from the question and the chosen option to the passage, with and without knowledge.

        Args:
            answer: An answer of this reader.
        """
        return compute_attention_map(answer.question, answer.index, self.processor, self.backend)

    def evaluate(
        self, questions: QuestionSource, *, knowledge: KnowledgeSource | None = None, group_by: str | None = None
    ) -> Evaluation:
        """Measure accuracy, its 95% interval and the calibration error.

        Args:
            questions: Labelled questions. Anything that `load_questions` accepts.
            knowledge: Replaces the reader's own for this call.
            group_by: The column whose values key `groups` in the result. By default "group", if there is one.
        """
        loaded = load_questions(questions)
        require_answers(loaded, "evaluate")
        groups = group_by_column(loaded, group_by)
        return evaluate_answers(self.predict(loaded, knowledge=knowledge), groups)

    def save_pretrained(self, folder: StrPath, *, overwrite: bool = False) -> None:
        """Save the weights, the facts that this reader uses, and a model card.

        Args:
            folder: A new or empty directory, or with `overwrite`, a saved reader.
            overwrite: Replace the files of the reader in `folder`. Other files there are kept.
        """
        directory = Path(folder)
        with write_atomically(directory, overwrite=overwrite, directory_format=READER_FORMAT) as temporary_directory:
            self.backend.save_weights(temporary_directory)
            save_metadata(temporary_directory, self.processor, self.training)
            self.backend.release_memory_maps(directory)
            Knowledge.release_memory_maps(directory)

    def push_to_hub(self, repo_id: str, *, private: bool = True, token: str | None = None) -> str:
        """Upload the reader, with its facts, to the Hugging Face hub.

        Args:
            repo_id: The repository, which is created if it does not exist.
            private: Create a private repository, and refuse an existing public one.
            token: An access token. By default, the one that `hf auth login` saved.

        Returns:
            The repository's URL.
        """
        with tempfile.TemporaryDirectory() as temporary_directory:
            directory = Path(temporary_directory, "reader")
            self.save_pretrained(directory)
            return upload_reader(directory, repo_id, private=private, token=token)

    def _iter_answers(self, questions: Sequence[Question]) -> Iterator[tuple[int, Answer, RetrievedPaths]]:
        self.processor.check_questions(questions)
        for index, scores, windows in iter_scores(questions, self.processor, self.backend):
            paths = RetrievedPaths.from_windows(windows, self.processor)
            probabilities = softmax(scores / self.config.temperature).tolist()
            yield index, Answer(questions[index], probabilities, paths.to_evidence), paths
