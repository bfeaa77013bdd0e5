"""Splitting questions so that no passage is on both sides."""

from collections.abc import Sequence

import numpy as np

from sensegraft.data.question import Question, group_by_passage
from sensegraft.errors import InputError

DEV_FRACTION = 0.1
MAX_DEV_COUNT = 2000


def split_train_dev(questions: Sequence[Question], seed: int) -> tuple[list[Question], list[Question]]:
    """Hold out a seeded sample of whole passages, or of single questions if there is only one passage."""
    groups = group_by_passage(questions)
    if len(groups) == 1:
        groups = [[index] for index in groups[0]]
    if len(groups) == 1:
        raise InputError("One question cannot be both trained on and held out. Add more, or pass --dev.")
    target_count = min(len(questions) * DEV_FRACTION, MAX_DEV_COUNT)
    # Passages with over twice the target come last, so that one of them cannot take most of the data.
    shuffled = [groups[index] for index in np.random.default_rng(seed).permutation(len(groups))]
    dev_indices: set[int] = set()
    for group in sorted(shuffled, key=lambda group: max(len(group), 2 * target_count))[:-1]:
        if len(dev_indices) < target_count:
            dev_indices.update(group)
    training = [question for index, question in enumerate(questions) if index not in dev_indices]
    return training, [questions[index] for index in sorted(dev_indices)]
