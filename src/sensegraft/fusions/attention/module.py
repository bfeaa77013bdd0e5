"""Eq. 13-15: ahead of an encoder layer, each token attends to the concept embeddings and a learned sentinel."""

import torch
from torch import Tensor, nn

from sensegraft.config import ReaderConfig
from sensegraft.fusions.concept_vectors.module import VectorFusion
from sensegraft.modeling.attention import BlockAttention
from sensegraft.modeling.encoders.base import EncoderShape
from sensegraft.modeling.fusion import create_zero_linear


class KnowledgeAttention(nn.Module):
    def __init__(self, knowledge_size: int, shape: EncoderShape) -> None:
        super().__init__()
        self.scale = (shape.hidden_size // shape.head_count) ** -0.5
        self.norm = nn.LayerNorm(shape.hidden_size)
        self.query = nn.Linear(shape.hidden_size, shape.hidden_size, bias=False)
        self.key = nn.Linear(knowledge_size, shape.hidden_size, bias=False)
        self.value = create_zero_linear(knowledge_size, shape.hidden_size)
        self.sentinel = nn.Parameter(torch.randn(1, knowledge_size) * knowledge_size**-0.5)

    def forward(self, hidden_states: Tensor, knowledge: Tensor, attention: BlockAttention) -> Tensor:
        attention = attention.with_sentinel(knowledge.abs().sum(dim=-1) > 0)
        memory = torch.cat([knowledge, self.sentinel])
        query, key, value = self.query(self.norm(hidden_states)), self.key(memory), self.value(memory)
        return hidden_states + attention.compute_attention(query, key, value, scale=self.scale)[0]


class AttentionFusion(VectorFusion):
    def __init__(self, config: ReaderConfig, shape: EncoderShape) -> None:
        super().__init__(config, shape)
        indices = self.settings.get_layer_indices(range(shape.layer_count - 1, shape.layer_count))
        self.layers = nn.ModuleDict({str(index): KnowledgeAttention(self.knowledge_size, shape) for index in indices})

    def fuse_layer_input(
        self, layer_index: int, hidden_states: Tensor, knowledge: Tensor, attention: BlockAttention
    ) -> Tensor:
        key = str(layer_index)
        return self.layers[key](hidden_states, knowledge, attention) if key in self.layers else hidden_states
