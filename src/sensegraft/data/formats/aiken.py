"""Aiken: a question, one line per option (`A. text` or `A) text`), and a line `ANSWER: A`."""

import io
import logging
import re
from collections.abc import Iterator

from sensegraft.data.records import Record
from sensegraft.errors import InputError, format_value

logger = logging.getLogger(__name__)

_Line = tuple[int, str]  # the line number and the stripped text of a non-blank line

_OPTION_LINE = re.compile(r"\(?([A-Za-z])(?:\)\s*|\.\s+|\.(?![A-Za-z]\.))(.*)")
_ANSWER_LINE = re.compile(r"ANSWER\s*:\s*(.*)", re.IGNORECASE)
_FEEDBACK_LABEL = re.compile(r"((answer|general) )?(explanation|feedback|rationale)\s*:", re.IGNORECASE)


def read_aiken_records(text: str, location: str) -> Iterator[Record]:
    lines: list[_Line] = []
    previous_answer_number: int | None = None
    for line_number, line in enumerate(map(str.strip, io.StringIO(text, newline=None)), 1):
        if match := _ANSWER_LINE.fullmatch(line):
            lines = _remove_feedback(lines, previous_answer_number, location, is_last=False)
            first_line_number = lines[0][0] if lines else line_number
            yield Record(f"{location}, line {first_line_number}", _parse_item(lines, line_number, match[1]))
            lines, previous_answer_number = [], line_number
        elif line:
            lines.append((line_number, line))
    if lines := _remove_feedback(lines, previous_answer_number, location, is_last=True):
        raise InputError(f"the question on line {lines[0][0]} has no ANSWER line. Add one, such as ANSWER: A")


def _find_first_option(lines: list[_Line]) -> int:
    """Return the index of option A, or len(lines). The first line is never an option, even `A. Lincoln was`."""
    matches = (_OPTION_LINE.fullmatch(line) for _, line in lines)
    return next((index for index, match in enumerate(matches) if index and match and match[1] in "Aa"), len(lines))


def _count_paragraph_lines(lines: list[_Line]) -> int:
    """Return the number of lines before the first blank line."""
    return next((index for index, line in enumerate(lines) if line[0] != lines[0][0] + index), len(lines))


def _remove_feedback(
    lines: list[_Line], answer_line_number: int | None, location: str, *, is_last: bool
) -> list[_Line]:
    """Return `lines` without the feedback on the previous question.

    Args:
        lines: The lines between an ANSWER line and the next one.
        answer_line_number: The number of the preceding ANSWER line, or None at the start of the file.
        location: The file, for warnings.
        is_last: Whether `lines` ends the file, so that it need not contain a question.
    """
    if answer_line_number is None or not lines:
        return lines
    first_number, first_text = lines[0]
    has_label = bool(_FEEDBACK_LABEL.match(first_text))
    if not has_label and first_number != answer_line_number + 1:
        return lines
    option_index, paragraph_length = _find_first_option(lines), _count_paragraph_lines(lines)
    if paragraph_length < option_index or (is_last and option_index == len(lines)):
        if not has_label:
            logger.warning(
                "%s, line %d: skipped %s as feedback, because it directly follows an ANSWER line. If it belongs to "
                "a question, move it directly above that question.",
                location,
                first_number,
                format_value(first_text),
            )
        return lines[paragraph_length:]
    # No blank line separates the feedback, if there is any, from the next question.
    if has_label:
        label_count = next(
            (index for index, (_, line) in enumerate(lines) if not _FEEDBACK_LABEL.match(line)), len(lines)
        )
        if option_index != label_count + 1:
            raise InputError(
                f"line {first_number}: the end of the feedback {format_value(first_text)} is ambiguous. "
                "Put a blank line between it and the next question."
            )
        return lines[label_count:]
    if 1 < option_index < len(lines):
        logger.warning(
            "%s, line %d: read %s as the start of a question. If it is feedback, put a blank line after it.",
            location,
            first_number,
            format_value(first_text),
        )
    return lines


def _parse_item(lines: list[_Line], answer_line_number: int, answer: str) -> dict[str, object]:
    matches = [_OPTION_LINE.fullmatch(line) for _, line in lines]
    start = _find_first_option(lines)
    if start == len(lines):
        raise InputError(
            f"line {answer_line_number}: the ANSWER has no question and options before it, and free-text questions "
            "are not supported. Write the question, and then the options on lines that start with A. and B."
        )
    if (paragraph_length := _count_paragraph_lines(lines)) < start:
        raise InputError(
            f"line {lines[0][0]}: {format_value(lines[0][1])} could be a title or a passage, because a blank line "
            f"separates it from line {lines[paragraph_length][0]}. Delete a title. To keep the text in the question, "
            "delete the blank lines within the question."
        )
    options: dict[str, str] = {}
    for (line_number, line), match in zip(lines[start:], matches[start:], strict=True):
        label = chr(ord("A") + len(options))
        if not match or match[1].upper() != label:
            raise InputError(
                f"line {line_number}: expected option {label} or an ANSWER line, and found {format_value(line)}. "
                "Write each option on one line, and end each question with a line such as ANSWER: A"
            )
        options[label] = match[2]
    key = answer.upper() if answer.upper() in options else answer
    return {"question": "\n".join(line for _, line in lines[:start]), "options": options, "answer": key}
