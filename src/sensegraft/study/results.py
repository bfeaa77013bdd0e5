"""Aggregating each variant's results over seeds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sensegraft.data.question import group_by_passage
from sensegraft.inference.evaluation import compute_correctness, group_by_column
from sensegraft.metrics import Difference, compute_paired_difference
from sensegraft.study.config import Group, Run, Variant, list_variant_runs
from sensegraft.study.data_cache import StudyDataCache
from sensegraft.study.result_file import RunResult
from sensegraft.study.result_store import ResultStore

SPLITS = ("dev", "test")


@dataclass(frozen=True)
class Scores:
    """One variant's scores on one labeled split."""

    is_correct: np.ndarray  # (seeds, questions)
    difference: Difference | None  # from the baseline

    @property
    def seed_accuracies(self) -> np.ndarray:
        return self.is_correct.mean(axis=1)

    @property
    def mean(self) -> float:
        return float(self.is_correct.mean())

    @property
    def standard_deviation(self) -> float:
        return float(self.seed_accuracies.std(ddof=1)) if len(self.is_correct) > 1 else math.nan


@dataclass(frozen=True)
class SeedResult:
    """The runs of one variant with one seed, all finished: one per fold, or a single one."""

    seed: int | None  # None for an untrained variant
    results: dict[Run, RunResult]

    @property
    def keys(self) -> str:
        return " ".join(result.key for result in self.results.values())

    @property
    def training_seconds(self) -> float:
        return sum(result.training["seconds"] for result in self.results.values())


@dataclass
class VariantSummary:
    variant: Variant
    reference_score: float
    seed_results: list[SeedResult]
    scores: dict[str, Scores] = field(default_factory=dict)  # by split name
    type_accuracies: dict[str, float] = field(default_factory=dict)  # on dev, by question type
    best_run_keys: str = ""  # of the seed with the highest dev accuracy
    best_run_test_accuracy: float = math.nan
    added_parameter_count: int = 0
    training_seconds: float = math.nan  # the mean over seeds

    @property
    def seed_count(self) -> int:
        return len(self.seed_results)

    @property
    def results(self) -> list[RunResult]:
        return [result for seed_result in self.seed_results for result in seed_result.results.values()]


def summarize_group(
    group: Group, seeds: Sequence[int], data: StudyDataCache, store: ResultStore
) -> list[VariantSummary]:
    summaries: list[VariantSummary] = []
    reference_scores = group.reference_scores.paper or [math.nan] * len(group.variants)
    for variant, reference_score in zip(group.variants, reference_scores, strict=True):
        summary = VariantSummary(variant, reference_score, _find_seed_results(variant, seeds, store))
        if summary.seed_results:
            summary.scores = _compute_scores(summary, summaries[0].scores if summaries else {}, data)
            _add_statistics(summary, data)
        summaries.append(summary)
    return summaries


def _find_seed_results(variant: Variant, seeds: Sequence[int], store: ResultStore) -> list[SeedResult]:
    seed_results = []
    for seed in seeds if variant.inputs.is_trained else seeds[:1]:
        runs = list_variant_runs(variant, seed)
        results = {run: result for run in runs if (result := store.find_result(run)) is not None}
        if len(results) == len(runs):
            seed_results.append(SeedResult(seed if variant.inputs.is_trained else None, results))
    return seed_results


def _compute_scores(summary: VariantSummary, baseline: dict[str, Scores], data: StudyDataCache) -> dict[str, Scores]:
    scores = {}
    for split in SPLITS:
        questions = data.get_split(summary.variant.inputs, split)
        if not questions or any(question.answer is None for question in questions):
            continue
        is_correct = np.array(
            [compute_correctness(questions, _get_chosen_indices(seed, split, data)) for seed in summary.seed_results]
        )
        difference = None
        if split in baseline:
            difference = compute_paired_difference(
                is_correct.mean(axis=0), baseline[split].is_correct.mean(axis=0), group_by_passage(questions)
            )
        scores[split] = Scores(is_correct, difference)
    return scores


def _get_chosen_indices(seed_result: SeedResult, split: str, data: StudyDataCache) -> np.ndarray:
    """Return the chosen option of each question of `split`, in the questions' order."""
    chosen_indices = np.concatenate(
        [result.predictions[split].chosen_indices for result in seed_result.results.values()]
    )
    run = next(iter(seed_result.results))
    if run.fold_index is None:
        return chosen_indices
    question_indices = data.get_fold_indices(run.variant.inputs, run.seed).argsort(kind="stable")
    return chosen_indices[question_indices.argsort()]


def _add_statistics(summary: VariantSummary, data: StudyDataCache) -> None:
    dev = summary.scores["dev"]
    types = group_by_column(data.get_split(summary.variant.inputs, "dev"), None)
    summary.type_accuracies = {name: float(dev.is_correct[:, indices].mean()) for name, indices in types.items()}
    best_index = int(dev.seed_accuracies.argmax())
    summary.best_run_keys = summary.seed_results[best_index].keys
    if "test" in summary.scores:
        summary.best_run_test_accuracy = float(summary.scores["test"].seed_accuracies[best_index])
    if not summary.variant.inputs.is_trained:
        return
    summary.added_parameter_count = summary.results[0].training["added_parameters"]
    summary.training_seconds = float(np.mean([seed_result.training_seconds for seed_result in summary.seed_results]))
