"""The column conventions of published data sets and quiz templates, as a table."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from sensegraft.data.headings import get_heading_key
from sensegraft.data.question_types import FREE_TEXT, MULTI_SELECT
from sensegraft.enums import KeyStyle


@dataclass(frozen=True)
class Schema:
    """The conventions of one source. Headings are space-separated, in the form that `get_heading_key` returns.

    Attributes:
        signature: The headings that identify the source. A file may have others too.
        columns: The column for each role that the general headings do not determine.
        key_style: How answer keys are written, or None to detect it.
        metadata: Headings of columns that are never a passage, an option or a key.
        distractor_separator: The separator between distractors in one cell, or None to detect it.
        has_html_entities: Whether text is HTML-escaped.
        is_template: Whether rows without a question may have default values in the other columns.
        instruction_pattern: Matches the question cell of a template's row of instructions.
        unsupported_types: Maps a normalized value of the column `Question Type` to the name of that type.
    """

    signature: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    key_style: KeyStyle | None = None
    metadata: str = ""
    distractor_separator: str | None = None
    has_html_entities: bool = False
    is_template: bool = False
    instruction_pattern: re.Pattern[str] | None = None
    unsupported_types: Mapping[str, str] = field(default_factory=dict)


SCHEMAS = {
    "DREAM": Schema("dialogue question choice answer", key_style=KeyStyle.TEXT),
    "RACE": Schema("exampleid article question options answer", key_style=KeyStyle.LETTER),
    "CosmosQA": Schema("id context question answer0 answer1 answer2 answer3 label", key_style=KeyStyle.FROM_0),
    "SocialIQA": Schema("context question answera answerb answerc label", key_style=KeyStyle.FROM_1),
    "AGIEval": Schema("passage question options label other", metadata="other"),
    "MMLU-Pro": Schema("question options answer answerindex cotcontent", {}, KeyStyle.LETTER, "cotcontent"),
    # `cop` counts from 1 in the original files and from 0 on the Hugging Face hub.
    "MedMCQA": Schema("question opa opb opc opd cop", {"answer": "cop"}, metadata="exp"),
    "MedMCQA test split": Schema("question opa opb opc opd choicetype", metadata="exp"),
    "SciQ": Schema("question distractor1 correctanswer support", {"passage": "support"}),
    "TruthfulQA": Schema(
        "question bestanswer correctanswers incorrectanswers",
        {"answer": "bestanswer"},
        metadata="correctanswers bestincorrectanswer source",
        distractor_separator=";",
    ),
    "Open Trivia DB": Schema(
        "type difficulty category question correctanswer incorrectanswers", has_html_entities=True
    ),
    "Kahoot": Schema("correctanswerschooseatleastone", key_style=KeyStyle.FROM_1, is_template=True),
    "Blooket": Schema("correctanswersonlyincludeanswer", key_style=KeyStyle.FROM_1, is_template=True),
    "Quizizz": Schema(
        "questiontext questiontype option1 correctanswer timeinseconds",
        key_style=KeyStyle.FROM_1,
        is_template=True,
        instruction_pattern=re.compile(r"\(required\)\s*$"),
        unsupported_types={
            "checkbox": MULTI_SELECT,
            "draw": "drawing",
            "fillintheblank": FREE_TEXT,
            "openended": FREE_TEXT,
            "poll": "poll",
        },
    ),
}
_DEFAULT_SCHEMA = Schema()


def find_schema(names: Iterable[str]) -> Schema:
    """Return the first schema whose signature is among the column `names`, or one with no conventions."""
    keys = set(map(get_heading_key, names))
    return next((schema for schema in SCHEMAS.values() if keys.issuperset(schema.signature.split())), _DEFAULT_SCHEMA)
