"""The model at step 0: a pretrained encoder, with the fusion and head of the initial reader where they fit."""

import logging

import numpy as np
import torch
from torch import Tensor
from transformers import set_seed

from sensegraft.knowledge.store import Knowledge
from sensegraft.modeling.model import MultipleChoiceModel
from sensegraft.modeling.weights import get_added_parameters, get_stored_name, read_weights
from sensegraft.serialization.reader_directory import SavedReader
from sensegraft.stored_names import ADDED_WEIGHTS_FILENAME
from sensegraft.training.job import TrainingJob

logger = logging.getLogger(__name__)


def initialize_model(job: TrainingJob) -> MultipleChoiceModel:
    set_seed(job.settings.seed)
    model = MultipleChoiceModel(job.checkpoint.load_model(), job.processor.config)
    if job.initial_reader is not None:
        _copy_added_weights(model, job, job.initial_reader)
    return model


@torch.no_grad()
def _copy_added_weights(model: MultipleChoiceModel, job: TrainingJob, initial_reader: SavedReader) -> None:
    config, previous_config = job.processor.config, initial_reader.config
    weights = read_weights(initial_reader.directory / ADDED_WEIGHTS_FILENAME)
    converted: dict[str, Tensor | None] = {}
    if config.head == previous_config.head:
        stored_names = (get_stored_name(model, "head", name) for name, _ in model.head.named_parameters())
        converted |= {name: weights.get(name) for name in stored_names}
    if config.fusion == previous_config.fusion and _has_same_vectors(job.processor.knowledge, initial_reader):
        for name, _ in model.fusion.named_parameters():
            if (stored_name := get_stored_name(model, "fusion", name)) in weights:
                converted[stored_name] = model.fusion.convert_weight(name, weights[stored_name], previous_config)

    unused_names = set(weights)
    for name, parameter in get_added_parameters(model).items():
        if (weight := converted.get(name)) is not None and weight.shape == parameter.shape:
            parameter.copy_(weight)
            unused_names.remove(name)
    if unused_names:
        logger.warning(
            f"These weights of {config.encoder} are not carried over: {', '.join(sorted(unused_names))}. It has the "
            f"{previous_config.fusion} fusion with {previous_config.fusion_settings} and the {previous_config.head} "
            "head. To keep them, use the same fusion, head, settings and concept vectors."
        )


def _has_same_vectors(knowledge: Knowledge | None, initial_reader: SavedReader) -> bool:
    """Return whether the two graphs have concepts with vectors in common, and those vectors are equal."""
    previous = initial_reader.load_knowledge() if initial_reader.config.vector_size else None
    if knowledge is None or knowledge.vectors is None or previous is None:
        return True  # the shapes of the weights decide
    previous_vectors = knowledge.copy_vectors_from(previous).vectors
    assert previous_vectors is not None
    is_shared = previous_vectors.any(axis=1)
    return bool(is_shared.any()) and np.array_equal(previous_vectors[is_shared], knowledge.vectors[is_shared])
