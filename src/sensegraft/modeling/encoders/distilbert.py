"""DistilBERT."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from sensegraft.modeling.encoders.base import EncoderLayer, EncoderWrapper, cast_to_autocast_dtype
from sensegraft.modeling.encoders.post_norm import PostNormLayer


class DistilBertEncoder(EncoderWrapper):
    title = "DistilBERT"

    def create_layers(self, base_model: Any) -> Sequence[EncoderLayer]:
        config = base_model.config
        return [
            PostNormLayer(
                qkv=(layer.attention.q_lin, layer.attention.k_lin, layer.attention.v_lin),
                attention_output=layer.attention.out_lin,
                attention_norm=layer.sa_layer_norm,
                feed_forward=(layer.ffn.lin1, layer.ffn.activation, layer.ffn.lin2),
                output_norm=layer.output_layer_norm,
                head_count=config.num_attention_heads,
                attention_dropout=config.attention_dropout,
                attention_output_dropout=0.0,
                output_dropout=config.dropout,
            )
            for layer in base_model.transformer.layer
        ]

    def list_classifier_modules(self, pretrained: Any) -> Sequence[nn.Module]:
        return [pretrained.pre_classifier, nn.ReLU(), pretrained.classifier]

    def embed(self, word_embeddings: Tensor, position_ids: Tensor, segment_ids: Tensor) -> Tensor:
        embeddings = self.pretrained.base_model.embeddings
        return cast_to_autocast_dtype(embeddings(None, word_embeddings[None], position_ids[None])[0])
