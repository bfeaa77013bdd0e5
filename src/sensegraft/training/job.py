"""`TrainingJob`: a run's validated inputs, with every default resolved, before any weights load."""

import hashlib
import json
import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sensegraft.config import ReaderConfig, ReaderSettings, TrainingSettings, describe_settings, parse_settings
from sensegraft.data.question import Question, require_answers
from sensegraft.enums import Layout
from sensegraft.errors import InputError
from sensegraft.inference.knowledge_binding import copy_vectors, select_relations, warn_of_missing_vectors
from sensegraft.knowledge.normalization import get_relation_key
from sensegraft.knowledge.store import Knowledge
from sensegraft.preprocessing.processor import QuestionProcessor
from sensegraft.registry import load_head
from sensegraft.serialization.reader_directory import SavedReader
from sensegraft.stored_names import ENCODER_DIRECTORY
from sensegraft.training.splits import split_train_dev

if TYPE_CHECKING:
    from sensegraft.modeling.pretrained import Checkpoint

# Tuned on an encoder of REFERENCE_SIZE (layers * hidden size²). The rate scales with the inverse square root of that.
REFERENCE_LEARNING_RATE, REFERENCE_SIZE, MAX_LEARNING_RATE = 4e-5, 6 * 768**2, 1e-3
LORA_LEARNING_RATE = 4e-4
MIN_EPOCHS, MAX_EPOCHS, TARGET_STEP_COUNT = 2, 30, 250
MAX_LEARNED_RELATIONS = 256  # a graph extracted from free text may have a relation for nearly every fact
MIN_VECTOR_COVERAGE = 0.5  # of a new graph's concepts, for the initial reader's vectors to be kept

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingJob:
    questions: Sequence[Question]
    dev: Sequence[Question]
    processor: QuestionProcessor
    settings: TrainingSettings
    checkpoint: "Checkpoint"  # the encoder's initial weights
    initial_reader: SavedReader | None

    @property
    def has_trained_start(self) -> bool:
        """Whether the model can answer before training."""
        return self.initial_reader is not None or self.checkpoint.is_nli

    def get_identity(self) -> dict[str, Any]:
        """Return everything that a resumed run must share with the run that it continues."""
        config, knowledge = self.processor.config, self.processor.knowledge
        reader_settings, training_settings = describe_settings(config, self.settings)
        weight_paths = sorted(Path(self.checkpoint.name).glob("*.safetensors"))
        return {
            "questions": compute_fingerprint(self.questions),
            "dev": compute_fingerprint(self.dev),
            "knowledge": None if knowledge is None else knowledge.fingerprint,
            "weights": [[path.stat().st_size, path.stat().st_mtime_ns] for path in weight_paths],
            **reader_settings,
            **training_settings,
            "vector_size": config.vector_size,
            "relations": list(config.relations),
            "temperature": config.temperature,
            "blends_options": config.layout == Layout.JOINT,
        }


def compute_fingerprint(questions: Sequence[Question]) -> str:
    digest = hashlib.sha256()
    for question in questions:
        digest.update(json.dumps([question.passage, question.question, question.options, question.answer]).encode())
    return digest.hexdigest()[:24]


def create_job(
    questions: Sequence[Question],
    dev: Sequence[Question] | None,
    knowledge: Knowledge | None,
    values: Mapping[str, Any],
) -> TrainingJob:
    """Validate the arguments of `train`. `values` are its setting keywords."""
    reader_settings, settings = parse_settings(values, has_knowledge=knowledge is not None)
    require_answers(questions, "train")
    if dev is None:
        questions, dev = split_train_dev(questions, settings.seed)
        logger.info("Holding out %s of the questions as dev data", f"{len(dev):,}")
    require_answers(dev, "train")
    if knowledge is not None:
        check_relation_names(reader_settings, knowledge)
        knowledge = select_relations(knowledge, reader_settings)

    initial_reader, checkpoint = open_encoder(reader_settings.encoder)
    if initial_reader is None:
        tokenizer, metadata = checkpoint.load_tokenizer()
    else:
        tokenizer, metadata = initial_reader.load_tokenizer(), initial_reader.metadata
    reader_settings.get_fusion_settings().check_layer_count(checkpoint.config.num_hidden_layers)

    spec, derived = reader_settings.fusion_spec, dict[str, Any](token_roles=load_head(reader_settings.head).token_roles)
    if knowledge is not None:
        knowledge = _add_vectors(knowledge, initial_reader) if spec.uses_vectors else knowledge.without_vectors()
        derived["vector_size"] = 0 if knowledge.vectors is None else knowledge.vectors.shape[1]
        derived["relations"] = _list_most_frequent_relations(knowledge) if spec.learns_relations else ()
    processor = QuestionProcessor(ReaderConfig(**dict(reader_settings), **derived), metadata, tokenizer, knowledge)
    processor.check_questions([*questions, *dev])
    settings = resolve_defaults(settings, len(questions), checkpoint.config)
    return TrainingJob(questions, dev, processor, settings, checkpoint, initial_reader)


def open_encoder(name: str) -> "tuple[SavedReader | None, Checkpoint]":
    """Return the saved reader `name`, if it is one, and the checkpoint of its encoder."""
    reader = SavedReader.find(name)
    if reader is not None and reader.is_exported:
        raise InputError(f"{name} is an export, which cannot be trained. Pass the reader that it came from.")
    from sensegraft.modeling.pretrained import Checkpoint

    return reader, Checkpoint.open(name if reader is None else str(reader.directory / ENCODER_DIRECTORY))


def check_relation_names(settings: ReaderSettings, knowledge: Knowledge) -> None:
    relation_keys = set(map(get_relation_key, knowledge.relations))
    for name in (*settings.keep_relations, *settings.drop_relations):
        if get_relation_key(name) not in relation_keys:
            raise InputError(f"The knowledge has no relation {name!r}. It has: {', '.join(knowledge.relations[:60])}.")


def resolve_defaults(settings: TrainingSettings, question_count: int, encoder_config: Any) -> TrainingSettings:
    epochs = math.ceil(TARGET_STEP_COUNT / math.ceil(question_count / settings.batch_size))
    encoder_size = encoder_config.num_hidden_layers * encoder_config.hidden_size**2
    learning_rate = min(REFERENCE_LEARNING_RATE * math.sqrt(REFERENCE_SIZE / encoder_size), MAX_LEARNING_RATE)
    if settings.lora_rank:
        learning_rate = LORA_LEARNING_RATE
    defaults = {"epochs": min(max(epochs, MIN_EPOCHS), MAX_EPOCHS), "learning_rate": float(f"{learning_rate:.2g}")}
    return settings.model_copy(update=defaults | settings.model_dump(exclude_none=True))


def _add_vectors(knowledge: Knowledge, initial_reader: SavedReader | None) -> Knowledge:
    """Prefer the graph's own vectors, then the initial reader's, since new PPMI vectors would be in another basis."""
    previous = initial_reader.load_knowledge() if initial_reader and initial_reader.config.vector_size else None
    if knowledge.vectors is None and previous is not None:
        with_vectors, missing_count = copy_vectors(knowledge, previous)
        if missing_count <= (1 - MIN_VECTOR_COVERAGE) * knowledge.graph.node_count:
            if missing_count:
                warn_of_missing_vectors(knowledge, missing_count)
            return with_vectors
    return knowledge.ensure_vectors()


def _list_most_frequent_relations(knowledge: Knowledge) -> list[str]:
    counts = np.bincount(knowledge.graph.edge_types // 2, minlength=len(knowledge.relations))
    return [knowledge.relations[index] for index in sorted(np.argsort(-counts, kind="stable")[:MAX_LEARNED_RELATIONS])]
