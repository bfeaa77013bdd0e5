"""Assigning questions to cross-validation folds."""

from collections.abc import Sequence

import numpy as np

from sensegraft.data.question import Question
from sensegraft.errors import InputError
from sensegraft.study.fingerprints import hash_json


def assign_folds(questions: Sequence[Question], fold_count: int, seed: int) -> np.ndarray:
    """Return each question's fold index. The folds are as equal in size as whole passages allow.

    The questions of one passage share a fold, and so do the copies of a question that has no passage.
    """
    groups: dict[object, list[int]] = {}
    for index, question in enumerate(questions):
        groups.setdefault(question.passage or (question.question, frozenset(question.options)), []).append(index)
    if len(groups) < fold_count:
        raise InputError(
            f"folds is {fold_count}, but train has only {len(groups)} distinct passages or questions without one. "
            "Lower folds, or add passages."
        )
    # Stored predictions depend on this order, and NumPy's random streams may change between its versions.
    shuffled = sorted(groups.values(), key=lambda group: hash_json([seed, group[0]]))
    fold_indices, fold_sizes = np.zeros(len(questions), np.int64), [0] * fold_count
    # A group of more than half a fold goes first, so that smaller ones can balance it. The others stay shuffled.
    for group in sorted(shuffled, key=lambda group: -max(len(group), len(questions) / fold_count / 2)):
        fold_index = fold_sizes.index(min(fold_sizes))
        fold_indices[group] = fold_index
        fold_sizes[fold_index] += len(group)
    return fold_indices
