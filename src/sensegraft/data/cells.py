"""Conversion of cells, which may hold strings, numbers, bytes, lists or serialized lists."""

import ast
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from sensegraft.errors import InputError, format_value
from sensegraft.io.tables import format_cell

_STRING_LITERAL = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", re.DOTALL)
# The repr of a list or of a NumPy array. The latter has no commas, so literal_eval would concatenate its items.
_STRING_LIST_REPR = re.compile(rf"\[\s*(?:(?:{_STRING_LITERAL.pattern})[\s,]*)+\]", re.DOTALL)


def convert_to_builtin(value: Any) -> Any:
    """Convert NumPy arrays and scalars, and tuples, to lists and Python scalars."""
    if isinstance(value, Mapping):
        return {str(name): convert_to_builtin(item) for name, item in value.items()}
    if is_narrow_float(value):
        value = value.astype(str).astype(float)
    return value.tolist() if hasattr(value, "tolist") else list(value) if isinstance(value, tuple) else value


def is_narrow_float(value: Any) -> bool:
    """Return whether `value` is NumPy float32 or float16, whose 0.1 becomes 0.10000000149011612 in a direct cast."""
    return str(getattr(value, "dtype", "")) in ("float16", "float32") and hasattr(value, "astype")


def widen_polars_floats(frame: Any) -> Any:
    """Cast the Float32 and Float16 values of a Polars DataFrame, at any depth, to Float64 by their decimal text."""
    import polars as pl

    def replace_floats(dtype: Any, replacement: Any) -> Any:
        if isinstance(dtype, pl.Struct):
            return pl.Struct({field.name: replace_floats(field.dtype, replacement) for field in dtype.fields})
        if isinstance(dtype, pl.List | pl.Array):
            inner = replace_floats(dtype.inner, replacement)
            return dtype if inner == dtype.inner else pl.List(inner)
        return replacement if dtype.is_float() and dtype != pl.Float64 else dtype

    return frame.with_columns(
        frame[name].cast(string_dtype).cast(replace_floats(dtype, pl.Float64))
        for name, dtype in frame.schema.items()
        if (string_dtype := replace_floats(dtype, pl.String)) != dtype
    )


def is_empty_cell(value: object) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return not value if isinstance(value, list | dict | bytes) else not format_cell(value)


def parse_text(value: object, role: str) -> str:
    """Return a scalar cell as text. `role` names the cell in error messages."""
    if isinstance(value, str):
        return "" if value.isspace() else value
    if isinstance(value, bytes):
        try:
            return parse_text(value.decode(), role)
        except UnicodeDecodeError:
            raise InputError(f"the {role} is binary data that is not UTF-8. Store it as a string.") from None
    if isinstance(value, Mapping | list):
        raise InputError(f"the {role} must be text, and {format_value(value)} is not.")
    return format_cell(value)


def parse_passage(value: object) -> str:
    """Return a passage cell as text. A list of turns, which may be serialized, is joined with newlines."""
    if isinstance(value, str) and _STRING_LIST_REPR.fullmatch(value):
        value = parse_serialized_cell(value)
    return "\n".join(parse_text(item, "passage") for item in (value if isinstance(value, list) else [value]))


def parse_serialized_cell(cell: Any) -> Any:
    """Parse a list or mapping stored as JSON or as its repr, as pandas writes it. Return other cells unchanged."""
    if isinstance(cell, str) and cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
        with suppress(ValueError, SyntaxError, RecursionError, TypeError):
            if _STRING_LIST_REPR.fullmatch(cell):
                return [ast.literal_eval(literal) for literal in _STRING_LITERAL.findall(cell)]
            if isinstance(value := ast.literal_eval(cell), list | dict):
                return value
    return cell
