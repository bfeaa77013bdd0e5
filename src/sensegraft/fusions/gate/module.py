"""Eq. 10: a sigmoid of the concept embedding is added to each word embedding."""

from torch import Tensor

from sensegraft.config import ReaderConfig
from sensegraft.fusions.concept_vectors.module import VectorFusion
from sensegraft.modeling.encoders.base import EncoderShape
from sensegraft.modeling.fusion import create_zero_linear


class GateFusion(VectorFusion):
    def __init__(self, config: ReaderConfig, shape: EncoderShape) -> None:
        super().__init__(config, shape)
        self.gate = create_zero_linear(self.knowledge_size, shape.embedding_size)

    def fuse_embeddings(self, word_embeddings: Tensor, knowledge: Tensor) -> Tensor:
        # The following LayerNorm removes a constant, so this equals the paper's sum, and is zero for a masked token.
        return word_embeddings + (self.gate(knowledge).float().sigmoid() - 0.5)
