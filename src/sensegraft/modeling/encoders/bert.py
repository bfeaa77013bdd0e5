"""BERT."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from sensegraft.modeling.dropout import apply_dropout
from sensegraft.modeling.encoders.base import EncoderLayer, EncoderWrapper, cast_to_autocast_dtype
from sensegraft.modeling.encoders.post_norm import PostNormLayer


class BertEncoder(EncoderWrapper):
    title = "BERT"

    def create_layers(self, base_model: Any) -> Sequence[EncoderLayer]:
        return [
            PostNormLayer(
                qkv=(layer.attention.self.query, layer.attention.self.key, layer.attention.self.value),
                **get_bert_layer_arguments(layer, base_model.config),
            )
            for layer in base_model.encoder.layer
        ]

    def list_classifier_modules(self, pretrained: Any) -> Sequence[nn.Module]:
        return [pretrained.bert.pooler.dense, nn.Tanh(), pretrained.classifier]

    def embed(self, word_embeddings: Tensor, position_ids: Tensor, segment_ids: Tensor) -> Tensor:
        embeddings = self.pretrained.base_model.embeddings
        total = word_embeddings + embeddings.token_type_embeddings(segment_ids)
        hidden_states = cast_to_autocast_dtype(
            embeddings.LayerNorm(total + embeddings.position_embeddings(position_ids))
        )
        return apply_dropout(hidden_states, self.pretrained.config.hidden_dropout_prob, self.training)


def get_bert_layer_arguments(layer: Any, config: Any) -> dict[str, Any]:
    """Return the arguments of `PostNormLayer` other than `qkv`, for a layer with BERT's module names."""
    return {
        "attention_output": layer.attention.output.dense,
        "attention_norm": layer.attention.output.LayerNorm,
        "feed_forward": (layer.intermediate.dense, layer.intermediate.intermediate_act_fn, layer.output.dense),
        "output_norm": layer.output.LayerNorm,
        "head_count": config.num_attention_heads,
        "attention_dropout": config.attention_probs_dropout_prob,
        "attention_output_dropout": config.hidden_dropout_prob,
        "output_dropout": config.hidden_dropout_prob,
    }
