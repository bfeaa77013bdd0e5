"""Converting a wide table's columns of check marks and crosses to yes and no."""

import logging
from collections.abc import Collection, Mapping

from sensegraft.errors import InputError, format_value
from sensegraft.io.tables import Row

logger = logging.getLogger(__name__)

CHECK_MARKS = frozenset("✓✔☑✅🗸🗹")
CROSS_MARKS = frozenset("✗✘✕✖❌❎☒☐🗴🗶")
LETTER_MARKS = frozenset("xX×")  # marks only where a column has nothing but marks
_EMOJI_VARIATION_SELECTORS = "\ufe0e\ufe0f"


def convert_check_marks(
    rows: list[Row], headings: Mapping[int, str], null_values: Collection[str], source_name: str
) -> list[Row]:
    """Return `rows` with `yes` or `no` for each mark. If no mark in the table means no, an empty cell does.

    Args:
        rows: The rows below the header.
        headings: The heading of each relation column, by column index.
        null_values: The lower-case cells that give no fact.
        source_name: The table's name in log messages.
    """
    values = {
        column: {mark for _, cells in rows if (mark := _get_mark(cells, column)).lower() not in null_values}
        for column in headings
    }
    has_checks = any(marks & CHECK_MARKS for marks in values.values())
    letter_columns = [column for column, marks in values.items() if marks - {""} and marks - {""} <= LETTER_MARKS]
    if not (has_checks or any("" in values[column] for column in letter_columns)):
        letter_columns = []  # a constant value, such as the chromosome X
    conversions: dict[int, dict[str, str]] = {}
    for column, marks in values.items():
        is_cross_only = bool(marks & CROSS_MARKS) and marks - {""} <= CROSS_MARKS
        if (column in letter_columns and has_checks) or (is_cross_only and not has_checks):
            raise InputError(
                f"the column {format_value(headings[column])} has only crosses, which can mean yes or no. "
                "Replace them with yes or no."
            )
        if column in letter_columns:
            conversions[column] = dict.fromkeys(LETTER_MARKS, "yes")
        elif marks & (CHECK_MARKS | CROSS_MARKS):
            crosses = CROSS_MARKS | LETTER_MARKS if marks & CHECK_MARKS else CROSS_MARKS
            conversions[column] = dict.fromkeys(CHECK_MARKS, "yes") | dict.fromkeys(crosses, "no")
    if not conversions:
        return rows
    if all(meanings.get(mark) == "yes" for column, meanings in conversions.items() for mark in values[column] - {""}):
        for meanings in conversions.values():
            meanings[""] = "no"
        if columns := [column for column in conversions if "" in values[column]]:
            logger.warning(
                "%s: a mark is read as yes and an empty cell as no in %s. If that is wrong, write yes, no or n/a.",
                source_name,
                ", ".join(format_value(headings[column]) for column in columns),
            )
    converted_rows = [(row_number, cells + [""] * (max(conversions) + 1 - len(cells))) for row_number, cells in rows]
    for _, cells in converted_rows:
        for column, meanings in conversions.items():
            cells[column] = meanings.get(_get_mark(cells, column), cells[column])
    return converted_rows


def _get_mark(cells: list[str], column: int) -> str:
    return cells[column].rstrip(_EMOJI_VARIATION_SELECTORS) if column < len(cells) else ""
