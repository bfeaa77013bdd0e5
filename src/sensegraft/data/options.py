"""Parsing of the cells that hold several options."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sensegraft.data.cells import is_empty_cell, parse_serialized_cell, parse_text
from sensegraft.data.headings import get_heading_key
from sensegraft.data.labels import normalize_text
from sensegraft.data.option_labels import remove_label_prefixes, split_inline_options
from sensegraft.errors import InputError, format_value
from sensegraft.io.tables import format_cell

SEPARATORS = ("\n", "|", ";")
_FIRST_LABEL = re.compile(r"\s*\(?([Aa] ?[).:]|1\))")
_CORRECT_FLAG_KEYS = ("correct", "iscorrect")


@dataclass
class OptionList:
    """The options of one question, in source order.

    Attributes:
        texts: The stripped texts. Empty options are included, so that a key's index is unaffected by them.
        labels: The label of each option, if the source gives labels.
        correct_indices: The options that the source flags as correct.
    """

    texts: list[str]
    labels: list[str] = field(default_factory=list)
    correct_indices: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class CellSyntax:
    """How the string cells of one file delimit their options.

    Attributes:
        separator: The one of SEPARATORS that most cells contain, or None if no cell contains any.
        has_inline_labels: Whether most cells start with a label, as in `(A) red (B) blue`.
    """

    separator: str | None
    has_inline_labels: bool


def detect_cell_syntax(cells: Iterable[object]) -> CellSyntax:
    texts = [cell for cell in cells if isinstance(cell, str) and cell and isinstance(parse_serialized_cell(cell), str)]
    counts = {separator: sum(separator in text for text in texts) for separator in SEPARATORS}
    labeled_count = sum(bool(_FIRST_LABEL.match(text)) for text in texts)
    return CellSyntax(
        max(counts, key=counts.__getitem__) if any(counts.values()) else None, labeled_count * 2 > len(texts)
    )


def parse_options(cell: Any, syntax: CellSyntax) -> OptionList:
    """Parse a list, a mapping from label to text, a list of objects with `text`, or delimited text."""
    cell = parse_serialized_cell(cell)
    if is_empty_cell(cell):
        return OptionList([])
    if isinstance(cell, str):
        cell = _split_options(cell, syntax)
    labels: Any = []
    correct_indices = []
    if isinstance(cell, Mapping):
        cell, labels = (cell["text"], cell.get("label") or []) if "text" in cell else (list(cell.values()), list(cell))
    elif isinstance(cell, list) and all(isinstance(option, Mapping) and "text" in option for option in cell):
        labels = [option["label"] for option in cell if "label" in option]
        correct_indices = [index for index, option in enumerate(cell) if _is_flagged_correct(option)]
        cell = [option["text"] for option in cell]
    if not isinstance(cell, list) or not isinstance(labels, list):
        raise InputError(f"the options {format_value(cell)} are not a list. Give two or more.")
    texts = [parse_text(option, "option").strip() for option in cell]
    return OptionList(texts, [format_cell(label) for label in labels], correct_indices)


def parse_distractors(cell: Any, syntax: CellSyntax, schema_separator: str | None) -> list[str]:
    """Parse a list or delimited text. `schema_separator` overrides `syntax`. Text without one is one distractor."""
    cell = parse_serialized_cell(cell)
    if isinstance(cell, str) and schema_separator:
        cell = cell.split(schema_separator)
    elif isinstance(cell, str) and syntax.separator:
        _reject_mixed_separators(cell, syntax.separator)
        cell = cell.split(syntax.separator)
    elif isinstance(cell, str) and ", " in cell:
        raise InputError(f"the distractors {format_value(cell)} could be one or several. Put | between them.")
    return [parse_text(item, "distractor").strip() for item in (cell if isinstance(cell, list) else [cell])]


def shuffle_option_indices(question: str, options: Sequence[str]) -> list[int]:
    """Return the indices of the distinct non-empty options, sorted by a hash of the question and the option.

    The resulting order of the texts is independent of their source order, and so of which option is correct.
    """

    def compute_sort_key(index: int) -> tuple[bytes, str]:
        text = normalize_text(f"{question} {options[index]}")
        return hashlib.sha256(text.encode(errors="surrogatepass")).digest(), options[index]

    first_indices = {option: index for index, option in reversed(list(enumerate(options))) if option}
    return sorted(first_indices.values(), key=compute_sort_key)


def _split_options(cell: str, syntax: CellSyntax) -> list[str] | dict[str, str]:
    texts = [text.strip() for text in cell.split(syntax.separator)] if syntax.separator else [cell]
    if syntax.has_inline_labels and not (len(texts) > 1 and remove_label_prefixes(texts)):
        leading_text, options = split_inline_options(cell) or ("", {})
        if options and not leading_text:
            return options
    if len(texts) == 1:
        raise InputError(
            f"the options {format_value(cell)} are not a list. "
            "Put each option in its own column, or put | between them in every row."
        )
    _reject_mixed_separators(cell, str(syntax.separator))
    return texts


def _reject_mixed_separators(cell: str, separator: str) -> None:
    """The items may contain only separators that follow `separator` in SEPARATORS, as in `a; b | c`."""
    for other in SEPARATORS[: SEPARATORS.index(separator)] if separator in cell else SEPARATORS:
        if other in cell.strip():
            raise InputError(
                f"the cell {format_value(cell)} contains {other!r}, and other rows are separated by {separator!r}. "
                'Use one separator in every row, or write this cell as a JSON list: ["first", "second"].'
            )


def _is_flagged_correct(option: Mapping[str, Any]) -> bool:
    return any(
        get_heading_key(str(name)) in _CORRECT_FLAG_KEYS and format_cell(value).lower() in ("true", "1", "yes")
        for name, value in option.items()
    )
