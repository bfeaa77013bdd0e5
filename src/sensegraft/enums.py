"""Enumerations and defaults. They are apart from `config.py`, so that the command line's help imports no pydantic."""

from enum import StrEnum

DEFAULT_ENCODER = "cross-encoder/nli-MiniLM2-L6-H768"
DEFAULT_FUSION = "links"  # when knowledge is given
DEFAULT_HEAD = "linear"


class Layout(StrEnum):
    PAIR = "pair"
    JOINT = "joint"
    SHARED = "shared"


DEFAULT_LAYOUT = Layout.JOINT


class TokenRole(StrEnum):
    """A set of tokens, for one option, whose last hidden states a head can require."""

    CLASSIFIER = "classifier"  # what the encoder's own classifier reads: [CLS], or all tokens under mean pooling
    OPTION_SUMMARY = "option_summary"  # [CLS] in `pair`; the option and its [SEP] in the other layouts
    PASSAGE = "passage"
    QUESTION = "question"
    OPTION = "option"


class LongPassages(StrEnum):
    WINDOWS = "windows"
    TRUNCATE = "truncate"


class Precision(StrEnum):
    FP32 = "fp32"
    BF16 = "bf16"
    INT8 = "int8"


class KeyStyle(StrEnum):
    TEXT = "text"
    LETTER = "letter"
    FROM_0 = "from-0"
    FROM_1 = "from-1"
