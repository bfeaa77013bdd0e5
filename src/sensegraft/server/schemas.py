"""Request and response bodies, their limits, and the messages for invalid ones."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Discriminator, Field, StrictInt, Tag

from sensegraft.data.question import Question
from sensegraft.errors import add_error_context
from sensegraft.outputs.answer import Evidence

MAX_BODY_BYTES = 2_000_000
MAX_QUESTION_COUNT = 1000
MAX_EXPLAIN_CHARACTERS = 10_000  # /explain repeats inference once per fact.
MAX_FACT_COUNT = 100
MAX_REPORTED_ERROR_COUNT = 3

# Pydantic inserts the tag of a union member into the location of an error.
_OBJECT_TAG, _ARRAY_TAG = "<object>", "<array>"

FactText = Annotated[str, Field(max_length=200)]


class QuestionIn(BaseModel):
    # Ignoring unknown fields would silently drop a passage under a misspelled name.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    id: StrictInt | str | None = None
    passage: str | None = None
    question: str
    options: list[str] = Field(fail_fast=True)
    answer: Any = Field(None, description="Ignored.")

    def to_question(self) -> Question:
        return Question(id=self.id, passage=self.passage, question=self.question, options=self.options)


class ExplainIn(QuestionIn):
    knowledge: bool = True
    facts: list[tuple[FactText, FactText, FactText]] = Field(
        [], max_length=MAX_FACT_COUNT, description="For this request only."
    )


class AnswerOut(BaseModel):
    id: int | str | None
    answer: str
    index: int
    probabilities: list[float]
    evidence: list[Evidence]


AnswerIn = Annotated[
    Annotated[QuestionIn, Tag(_OBJECT_TAG)]
    | Annotated[list[QuestionIn], Field(max_length=MAX_QUESTION_COUNT), Tag(_ARRAY_TAG)],
    Discriminator(lambda body: _ARRAY_TAG if isinstance(body, list) else _OBJECT_TAG),
]


def convert_to_questions(items: Sequence[QuestionIn]) -> list[Question]:
    questions = []
    for number, item in enumerate(items, 1):
        with add_error_context(f"question {number}"):
            questions.append(item.to_question())
    return questions


def describe_validation_errors(errors: Sequence[Mapping[str, Any]]) -> tuple[int, str]:
    """Return the HTTP status and the `detail` string for the errors of a RequestValidationError."""
    if errors[0]["type"] == "too_long" and errors[0]["loc"][-1] == _ARRAY_TAG:
        return 413, f"The limit is {MAX_QUESTION_COUNT:,} questions per request. Split the request."
    return 422, "; ".join(map(_format_validation_error, errors[:MAX_REPORTED_ERROR_COUNT]))


def _format_validation_error(error: Mapping[str, Any]) -> str:
    path = [key for key in error["loc"][1:] if key not in (_OBJECT_TAG, _ARRAY_TAG)]  # loc[0] is "body".
    question_label = f"question {path.pop(0) + 1}" if path and isinstance(path[0], int) else ""
    if error["type"] == "extra_forbidden":
        message = "there is no such field"
    elif not path:
        message = "expected a JSON object with the fields question and options"
    else:
        message = error["msg"]
    return ": ".join(filter(None, [question_label, ".".join(str(key)[:40] for key in path), message]))
