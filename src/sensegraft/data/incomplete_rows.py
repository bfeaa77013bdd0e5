"""Checks for a row that lacks the key or the passage that other rows of its file have."""

import logging
import re
from collections.abc import Sequence
from itertools import pairwise

from sensegraft.data.cells import is_empty_cell
from sensegraft.data.labels import KeyedRow, find_matching_styles, find_option_index
from sensegraft.data.rows import ParsedRow
from sensegraft.enums import KeyStyle
from sensegraft.errors import InputError, format_value
from sensegraft.io.tables import format_cell

logger = logging.getLogger(__name__)

_LETTERS_OR_NUMBER = re.compile(r"[A-Z]{1,2}|[a-z]|[-+]?[\d.,/ ]+")


def reject_shifted_keys(rows: Sequence[ParsedRow]) -> None:
    """Raise InputError for an unlabeled row whose key seems to be in an option column, if other rows have keys."""
    unlabeled_rows = [row for row in rows if row.key is None and row.answer_index is None]
    if not unlabeled_rows or len(unlabeled_rows) == len(rows):
        return
    keyed_rows = [
        KeyedRow(row.location, format_cell(row.key), row.options.texts) for row in rows if row.key is not None
    ]
    styles = find_matching_styles(keyed_rows)
    has_upper_case_keys = all(row.key.isupper() for row in keyed_rows)
    for row in unlabeled_rows:
        for index in _find_possible_key_indices(row):
            text, options = row.options.texts[index], row.options.texts[:index]
            if sum(map(bool, options)) < 2 or (has_upper_case_keys and text.islower()):
                continue
            # In a row of full width, a letter or number that follows other letters or numbers is an option.
            if not row.is_short and all(map(_LETTERS_OR_NUMBER.fullmatch, filter(None, [*options, text]))):
                continue
            row_styles = [*styles, KeyStyle.LETTER] if text.isupper() else styles
            if any(find_option_index(style, text, options) is not None for style in row_styles):
                raise InputError(
                    f"{row.location}: the row ends before the column {format_value(row.columns.answer)}, and "
                    f"{format_value(text)} could be its key or an option. If it is the key, insert empty cells to move "
                    "it to that column. Otherwise write the key in that column, or -1 for an unlabeled question."
                )


def log_missing_passages(rows: Sequence[ParsedRow]) -> None:
    """Log one warning if the rows could be groups whose passage is written only in the first row of each."""
    for previous_row, row in pairwise(rows):
        if rows[0].passage and previous_row.passage and not row.passage and row.columns.passage in row.values:
            logger.warning(
                "%s: the row has no passage, and the previous row has one. A passage applies only to its own row: "
                "repeat it in each row that needs it. Rows without a passage: %d of %d.",
                row.location,
                sum(not other_row.passage for other_row in rows),
                len(rows),
            )
            return


def _find_possible_key_indices(row: ParsedRow) -> list[int]:
    """Return the last non-empty options: one for the answer column, and one for each column after it."""
    columns = row.columns
    if isinstance(columns.options, str) or not columns.options or columns.answer is None:
        return []
    trailing_names = columns.names[columns.names.index(columns.answer) :]
    if not all(is_empty_cell(row.values[name]) for name in trailing_names) or columns.options[-1] in trailing_names:
        return []
    return [index for index, text in enumerate(row.options.texts) if text][-len(trailing_names) :]
