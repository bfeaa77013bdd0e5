"""One multiple-choice question, and the limits on its size."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sensegraft.data.labels import parse_key
from sensegraft.errors import InputError, format_value

MAX_OPTION_COUNT = 64
MAX_PASSAGE_CHARACTERS = 1_000_000
MAX_QUESTION_CHARACTERS = 50_000  # includes the options; the limit in tokens depends on the encoder


@dataclass(frozen=True, init=False)
class Question:
    """A multiple-choice question with one correct option. Instances are immutable.

    Each argument is stored as the attribute of the same name. Equality ignores the last four, which
    `load_questions` sets.

    Args:
        question: The question's text. It may be empty if `passage` is not.
        options: From 2 to 64 non-empty strings.
        passage: The text that the question is about.
        answer: The correct option's text, letter or zero-based index. None, "" and -1 mean unlabeled. The
            attribute is the index, or None.
        id: An identifier that is copied to predictions.
        columns: The source row, as a mapping from column name to cell.
        option_column_indices: The index of each option among the source row's options, which include empty ones.
        source: The name of the source file.
        origin: The source path and row, for error messages.

    Raises:
        InputError: An argument has the wrong type, is empty or exceeds a size limit, or `answer` does not identify
            exactly one option.
    """

    question: str
    options: list[str]
    passage: str
    answer: int | None
    id: str | int | None
    columns: Mapping[str, Any] = field(compare=False, repr=False)
    option_column_indices: Sequence[int] = field(compare=False, repr=False)
    source: str | None = field(compare=False, repr=False)
    origin: str | None = field(compare=False, repr=False)

    def __init__(
        self,
        *,
        question: str,
        options: Iterable[str],
        passage: str | None = "",
        answer: str | int | None = None,
        id: str | int | None = None,
        columns: Mapping[str, Any] | None = None,
        option_column_indices: Sequence[int] = (),
        source: str | None = None,
        origin: str | None = None,
    ) -> None:
        if isinstance(options, str) or not isinstance(options, Iterable):
            raise InputError("the options must be a list of strings.")
        options, passage = list(options), passage or ""
        _validate_fields(question, options, passage)
        values = {"question": question, "options": options, "passage": passage, "answer": parse_key(answer, options)}
        source_values = {
            "columns": columns or {},
            "option_column_indices": option_column_indices or range(len(options)),
        }
        self.__dict__.update(values | source_values, id=id, source=source, origin=origin)

    @property
    def source_location(self) -> str:
        return self.origin or f"question {format_value(self.question if self.id is None else self.id)}"

    @property
    def character_count(self) -> int:
        return len(self.passage) + len(self.question) + sum(map(len, self.options))

    def is_correct(self, index: int) -> bool:
        """Return whether the option at `index` is the correct option or has the same text."""
        return self.answer is not None and self.options[index] == self.options[self.answer]


def _validate_fields(question: str, options: list[str], passage: str) -> None:
    for text in (question, passage, *options):
        if not isinstance(text, str):
            raise InputError(f"the passage, question and options must be strings, not {type(text).__name__}.")
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError(f"{text[:40]!a} contains an unpaired Unicode surrogate. Remove it.") from None
    if not (question.strip() or passage.strip()):
        raise InputError("the question is empty. Fill it in.")
    if not 2 <= len(options) <= MAX_OPTION_COUNT:
        raise InputError(f"a question needs from 2 to {MAX_OPTION_COUNT} options, and this one has {len(options)}.")
    if not all(option.strip() for option in options):
        raise InputError("an option is empty. Fill it in or leave it out.")
    if len(passage) > MAX_PASSAGE_CHARACTERS:
        raise InputError(
            f"the passage has {len(passage):,} characters and the limit is {MAX_PASSAGE_CHARACTERS:,}. Split it."
        )
    if len(question) + sum(map(len, options)) > MAX_QUESTION_CHARACTERS:
        raise InputError(
            f"the question and options exceed {MAX_QUESTION_CHARACTERS:,} characters. Move text to the passage."
        )


def require_answers(questions: Sequence[Question], purpose: str) -> None:
    """Raise InputError, naming `purpose`, if `questions` is empty or a question is unlabeled."""
    if not questions:
        raise InputError(f"{purpose} needs questions, and there are none.")
    if unlabeled := [question for question in questions if question.answer is None]:
        raise InputError(
            f"{unlabeled[0].source_location}: there is no "
            f"answer ({len(unlabeled):,} of {len(questions):,} questions lack "
            f"one), and {purpose} needs them all. Fill them in, or use predict."
        )


def group_by_passage(questions: Sequence[Question]) -> list[list[int]]:
    """Return the indices of the questions, grouped by passage. A question without a passage is its own group."""
    groups: dict[str | int, list[int]] = {}
    for index, question in enumerate(questions):
        groups.setdefault(question.passage or index, []).append(index)
    return list(groups.values())
