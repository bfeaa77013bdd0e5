"""The whole run as a sequence of steps that depends on the seed alone, so that resuming and sharding are exact."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np
from torch.utils.data import Dataset

from sensegraft.data.question import Question, group_by_passage
from sensegraft.preprocessing.attention_index import PackingConfig
from sensegraft.preprocessing.batch import PackedBatch
from sensegraft.preprocessing.collator import collate_sequences, split_into_batches
from sensegraft.preprocessing.processor import QuestionProcessor
from sensegraft.preprocessing.sequence import EncodedSequence, get_score_indices
from sensegraft.utils.batching import split_by_size


@dataclass(frozen=True)
class MicroBatch:
    """The inputs and labels of one backward pass. All windows of a question are in the same one."""

    batches: list[PackedBatch[np.ndarray]]  # more than one only if a question exceeds `PackingConfig.max_tokens`
    label_indices: np.ndarray  # (scores,): into the flattened `label_mask`; the windows of an option share an index
    label_mask: np.ndarray  # (questions, max options): true for a correct option
    loss_weight: float


class TrainingStepDataset(Dataset):
    """Item `step * process_count + rank` is that process's part of the step."""

    def __init__(
        self,
        questions: Sequence[Question],
        processor: QuestionProcessor,
        packing: PackingConfig,
        *,
        epochs: int,
        batch_size: int,
        seed: int,
        process_count: int,
    ) -> None:
        self._questions, self._processor, self._packing = questions, processor, packing
        self._seed, self._process_count = seed, process_count
        # Each group of question indices is shuffled as a unit.
        if processor.layout.shares_passage:
            passages = group_by_passage(questions)
            self._groups = [group for indices in passages for group in split_by_size(indices, lambda _: 1, batch_size)]
        else:
            self._groups = [[index] for index in range(len(questions))]
        self.steps_per_epoch = math.ceil(len(questions) / batch_size)
        self.step_count = epochs * self.steps_per_epoch
        self._get_epoch_steps = lru_cache(maxsize=1)(self._shuffle_epoch)

    def __len__(self) -> int:
        return self.step_count * self._process_count

    def __getitem__(self, index: int) -> dict[str, list[MicroBatch]]:
        step, rank = divmod(index, self._process_count)
        groups = self._get_epoch_steps(step // self.steps_per_epoch)[step % self.steps_per_epoch]
        # Processes average their gradients, and one without questions must still take part.
        rank_groups = groups[rank :: self._process_count]
        loss_weight = self._process_count / sum(map(len, groups)) if rank_groups else 0.0
        questions = [self._questions[index] for group in rank_groups or groups[:1] for index in group]
        return {"micro_batches": list(self._create_micro_batches(questions, loss_weight))}

    def _shuffle_epoch(self, epoch: int) -> list[list[list[int]]]:
        steps: list[list[list[int]]] = [[] for _ in range(self.steps_per_epoch)]
        step_sizes = np.zeros(self.steps_per_epoch, int)
        for group_index in np.random.default_rng([self._seed, epoch]).permutation(len(self._groups)):
            smallest = step_sizes.argmin()
            steps[smallest].append(self._groups[group_index])
            step_sizes[smallest] += len(self._groups[group_index])
        return steps

    def _create_micro_batches(self, questions: list[Question], loss_weight: float) -> Iterator[MicroBatch]:
        encoded = self._processor.encode_questions(questions)
        offsets, max_option_count = (
            np.array(encoded.score_offsets),
            max(len(question.options) for question in questions),
        )
        label_mask = np.array(
            [
                [index < len(question.options) and question.is_correct(index) for index in range(max_option_count)]
                for question in questions
            ]
        )
        # Half of max_tokens saves memory, while a single large question can still be one batch.
        runs = _group_by_question(encoded.sequences, offsets)
        for selected_runs in split_by_size(runs, lambda run: sum(map(len, run)), self._packing.max_tokens // 2 - 1):
            sequences = list(chain.from_iterable(selected_runs))
            score_indices = get_score_indices(sequences)
            question_indices = offsets.searchsorted(score_indices, side="right") - 1
            distinct_indices, rows = np.unique(question_indices, return_inverse=True)
            batches = [
                collate_sequences(part, self._processor, self._packing)
                for part in split_into_batches(sequences, self._packing)
            ]
            label_indices = rows * max_option_count + score_indices - offsets[question_indices]
            yield MicroBatch(batches, label_indices, label_mask[distinct_indices], loss_weight)


def _group_by_question(sequences: list[EncodedSequence], offsets: np.ndarray) -> Iterator[list[EncodedSequence]]:
    """Yield the shortest consecutive runs of `sequences` such that no question is in two runs."""
    question_indices = [
        offsets.searchsorted(get_score_indices([sequence]), side="right").tolist() for sequence in sequences
    ]
    last_sequences = {question: index for index, questions in enumerate(question_indices) for question in questions}
    start = end = 0
    for index, questions in enumerate(question_indices):
        end = max(end, *(last_sequences[question] for question in questions))
        if index == end:
            yield sequences[start : end + 1]
            start = end + 1
