"""Adapters for the nesting and the separate label files of published data sets."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sensegraft.data.documents import Document, get_split_name
from sensegraft.data.records import Record, flatten_record
from sensegraft.errors import InputError
from sensegraft.io.streams import decode_text
from sensegraft.io.tables import parse_table

DREAM_TYPES = {"m": "matching", "s": "summary", "l": "logic", "a": "arithmetic", "c": "commonsense"}
RACE_LEVELS = ("middle", "high")


def adapt_records(records: Iterable[Record], document: Document) -> list[Record]:
    """Return one flat record per question, with the columns that the data set has on the Hugging Face hub."""
    flat_records: list[Record] = []
    dream_types: dict[str, set[str]] | None = None
    for record in records:
        values = record.values
        if isinstance(values, list) and [type(value) for value in values] == [list, list, str]:
            dream_types = _read_dream_types(document) if dream_types is None else dream_types
            flat_records += _flatten_dream_record(record, dream_types)
        elif (
            isinstance(values, dict)
            and "article" in values
            and isinstance(values.get("options"), list)
            and "questions" in values
        ):
            flat_records += _flatten_race_record(record)
        else:
            flat_records += map(flatten_question_field, flatten_record(record))
    return _attach_labels(flat_records, document)


def flatten_question_field(record: Record) -> Record:
    """Move the `stem` and `choices` that ARC, CommonsenseQA and OpenBookQA nest under `question` to the top level."""
    nested = record.values.get("question") if isinstance(record.values, Mapping) else None
    if not (isinstance(nested, Mapping) and "stem" in nested):
        return record
    other_fields = {name: value for name, value in nested.items() if name != "stem"}
    return Record(record.location, {**record.values, "question": nested["stem"], **other_fields})


def get_race_level(values: Mapping[str, Any]) -> str | None:
    example_id = str(values.get("example_id"))
    return next((level for level in RACE_LEVELS if example_id.startswith(level)), None)


def _flatten_dream_record(record: Record, types_by_id: dict[str, set[str]]) -> Iterator[Record]:
    turns, questions, dialogue_id = record.values
    for number, question in enumerate(questions, 1):
        question_id = f"{dialogue_id}-{number}"
        if isinstance(question, dict):
            question = {"id": question_id, "dialogue": turns, **question}
            if types_by_id:
                question["group"] = sorted(types_by_id.get(question_id, ()))
        yield Record(f"{record.location}, question {number}", question)


def _read_dream_types(document: Document) -> dict[str, set[str]]:
    """Return the question types of the paper's Table 11 by question ID: the union over the two annotators."""
    types_by_id: dict[str, set[str]] = {}
    for directory in ("annotation", "../annotation"):
        for annotator in (1, 2):
            data = document.read_sibling(f"{directory}/annotator{annotator}_{get_split_name(document.name)}.txt")
            for _, cells in parse_table(decode_text(data)).rows[1:] if data else ():
                types = {DREAM_TYPES[letter] for letter in "".join(cells[2:]) if letter in DREAM_TYPES}
                if types - {"matching"}:
                    types.add("reasoning")
                types_by_id.setdefault("-".join(cells[:2]), set()).update(types)
    return types_by_id


def _flatten_race_record(record: Record) -> Iterator[Record]:
    values, example_id = record.values, record.values.get("id")
    try:
        answers = values.get("answers") or [None] * len(values["options"])
        rows = list(zip(values["questions"], values["options"], answers, strict=True))
    except (TypeError, ValueError):
        raise InputError("its questions, options and answers differ in number. Correct them.") from None
    for number, (question, options, answer) in enumerate(rows, 1):
        identifiers = {"id": f"{example_id}-{number}" if example_id else None, "example_id": example_id}
        content = {"article": values["article"], "question": question, "options": options, "answer": answer}
        yield Record(f"{record.location}, question {number}", identifiers | content)


def _attach_labels(records: list[Record], document: Document) -> list[Record]:
    """Add the keys in `dev-labels.lst` to the records of `dev.jsonl`, which is the leaderboard format."""
    filename = f"{document.name.name.removesuffix('.gz').rpartition('.')[0]}-labels.lst"
    is_unlabeled = all(isinstance(record.values, dict) and "label" not in record.values for record in records)
    if not is_unlabeled or (data := document.read_sibling(filename)) is None:
        return records
    labels = decode_text(data).split()
    if len(labels) != len(records):
        raise InputError(
            f"there are {len(records):,} questions and {len(labels):,} labels in {filename}. "
            "Give one label per question."
        )
    return [
        Record(record.location, {**record.values, "label": label})
        for record, label in zip(records, labels, strict=True)
    ]
