"""A study's plots, as PNG images."""

import io
import re
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from sensegraft.metrics import Difference
from sensegraft.stored_names import STUDY_DIFFERENCE_PLOT_FILENAME, STUDY_FRACTION_PLOT_FILENAME
from sensegraft.study.config import Group
from sensegraft.study.results import VariantSummary

COLOR = "#1f62c4"


def render_plots(groups: Sequence[tuple[Group, Sequence[VariantSummary]]]) -> dict[str, bytes]:
    """Return the plots that have any data, by filename."""
    differences: dict[str, Difference] = {}
    curves: dict[str, dict[float, float]] = {}
    for group, summaries in groups:
        for summary in (summary for summary in summaries if summary.seed_count):
            label, dev = ": ".join(filter(None, (group.name, summary.variant.name))), summary.scores["dev"]
            if dev.difference:
                differences[label] = dev.difference
            curve = curves.setdefault(re.sub(r", train_fraction [\d.]+", "", label), {})
            curve[summary.variant.inputs.train_fraction] = dev.mean
    figures = {}
    if differences:
        figures[STUDY_DIFFERENCE_PLOT_FILENAME] = _plot_differences(differences)
    if any(len(curve) > 1 for curve in curves.values()):
        figures[STUDY_FRACTION_PLOT_FILENAME] = _plot_learning_curves(curves)
    return {filename: _encode_png(figure) for filename, figure in figures.items()}


def _plot_differences(differences: Mapping[str, Difference]) -> Figure:
    figure = Figure(figsize=(9, 1.2 + 0.3 * len(differences)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(0, color="gray", linewidth=1)
    for index, difference in enumerate(differences.values()):
        axes.plot([100 * difference.low, 100 * difference.high], [index, index], color=COLOR)
        axes.plot(100 * difference.mean, index, "o", color=COLOR)
    axes.set_yticks(range(len(differences)), list(differences), parse_math=False)
    axes.set_xlabel("Dev accuracy minus the baseline's, in points, with its 95% interval")
    axes.set_ylim(len(differences) - 0.5, -0.5)
    return figure


def _plot_learning_curves(curves: Mapping[str, Mapping[float, float]]) -> Figure:
    figure = Figure(figsize=(9, 5), layout="constrained")
    axes = figure.subplots()
    for label, accuracies in curves.items():
        fractions = sorted(accuracies)
        axes.plot(
            [100 * fraction for fraction in fractions],
            [100 * accuracies[fraction] for fraction in fractions],
            "o-",
            label=label.replace("$", r"\$"),
        )
    axes.set(xlabel="Fraction of the training passages, %", ylabel="Dev accuracy, %")
    figure.legend(loc="outside right upper", fontsize="small")
    return figure


def _encode_png(figure: Figure) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=120)
    return stream.getvalue()
