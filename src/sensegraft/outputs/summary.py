"""Text summaries of an answer, an evaluation and a training run."""

from collections.abc import Mapping
from typing import Any

from sensegraft.metrics import Difference
from sensegraft.outputs.answer import Answer

MAX_DISPLAYED_PATHS = 4  # Per option, in the terminal and in HTML.


def format_percentage_points(change: float) -> str:
    return f"{100 * change:+z.1f} points"


def describe_knowledge_effect(answer: Answer) -> str | None:
    """Describe the effect of removing all facts, or return None if it was not measured.

    Facts can be redundant, so per-fact effects of zero do not imply that the total effect is zero.
    """
    baseline = answer.without_knowledge
    if baseline is None:
        return None
    if baseline == answer.probabilities:
        return "No fact mattered: without any, the probabilities are the same."
    baseline_index = baseline.index(max(baseline))
    if baseline_index != answer.index:
        return f"The facts changed the answer. Without them it is: {answer.question.options[baseline_index]}"
    change = format_percentage_points(answer.confidence - baseline[answer.index])
    return f"The answer is the same without the facts. Together they give it {change}."


def format_accuracy(result: Mapping[str, Any]) -> str:
    low, high = result["interval"]
    return f"{result['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%}, {result['questions']:,} questions)"


def format_training_summary(training: dict[str, Any]) -> list[str]:
    dev_accuracy = format_accuracy(training["dev"])
    start = training.get("dev_before_training")
    lines = [f"Dev accuracy before training: {format_accuracy(start)}"] if start else []
    if "knowledge_gain" not in training:
        return [*lines, f"Dev accuracy: {dev_accuracy}"]
    gain = Difference(**training["knowledge_gain"])
    conclusion = "it helped" if gain.low > 0 else "it did harm" if gain.high < 0 else "too close to call"
    return [
        *lines,
        f"Dev accuracy with knowledge:    {dev_accuracy}",
        f"Dev accuracy with it turned off: {format_accuracy(training['dev_without_knowledge'])}",
        f"Difference: {gain}: {conclusion}",
    ]


def get_no_gain_warning(training: dict[str, Any]) -> str | None:
    """Return a warning if the starting reader was kept."""
    if training["best_epoch"] > 0:
        return None
    before, after = training["dev_before_training"], training["dev_after_training"]
    return (
        f"The starting weights are kept, because training did not clearly beat them: on {before['questions']:,} dev "
        f"questions, they score {before['accuracy']:.1%} and the best epoch {after['accuracy']:.1%}. To detect a "
        "smaller gain, pass more questions as --dev, or cross-validate with `folds` in a study."
    )


def get_chance_warning(training: dict[str, Any]) -> str | None:
    """Return a warning unless the confidence interval of dev accuracy is above chance."""
    if training["dev"]["interval"][0] > training["chance"]:
        return None
    return (
        f"Dev accuracy ({training['dev']['accuracy']:.1%} of {training['dev']['questions']:,} questions) cannot be "
        f"told from chance ({training['chance']:.1%}). Check the answer keys, add questions, or try another "
        "--learning-rate."
    )
