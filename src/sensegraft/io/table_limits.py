"""Limits on the size of a table."""

from sensegraft.errors import InputError

MAX_CELL_COUNT = 30_000_000
MAX_COLUMN_COUNT = 1_000


def check_table_size(row_count: int, column_count: int) -> None:
    """Raise InputError if a rectangular table exceeds MAX_COLUMN_COUNT or MAX_CELL_COUNT."""
    check_column_count(column_count)
    check_cell_count(row_count * column_count)


def check_column_count(column_count: int, location: str = "the table") -> None:
    if column_count > MAX_COLUMN_COUNT:
        raise InputError(
            f"{location} has {column_count:,} columns; the limit is {MAX_COLUMN_COUNT:,}. Delete the unused columns."
        )


def check_cell_count(cell_count: int) -> None:
    if cell_count > MAX_CELL_COUNT:
        raise InputError(
            f"the table has at least {cell_count:,} cells; the limit is {MAX_CELL_COUNT:,}. "
            "Delete the unused columns, or split the table into several files."
        )
