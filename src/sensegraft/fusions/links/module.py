"""The parameters of `links`. They belong to link features, never to a concept, so a new fact counts at once."""

import numpy as np
import torch
from torch import Tensor, nn

from sensegraft.config import ReaderConfig
from sensegraft.fusions.links.features import (
    FIRST_RELATION,
    NO_FEATURE,
    Part,
    count_link_features,
    map_relation_features,
)
from sensegraft.modeling.encoders.base import EncoderShape
from sensegraft.modeling.fusion import FusionModule, create_zero_linear
from sensegraft.preprocessing.batch import PackedBatch
from sensegraft.stored_names import LINK_COUNTS_INPUT, WEIGHT_NAME_COMPONENTS

# Adam changes a parameter by about the learning rate per step, and an attention bias must reach about 1.
BIAS_SCALE = 10.0
EMBEDDING_SCALE = 0.25


class LinkFusion(FusionModule):
    stored_attribute_names = WEIGHT_NAME_COMPONENTS

    def __init__(self, config: ReaderConfig, shape: EncoderShape) -> None:
        super().__init__(config, shape)
        feature_count = count_link_features(config.relations)
        self.link_embedding = create_zero_linear(feature_count * len(Part), shape.embedding_size)
        self.attention_biases = nn.ParameterDict(
            {
                str(index): nn.Parameter(torch.zeros(feature_count, shape.head_count))
                for index in self.settings.get_layer_indices(range(shape.layer_count))
            }
        )

    def encode_knowledge(self, batch: PackedBatch[Tensor]) -> Tensor:
        rows, input_size = batch.features[LINK_COUNTS_INPUT], self.link_embedding.in_features
        counts = torch.zeros(batch.token_ids.shape[0] * input_size, device=rows.device)
        counts = counts.scatter_add(0, rows[:, 0] * input_size + rows[:, 1], rows[:, 2].float().log1p())
        return counts.view(-1, input_size)

    def fuse_embeddings(self, word_embeddings: Tensor, knowledge: Tensor) -> Tensor:
        return word_embeddings + self.link_embedding(knowledge) * EMBEDDING_SCALE

    def get_link_bias(self, layer_index: int) -> Tensor | None:
        key = str(layer_index)
        return self.attention_biases[key] * BIAS_SCALE if key in self.attention_biases else None

    def convert_weight(self, name: str, weight: Tensor, previous_config: ReaderConfig) -> Tensor:
        """Match relations by name. A new relation starts at zero."""
        relation_features = map_relation_features(self.config.relations, previous_config.relations)
        previous_features = torch.from_numpy(np.concatenate([np.arange(FIRST_RELATION), relation_features]))
        is_learned = previous_features != NO_FEATURE
        if name.startswith("attention_biases"):
            return weight[previous_features] * is_learned[:, None]
        return (weight.unflatten(1, (len(Part), -1))[..., previous_features] * is_learned).flatten(1)
