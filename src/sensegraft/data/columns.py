"""Assignment of a table's columns to roles: passage, question, options, distractors, answer and id."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from sensegraft.data.headings import (
    DISTRACTOR_HEADING,
    HEADINGS,
    OPTION_HEADING,
    get_base_heading_key,
    get_heading_key,
)
from sensegraft.data.schemas import Schema, find_schema
from sensegraft.errors import InputError, format_value

ColumnMap = Mapping[str, str | Sequence[str] | None]

_MULTI_COLUMN_ROLES = ("options", "distractors")
# A letter further than this from the previous one, such as the column `N`, is not part of an option series.
_MAX_SERIES_STEP = 3


@dataclass(frozen=True)
class Columns:
    """The column name for each role.

    Attributes:
        options: The one column that holds all options, or one column per option with None for a gap in the series.
            It is empty if the options are in the question's text, or are the answer and the distractors.
        distractors: The columns of incorrect options. The `answer` column then holds the correct option's text.
    """

    names: Sequence[str]
    schema: Schema
    question: str
    passage: str | None
    options: str | Sequence[str | None]
    distractors: Sequence[str]
    answer: str | None
    id: str | None

    def get_content_names(self) -> list[str]:
        """Return the columns of every role except id."""
        options = [self.options] if isinstance(self.options, str) else self.options
        return [name for name in (self.question, self.passage, self.answer, *options, *self.distractors) if name]

    def get_unused_names(self) -> list[str]:
        used_names = {self.id, *self.get_content_names()}
        return [name for name in self.names if name not in used_names]


def is_header(cells: Sequence[str], column_map: ColumnMap) -> bool:
    """Return whether a row has several cells, one of which is a heading of the question column."""
    mapped_name = column_map.get("question")
    expected_keys = [get_heading_key(str(mapped_name))] if mapped_name else HEADINGS["question"]
    return sum(map(bool, cells)) > 1 and any(
        get_heading_key(cell) in expected_keys or get_base_heading_key(cell) in expected_keys for cell in cells
    )


def find_columns(names: Sequence[str], empty_names: Collection[str], column_map: ColumnMap) -> Columns:
    """Assign columns to roles.

    Args:
        names: The column names.
        empty_names: The columns with no value in any row. Such a column has the lowest precedence for its role.
        column_map: The user's column for a role. An empty name means that no column has the role.
    """
    if unknown_roles := column_map.keys() - HEADINGS.keys():
        raise InputError(
            f"{format_value(min(unknown_roles))} is not a role for a column. The roles are: {', '.join(HEADINGS)}."
        )
    schema = find_schema(names)
    mapped_names = {
        role: _resolve_mapped_names(names, requested, allows_several=role in _MULTI_COLUMN_ROLES)
        for role, requested in {**schema.columns, **column_map}.items()
    }
    free_names = [name for name in names if not any(name in assigned for assigned in mapped_names.values())]

    def find_role_column(role: str) -> str | None:
        if role in mapped_names:
            return next(iter(mapped_names[role]), None)
        # A wrong passage or id cannot be detected later, so `Passage (word count)` must not match.
        key_functions = [get_heading_key] if role in ("passage", "id") else [get_heading_key, get_base_heading_key]
        candidates = [name for name in free_names if any(get_key(name) in HEADINGS[role] for get_key in key_functions)]
        for subset in ([name for name in candidates if name not in empty_names], candidates):
            for get_key in key_functions if subset else ():
                for key in HEADINGS[role]:
                    if name := _find_unique_name(subset, key, get_key):
                        return name
        return None

    question = find_role_column("question")
    if not question:
        raise create_missing_column_error("question", names)
    answer = find_role_column("answer")
    free_names = [name for name in free_names if name != answer]
    options: str | Sequence[str | None] = ()
    distractors = mapped_names.get("distractors", [])
    if "options" in mapped_names:
        options = mapped_names["options"] if len(mapped_names["options"]) != 1 else mapped_names["options"][0]
    elif not distractors:
        options = _find_option_series(free_names) or find_role_column("options") or ()
    if options and distractors:
        raise InputError("columns maps both options and distractors. Map only one of them.")
    if not answer and "answer" not in mapped_names and not isinstance(options, str) and "options" in column_map:
        _reject_answer_among_options(mapped_names["options"])
    if not options and "distractors" not in mapped_names:
        distractors = [
            name
            for name in free_names
            if (key := get_base_heading_key(name)) in HEADINGS["distractors"] or DISTRACTOR_HEADING.fullmatch(key)
        ]
    if distractors and not answer:
        raise create_missing_column_error("answer", names)
    return Columns(
        names, schema, question, find_role_column("passage"), options, distractors, answer, find_role_column("id")
    )


def create_missing_column_error(role: str, names: Sequence[str]) -> InputError:
    heading, argument = ("options, or A, B, C", "NAME,NAME,...") if role == "options" else (role, "NAME")
    return InputError(
        f"no column holds the {role}. The columns are: {', '.join(format_value(name, 24) for name in names[:20])}. "
        f"Use the heading {heading}, or pass --column {role}={argument} (in Python, columns=)."
    )


def create_missing_options_error(columns: Columns) -> InputError:
    """With an answer column, the other options may be distractors, as in `Correct Answer`, `Answer 2`, `Answer 3`."""
    error = create_missing_column_error("options", columns.names)
    if not columns.answer:
        return error
    names = [name for name in columns.get_unused_names() if OPTION_HEADING.fullmatch(get_base_heading_key(name))]
    return InputError(
        f"{error} If {format_value(columns.answer)} holds the correct option's text and the other columns hold only "
        f'incorrect options, pass --column "distractors={",".join(names) or "NAME,NAME,..."}" instead.'
    )


def _reject_answer_among_options(option_names: Sequence[str]) -> None:
    answer_names = [name for name in option_names if get_base_heading_key(name) in HEADINGS["answer"]]
    if len(answer_names) == 1:
        other_names = ",".join(name for name in option_names if name not in answer_names)
        raise InputError(
            f"the column {format_value(answer_names[0])} is mapped as an option, so no column holds the answer. If it "
            f'is the correct option, pass --column "distractors={other_names}" instead. If the questions are '
            "unlabeled, add --column answer= (in Python, columns=)."
        )


def _find_unique_name(names: Sequence[str], key: str, get_key: Callable[[str], str] = get_heading_key) -> str | None:
    matches = [name for name in names if get_key(name) == key]
    if len(matches) > 1:
        raise InputError(f"two columns are headed {format_value(matches[0])}. Rename or delete one.")
    return matches[0] if matches else None


def _resolve_mapped_names(
    names: Sequence[str], requested: str | Sequence[str] | None, *, allows_several: bool
) -> list[str]:
    if isinstance(requested, str):
        requested = requested.split(",") if allows_several and requested not in names else [requested]
    resolved_names = []
    for heading in filter(None, requested or ()):
        name = heading if heading in names else _find_unique_name(names, get_heading_key(heading))
        name = name or _find_unique_name(names, get_heading_key(heading), get_base_heading_key)
        if name is None:
            raise InputError(f"there is no column {format_value(heading)}. The columns are: {', '.join(names[:20])}.")
        resolved_names.append(name)
    return resolved_names


def _find_option_series(names: Sequence[str]) -> list[str | None]:
    """Return a series such as `A`, `B`, `C` or `option 1`, `option 2`, in the order of its letters or numbers."""
    names_by_series: dict[tuple[str, bool], dict[int, str | None]] = {}
    names = [name for name in names if get_base_heading_key(name) != "answer"]  # `Answer(s)` is not option S
    for get_key in (get_heading_key, get_base_heading_key):
        for name in names:
            if match := OPTION_HEADING.fullmatch(get_key(name)):
                prefix, suffix = match.groups()
                index = int(suffix) if suffix.isdigit() else ord(suffix) - ord("a")
                names_by_index = names_by_series.setdefault((prefix, suffix.isdigit()), {})
                if index not in names_by_index:
                    names_by_index[index] = _find_unique_name(names, match[0], get_key)
    candidates = []
    for (_, is_numbered), names_by_index in names_by_series.items():
        first_index = last_index = int(is_numbered and 0 not in names_by_index)
        for index in sorted(names_by_index):
            if index - last_index <= _MAX_SERIES_STEP:
                last_index = index
        if first_index in names_by_index and last_index > first_index:
            candidates.append([names_by_index.get(index) for index in range(first_index, last_index + 1)])
    if len(candidates) > 1:
        descriptions = " or ".join(f"{series[0]}, {series[1]}, ..." for series in candidates)
        raise InputError(f"the options could be {descriptions}. Say which with --column options=NAME,NAME,...")
    return candidates[0] if candidates else []
