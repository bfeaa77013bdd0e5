"""ALBERT: BERT with factorized embeddings, and with parameters that several layers share."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from sensegraft.modeling.encoders.base import EncoderLayer
from sensegraft.modeling.encoders.bert import BertEncoder
from sensegraft.modeling.encoders.post_norm import PostNormLayer


class AlbertEncoder(BertEncoder):
    title = "ALBERT"

    def create_layers(self, base_model: Any) -> Sequence[EncoderLayer]:
        config, groups = base_model.config, base_model.encoder.albert_layer_groups
        return [
            PostNormLayer(
                qkv=(layer.attention.query, layer.attention.key, layer.attention.value),
                attention_output=layer.attention.dense,
                attention_norm=layer.attention.LayerNorm,
                feed_forward=(layer.ffn, layer.activation, layer.ffn_output),
                output_norm=layer.full_layer_layer_norm,
                head_count=config.num_attention_heads,
                attention_dropout=config.attention_probs_dropout_prob,
                attention_output_dropout=config.hidden_dropout_prob,
                output_dropout=0.0,
            )
            for index in range(config.num_hidden_layers)
            for layer in groups[index * config.num_hidden_groups // config.num_hidden_layers].albert_layers
        ]

    def list_classifier_modules(self, pretrained: Any) -> Sequence[nn.Module]:
        return [pretrained.albert.pooler, nn.Tanh(), pretrained.classifier]

    def embed(self, word_embeddings: Tensor, position_ids: Tensor, segment_ids: Tensor) -> Tensor:
        hidden_states = super().embed(word_embeddings, position_ids, segment_ids)
        return self.pretrained.base_model.encoder.embedding_hidden_mapping_in(hidden_states)
