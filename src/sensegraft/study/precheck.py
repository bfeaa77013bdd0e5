"""Validating runs before any starts, and counting their floating-point operations."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sensegraft.data.question import Question, group_by_passage
from sensegraft.errors import add_error_context
from sensegraft.knowledge.store import Knowledge
from sensegraft.preprocessing.processor import QuestionProcessor
from sensegraft.study.config import Run, Variant
from sensegraft.study.data_cache import StudyDataCache
from sensegraft.study.untrained import open_untrained_reader
from sensegraft.training.job import create_job

MAX_SAMPLE_QUESTION_COUNT = 200
TRAINING_PASS_COST = 3  # in forward passes


def check_runs(runs: Sequence[Run], data: StudyDataCache) -> float:
    """Raise any `InputError` that a run would raise before its weights load. Return the runs' total operations."""
    operation_counts: dict[Variant, float] = {}
    for run in runs:
        if run.variant not in operation_counts:
            with add_error_context(run.variant.source_location):
                check_run = _check_trained_run if run.variant.inputs.is_trained else _check_untrained_run
                operation_counts[run.variant] = check_run(run, data)
    return sum(operation_counts[run.variant] for run in runs)


def _check_untrained_run(run: Run, data: StudyDataCache) -> float:
    processor, encoder_config = open_untrained_reader(run, data)
    questions = [question for split in data.get_run_questions(run).predicted.values() for question in split]
    processor.check_questions(questions)
    return (
        0
        if encoder_config is None
        else len(questions) * _count_forward_operations(questions, processor, encoder_config)
    )


def _check_trained_run(run: Run, data: StudyDataCache) -> float:
    inputs, questions = run.variant.inputs, data.get_run_questions(run)
    knowledge = _add_placeholder_vectors(data.load_graph(inputs.knowledge)) if inputs.knowledge else None
    job = create_job(questions.train, questions.validation, knowledge, run.settings)
    # Another seed samples other training questions.
    job.processor.check_questions([*data.get_training_pool(inputs), *questions.predicted["test"]])
    assert job.settings.epochs is not None
    # Validation runs before training, after each epoch, and once more without knowledge.
    validation_count = (job.settings.epochs + 1 + (knowledge is not None)) * len(job.dev)
    training_count = TRAINING_PASS_COST * job.settings.epochs * len(job.questions)
    pass_count = training_count + validation_count + sum(map(len, questions.predicted.values()))
    return pass_count * _count_forward_operations(job.questions, job.processor, job.checkpoint.config)


def _add_placeholder_vectors(knowledge: Knowledge) -> Knowledge:
    """Return `knowledge` with any vectors. No check depends on their values, and computing them can take minutes."""
    if knowledge.vectors is not None:
        return knowledge
    return replace(knowledge, vectors=np.ones((knowledge.graph.node_count, 1), np.float16), vector_source="placeholder")


def _count_forward_operations(questions: Sequence[Question], processor: QuestionProcessor, config: Any) -> float:
    """Return the mean operations of a forward pass over one question, from a sample of whole passages."""
    groups = group_by_passage(questions)[:: math.ceil(len(questions) / MAX_SAMPLE_QUESTION_COUNT)]
    sample = [questions[index] for group in groups for index in group]
    token_count = sum(map(len, processor.encode_questions(sample).sequences)) / len(sample)
    return token_count * 24 * config.num_hidden_layers * config.hidden_size**2
