"""`FeatureExtractor`: the part of a fusion that turns knowledge into input arrays."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from sensegraft.config import ReaderConfig
from sensegraft.preprocessing.sequence import EncodedSequence
from sensegraft.preprocessing.tokenization import TextTokenizer
from sensegraft.preprocessing.windows import QuestionWindow
from sensegraft.retrieval.fact_paths import FactPath
from sensegraft.retrieval.graph_view import GraphView


class FeatureExtractor:
    """The base class extracts nothing. A subclass overrides the methods that it needs, which run in this order.

    Attributes:
        config: The reader's configuration.
        settings: The fusion's own settings.
        tokenizer: The encoder's tokenizer.
        max_length: The maximum number of positions in a sequence.
        reserved_token_count: The maximum length of a list from `get_fact_token_ids`.
        dynamic_axis_counts: For a batch feature with more than one leading axis of varying size, their number.
    """

    dynamic_axis_counts: ClassVar[Mapping[str, int]] = {}

    def __init__(self, config: ReaderConfig, view: GraphView | None, tokenizer: TextTokenizer, max_length: int) -> None:
        self.config, self.tokenizer, self.max_length = config, tokenizer, max_length
        self.settings = config.get_fusion_settings()
        self._view = view

    @property
    def view(self) -> GraphView:
        """The graph to search. It is absent only if the settings' `requires_knowledge` is false."""
        assert self._view is not None
        return self._view

    @property
    def reserved_token_count(self) -> int:
        return 0

    def annotate_texts(self, texts: Sequence[str]) -> Iterable[np.ndarray | None]:
        """Return `TokenizedText.annotations` for each of `texts`."""
        return [None] * len(texts)

    def retrieve(self, window: QuestionWindow) -> Any:
        """Search the knowledge, once per window. The later methods get the result as `window.retrieved`."""
        return None

    def get_fact_token_ids(self, window: QuestionWindow) -> list[list[int]]:
        """Return, for each option, tokens to insert between the passage and the question."""
        return [[] for _ in window.options]

    def extract_features(self, sequence: EncodedSequence) -> None:
        """Fill in `sequence.features`: integer matrices whose first column is a token index in `sequence`.

        An extractor may also set `sequence.links`, the token pairs that get `FusionModule.get_link_bias`.
        """

    def collate_features(self, features: dict[str, np.ndarray], token_count: int) -> dict[str, np.ndarray]:
        """Return `PackedBatch.features`, given the sequences' rows concatenated with token indices in the batch."""
        return features

    def get_fact_paths(self, window: QuestionWindow) -> list[list[FactPath]]:
        """Return, for each option, the paths that the features stand for, most relevant first. They become evidence.

        A path must start at a concept that its option mentions, and end at one in the passage or question.
        """
        return [[] for _ in window.options]
