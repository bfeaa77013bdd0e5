"""Converting the cells of a fact table to terms and weights."""

import ast
import html
import json
import math
import re
import warnings
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from html.entities import html5
from itertools import takewhile

from sensegraft.errors import InputError, format_value
from sensegraft.knowledge.graph import FactRow
from sensegraft.knowledge.normalization import get_relation_key, is_stop_word, split_relation_words
from sensegraft.knowledge.relations import PHRASES

YES_NO_VALUES = {"yes": True, "no": False}
BOOLEAN_VALUES = YES_NO_VALUES | {"true": True, "false": False, "y": True, "n": False}
OBJECT_SEPARATOR = re.compile(r"[;|\n]")
WIDE_CELL_SEPARATOR = re.compile(rf"{OBJECT_SEPARATOR.pattern}|,\s")
MAX_WEIGHT = 1e30
NULL_WEIGHTS = ("nan", "na", "n/a", "null")

_CHARACTER_REFERENCE = re.compile(r"&(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w+;)")
_HTML_TAG = re.compile(r"</?[A-Za-z]\w*(\s[^<>]*)?/?>")
_LANGUAGE_TAGGED_STRING = re.compile(r"""(['"])(.*)\1@[a-z]{2,3}(-\w+)?""", re.DOTALL)

# A list as JSON, Python or NumPy prints it. NumPy separates the items with spaces only.
_STRING_LITERAL = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_LIST_ITEM = re.compile(rf"(?:np\.str_\()?({_STRING_LITERAL})\)?|(-?\d[\d.e+-]*+|True|False)|None|nan|null|<NA>")
_LIST = re.compile(rf"[\[({{]\s*(?:(?:{_LIST_ITEM.pattern})(?:\s*,\s*|\s+|(?=[\])}}])))*[\])}}]")
_STRING_LIST_START = re.compile(r"""\[[\s\[]*['"]""")


def decode_cell(cell: str) -> str:
    """Remove HTML elements' tags, decode character references (`&amp;`), and unquote `'kettle'@en`."""
    if "@" in cell and (match := _LANGUAGE_TAGGED_STRING.fullmatch(cell.split("|")[0])):
        cell = match[2].replace("\\'", "'")
    if "</" in cell:
        cell = _HTML_TAG.sub(" ", cell)
    if "&" in cell:
        cell = _CHARACTER_REFERENCE.sub(
            lambda match: html.unescape(match[0]) if match[1][0] == "#" else html5.get(match[1], match[0]), cell
        )
    return cell


def parse_list(cell: str) -> list[str] | None:
    """Return the non-null items of an empty list, or of a list, tuple or set that has strings, or else None."""
    if not cell.startswith(("[", "(", "{")):
        return None
    try:
        if cell.startswith(('["', "[]")):
            with suppress(ValueError, RecursionError):
                return [decode_cell(str(item)) for item in json.loads(cell) if item is not None]
        items = _LIST_ITEM.findall(cell) if _LIST.fullmatch(cell) else []
        if any(string for string, _ in items):
            with warnings.catch_warnings(action="ignore"):  # an unknown escape sequence is kept as written
                return [
                    decode_cell(ast.literal_eval(string) if string else value)
                    for string, value in items
                    if string or value
                ]
    except (ValueError, SyntaxError):
        pass
    if _STRING_LIST_START.match(cell) and cell.endswith("]"):
        raise InputError(f"{format_value(cell)} is not a flat list of strings. Write the items with ; between them.")
    return None


def split_subjects(cell: str) -> list[str]:
    return parse_list(cell) or [decode_cell(cell)]


def split_objects(cell: str, separator: re.Pattern[str]) -> list[str]:
    """Return the objects in `cell`: the items of a list, or else the parts between separators."""
    if (items := parse_list(cell)) is not None:
        return [item for item in items if item.strip()]
    text = decode_cell(cell)
    return [part for part in separator.split(text) if part.strip()] or [text]


def split_wide_cell(cell: str, null_values: Collection[str]) -> list[str]:
    values = map(str.strip, split_objects(cell, WIDE_CELL_SEPARATOR))
    return [value for value in values if value and value.lower() not in null_values]


def parse_weight(cell: str, row_number: int) -> float:
    if cell.lower() in NULL_WEIGHTS:
        return 1.0
    try:
        weight = float(cell.replace(",", ".").removesuffix("%")) / (100 if cell.endswith("%") else 1)
    except ValueError:
        weight = math.nan
    if not 0 < weight < MAX_WEIGHT:
        raise InputError(
            f"row {row_number} has the weight {format_value(cell)}. Write a number above 0 or leave the cell empty. "
            "If this column is not a weight, name the subject, relation and object columns with --fact-column."
        )
    return weight


def convert_boolean_facts(facts: list[FactRow], boolean_values: Mapping[str, bool]) -> list[FactRow]:
    """Rewrite (x, `safe for cats`, `no`) as (x, `is not`, `safe for cats`), since a question never mentions `no`.

    This applies to each relation whose objects are mostly in `boolean_values`, except ConceptNet's relations.
    """
    boolean_counts = Counter(fact[1] for fact in facts if fact[2].lower() in boolean_values)
    candidates = [relation for relation in boolean_counts if get_relation_key(relation) not in PHRASES]
    if not candidates:
        return facts
    fact_counts = Counter(fact[1] for fact in facts)
    properties = {}
    for relation in candidates:
        words = split_relation_words(relation)
        verb_words = list(takewhile(is_stop_word, words))
        if 2 * boolean_counts[relation] > fact_counts[relation] and len(verb_words) < len(words):
            verb = " ".join(verb_words) or "is"
            first_word, *other_words = verb.split()
            verbs = {True: verb, False: " ".join([first_word, "not", *other_words])}
            properties[relation] = verbs, " ".join(words[len(verb_words) :])
    return [
        (subject, properties[relation][0][boolean_values[object_.lower()]], properties[relation][1], weight)
        if relation in properties and object_.lower() in boolean_values
        else (subject, relation, object_, weight)
        for subject, relation, object_, weight in facts
    ]
