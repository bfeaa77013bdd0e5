"""Drawing the questions of a benchmark."""

import random

from interleaved_timing import WARM_UP_SIZES

from sensegraft import load_questions
from sensegraft.data.question import group_by_passage


def sample_questions(source, question_count, seed=0):
    """Return `question_count` questions of randomly drawn whole passages, and questions for warming up.

    The two lists are disjoint if `source` has more than `question_count` questions.
    """
    questions = load_questions(source)
    groups = group_by_passage(questions)
    random.Random(seed).shuffle(groups)
    shuffled = [questions[index] for group in groups for index in group]
    return shuffled[:question_count], (shuffled[question_count:] or shuffled)[-max(WARM_UP_SIZES) :]
