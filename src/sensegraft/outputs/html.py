"""HTML rendering for `ask --html`, the server and notebooks. Jinja escapes all user text."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from sensegraft.knowledge.normalization import is_stop_word, normalize_word
from sensegraft.outputs.answer import Answer, AttentionMap, Span
from sensegraft.outputs.summary import MAX_DISPLAYED_PATHS, describe_knowledge_effect, format_percentage_points

MAX_HEAT_MAP_ROWS, MAX_HEAT_MAP_COLUMNS = 24, 22
COLOR_COUNT = 5  # The classes .c0 to .c4 in answer.css.

Highlight = tuple[Span, int]  # A span, and the index of the option whose path contains it.


@dataclass(frozen=True)
class HeatMap:
    rows: list[str]
    columns: list[str]
    panels: dict[str, list[list[float]]]  # Weights with shape [len(rows), len(columns)], by caption.
    max_weight: float


def render_template(template: str, **context: Any) -> str:
    return _get_environment().get_template(template).render(**context)


def render_answer(answer: Answer, attention: AttentionMap | None = None, *, template: str = "answer.html") -> str:
    """Render an answer with its evidence.

    Args:
        answer: The answer to render.
        attention: If given, it is rendered as a heat map.
        template: `answer.html` for a fragment, `notebook.html` for a fragment with CSS, `report.html` for a document.
    """
    question = answer.question
    option_indices = range(len(question.options))
    # The predicted option is first, so that its color has priority for a word in the paths of several options.
    paths = [
        path
        for index in sorted(option_indices, key=lambda index: index != answer.index)
        for path in answer.evidence_for(index)[:MAX_DISPLAYED_PATHS]
    ]
    segments = {
        part: list(_split_segments(text, [(path.span, path.option) for path in paths if path.part == part]))
        for part, text in (("passage", question.passage), ("question", question.question))
    }
    option_segments = [
        list(_split_segments(option, [(path.option_span, index) for path in paths if path.option == index]))
        for index, option in enumerate(question.options)
    ]
    return render_template(
        template,
        answer=answer,
        passage_segments=segments["passage"],
        question_segments=segments["question"],
        option_segments=option_segments,
        effect_summary=describe_knowledge_effect(answer),
        heat_map=_build_heat_map(attention) if attention and attention.rows and attention.columns else None,
        max_displayed_paths=MAX_DISPLAYED_PATHS,
        color_count=COLOR_COUNT,
    )


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("sensegraft.outputs"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percentage_points": format_percentage_points, "percent": "{:.1%}".format}
    return environment


def _split_segments(text: str, highlights: list[Highlight]) -> Iterator[tuple[str, int | None]]:
    """Split `text` at span boundaries. Yield each segment with the option of its first highlight, or None."""
    boundaries = sorted({0, len(text), *(offset for span, _ in highlights for offset in span)})
    for start, end in pairwise(boundaries):
        options = (option for (span_start, span_end), option in highlights if span_start <= start < span_end)
        yield text[start:end], next(options, None)


def _build_heat_map(attention: AttentionMap) -> HeatMap:
    """Select the content words with the highest weights, in text order. All panels share the words and the scale."""
    panels = {"Attention": attention.weights}
    if attention.without_knowledge is not None:
        panels = {"With knowledge": attention.weights, "Without knowledge": attention.without_knowledge}
    row_indices = _find_content_word_indices(attention.rows)[-MAX_HEAT_MAP_ROWS:]
    column_indices = _find_content_word_indices(attention.columns)
    weights = np.array(list(panels.values()))[:, row_indices][:, :, column_indices]
    top_columns = np.sort(np.argsort(-weights.max(axis=(0, 1)))[:MAX_HEAT_MAP_COLUMNS])
    return HeatMap(
        rows=[attention.rows[index] for index in row_indices],
        columns=[attention.columns[column_indices[column]] for column in top_columns],
        panels=dict(zip(panels, weights[:, :, top_columns].tolist(), strict=True)),
        max_weight=max(float(weights.max()), 1e-9),
    )


def _find_content_word_indices(words: list[str]) -> list[int]:
    """Return the indices of the words other than stop words and single characters, or all indices if there are none."""
    indices = [index for index, word in enumerate(words) if len(word) > 1 and not is_stop_word(normalize_word(word))]
    return indices or list(range(len(words)))
