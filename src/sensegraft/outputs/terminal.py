"""Formatting of answers, evaluations and facts as lines for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sensegraft.knowledge.graph import FactRow
from sensegraft.outputs.answer import Answer, Evidence, Fact
from sensegraft.outputs.summary import (
    MAX_DISPLAYED_PATHS,
    describe_knowledge_effect,
    format_accuracy,
    format_percentage_points,
)

MAX_DISPLAYED_NEIGHBORS = 15


def format_answer(answer: Answer, *, has_knowledge: bool) -> Iterator[str]:
    yield f"Answer: {answer.text}"
    yield ""
    for index, option in enumerate(answer.question.options):
        baseline = f"  ({answer.without_knowledge[index]:.1%} without knowledge)" if answer.without_knowledge else ""
        yield f"{'*' if index == answer.index else ' '} {answer.probabilities[index]:6.1%}  {option}{baseline}"
        paths = answer.evidence_for(index)
        yield from (f"{'':12}{_format_evidence(path)}" for path in paths[:MAX_DISPLAYED_PATHS])
        if len(paths) > MAX_DISPLAYED_PATHS:
            yield f"{'':12}and {len(paths) - MAX_DISPLAYED_PATHS} more"
    if effect_summary := describe_knowledge_effect(answer):
        yield f"\n{effect_summary}"
    elif has_knowledge and not answer.evidence:
        yield "\nNo fact links an option to the passage or question."


def format_evaluation(evaluation: Mapping[str, Any]) -> Iterator[str]:
    yield f"Accuracy: {format_accuracy(evaluation)}"
    yield f"Calibration error: {evaluation['calibration_error']:.1%}"
    width = max(map(len, evaluation["groups"]), default=0)
    yield from (f"  {name:{width}}  {format_accuracy(group)}" for name, group in evaluation["groups"].items())


def format_neighbors(name: str, facts: Sequence[FactRow]) -> Iterator[str]:
    groups: dict[tuple[bool, str], list[str]] = {}
    for subject, relation, object_, _ in facts:
        groups.setdefault((subject != name, relation), []).append(object_ if subject == name else subject)
    for (is_object, relation), neighbors in sorted(groups.items()):
        omitted_count = len(neighbors) - MAX_DISPLAYED_NEIGHBORS
        suffix = f" and {omitted_count:,} more" if omitted_count > 0 else ""
        neighbor_list = ", ".join(neighbors[:MAX_DISPLAYED_NEIGHBORS]) + suffix
        yield f"{name} ←{relation}— {neighbor_list}" if is_object else f"{name} —{relation}→ {neighbor_list}"


def format_path(path: Sequence[FactRow]) -> str:
    return ", ".join(str(Fact(*triple)) for triple in path)


def _format_evidence(path: Evidence) -> str:
    return ", ".join(
        str(fact) if fact.effect is None else f"{fact} ({format_percentage_points(fact.effect)})" for fact in path.facts
    )
