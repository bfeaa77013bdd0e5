"""The error for an item that is not a single-answer multiple-choice question."""

from sensegraft.errors import InputError

FREE_TEXT = "free-text"
MULTI_SELECT = "multi-select"


def create_question_type_error(question_type: str, reason: str = "") -> InputError:
    return InputError(
        f"this is a {question_type} question{f' ({reason})' if reason else ''}. "
        "Only questions with two or more options and one correct option are supported. Rewrite or remove it."
    )
