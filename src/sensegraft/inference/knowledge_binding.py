"""Adapting knowledge to a reader's settings, and to what the reader learned."""

import logging

from sensegraft.config import ReaderSettings
from sensegraft.errors import InputError
from sensegraft.knowledge.normalization import get_relation_key
from sensegraft.knowledge.store import Knowledge
from sensegraft.preprocessing.processor import QuestionProcessor

MAX_LISTED_RELATIONS = 10

logger = logging.getLogger(__name__)


def select_relations(knowledge: Knowledge, settings: ReaderSettings, *, keep_degrees: bool = False) -> Knowledge:
    """Apply `keep_relations` and `drop_relations`, which must leave at least one fact."""
    selected = knowledge.select_relations(
        keep=settings.keep_relations, drop=settings.drop_relations, keep_degrees=keep_degrees
    )
    if len(knowledge) and not len(selected):
        raise InputError(
            f"keep_relations={list(settings.keep_relations)} and drop_relations={list(settings.drop_relations)} "
            "exclude every fact of the knowledge, whose relations are: "
            f"{', '.join(knowledge.relations[:MAX_LISTED_RELATIONS])}."
        )
    return selected


def copy_vectors(knowledge: Knowledge, source: Knowledge) -> tuple[Knowledge, int]:
    """Return `knowledge` with the vectors that `source` has for its concepts, and the number left without one."""
    knowledge = knowledge.copy_vectors_from(source)
    assert knowledge.vectors is not None
    return knowledge, int((~knowledge.vectors.any(axis=1)).sum())


def warn_of_missing_vectors(knowledge: Knowledge, missing_count: int) -> None:
    logger.warning(
        f"The fusion keeps the vectors that it learned with: {missing_count:,} of this graph's "
        f"{knowledge.graph.node_count:,} concepts have no vector."
    )


def replace_knowledge(processor: QuestionProcessor, knowledge: Knowledge) -> QuestionProcessor:
    """Return a processor for the same weights on `knowledge`, and warn of the facts that those cannot use fully."""
    config = processor.config
    if not config.accepts_knowledge:
        raise InputError("This reader was trained without a graph and would ignore one. Train with --knowledge.")
    # A reader from format 1 or 2 learned with degrees that count its excluded facts, and a query subgraph has the
    # degrees of its whole graph. Recounting would change the scores in both cases.
    keep_degrees = any(map(_has_degrees_of_larger_graph, (processor.training_knowledge, knowledge)))
    selected = select_relations(knowledge, config, keep_degrees=keep_degrees)
    if excluded := [name for name in knowledge.relations if name not in selected.relations]:
        logger.warning(
            "This reader's keep_relations or drop_relations exclude the facts of these relations: %s",
            ", ".join(excluded[:MAX_LISTED_RELATIONS]),
        )
    if config.fusion_spec.uses_vectors and processor.training_knowledge is not None:
        selected, missing_count = copy_vectors(selected, processor.training_knowledge)
        warn_of_missing_vectors(selected, missing_count)
    elif selected.vectors is not None:
        selected = selected.without_vectors()
    if config.fusion_spec.learns_relations:
        learned_keys = set(map(get_relation_key, config.relations))
        if unseen := [name for name in selected.relations if get_relation_key(name) not in learned_keys]:
            logger.warning(
                "Relations that training did not see count only as 'related': %s",
                ", ".join(unseen[:MAX_LISTED_RELATIONS]),
            )
    return processor.with_knowledge(selected)


def _has_degrees_of_larger_graph(knowledge: Knowledge | None) -> bool:
    return knowledge is not None and int(knowledge.graph.degrees.sum()) > 2 * len(knowledge)
