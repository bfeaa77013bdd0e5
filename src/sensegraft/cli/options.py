"""Arguments and options that several commands share, and their parsing."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sensegraft.enums import KeyStyle, Precision
from sensegraft.errors import InputError

if TYPE_CHECKING:
    from sensegraft.data.question import Question
    from sensegraft.knowledge.store import Knowledge

DATA_HELP = "A question file, directory or archive (book.xlsx#Sheet, RACE.tar.gz#dev), or a benchmark (dream:dev)."
KNOWLEDGE_HELP = "A file of facts, a knowledge directory, or conceptnet."

ReaderArgument = Annotated[
    str,
    Argument(
        metavar="READER",
        help="A saved or exported reader, or an NLI checkpoint: a directory, or a hub id that may end in @REVISION.",
    ),
]
DataArgument = Annotated[str, Argument(metavar="DATA", help=DATA_HELP)]
KnowledgeOption = Annotated[
    list[str] | None,
    Option("--knowledge", metavar="KNOWLEDGE", help=f"Replaces the reader's knowledge. {KNOWLEDGE_HELP}"),
]
ColumnsOption = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="ROLE=NAME",
        help="Names the column of a role: passage, question, options (A,B,C), distractors, answer or id.",
    ),
]
FactColumnsOption = Annotated[
    list[str] | None,
    Option(
        "--fact-column",
        metavar="ROLE=NAME",
        help="The column of a fact table for subject, relation, object or weight: its heading, or its number from 1.",
    ),
]
EncodingOption = Annotated[
    str | None,
    Option(
        "--encoding",
        metavar="NAME",
        help="The encoding of the command's text files, such as cp1252. By default it is detected.",
    ),
]
KeysOption = Annotated[KeyStyle | None, Option(help="The format of the answer keys, if it is ambiguous.")]
PrecisionOption = Annotated[
    Precision | None,
    Option("--precision", help="By default bf16 if the hardware supports it, else fp32. int8 requires an export."),
]
DeviceOption = Annotated[
    str | None, Option("--device", metavar="NAME", help="Such as cpu, cuda or mps. By default, a GPU if there is one.")
]
OverwriteOption = Annotated[bool, Option("--overwrite", help="Replace an existing output.")]
JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]


def read_questions(
    data: str | list[str], columns: list[str] | None, keys: KeyStyle | None, encoding: str | None
) -> "list[Question]":
    from sensegraft.data.loading import load_questions

    column_names = parse_key_value_pairs(columns, "--column takes ROLE=NAME, as in question=Item")
    return load_questions(data, columns=column_names, keys=keys, encoding=encoding)


def resolve_knowledge(
    sources: list[str] | None, fact_columns: list[str] | None, encoding: str | None
) -> "Knowledge | str | None":
    """Return the `knowledge` argument for the Python API.

    The source is loaded here only if it has loading options. Otherwise the API loads it, after its cheaper checks.
    """
    source, columns = get_single_knowledge_source(sources), parse_fact_columns(fact_columns)
    if source is None and columns:
        raise InputError("--fact-column requires --knowledge. For the columns of a question file, use --column.")
    if source is None or (columns is None and encoding is None):
        return source
    from sensegraft.knowledge.store import Knowledge

    return Knowledge.load(source, columns=columns, encoding=encoding)


def get_single_knowledge_source(sources: list[str] | None) -> str | None:
    """Reject distinct values of `--knowledge`. It is a list option, because Typer keeps only a scalar's last value."""
    if sources and len(set(sources)) > 1:
        raise InputError(
            "--knowledge takes one source. Merge the sources, and pass the directory: "
            f"sensegraft knowledge build {' '.join(sources)} --out DIR"
        )
    return sources[0] if sources else None


def parse_fact_columns(values: list[str] | None) -> dict[str, str] | None:
    return parse_key_value_pairs(values, "--fact-column takes ROLE=NAME, as in subject=Drug") or None


def parse_key_value_pairs(values: list[str] | None, usage: str) -> dict[str, str]:
    """Parse `KEY=VALUE` strings. `usage` is the error message for a string without `=`."""
    if any("=" not in pair for pair in values or ()):
        raise InputError(f"{usage}.")
    return {key.strip(): value for key, _, value in (pair.partition("=") for pair in values or ())}


def split_comma_values(values: list[str] | None) -> list[str] | None:
    """Flatten the values of a repeated option, each of which may be a comma-separated list."""
    return [item.strip() for value in values for item in value.split(",")] if values else None
