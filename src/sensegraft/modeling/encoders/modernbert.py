"""ModernBERT: pre-norm layers with rotary positions, most of them with a sliding window."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from sensegraft.modeling.attention import BlockAttention
from sensegraft.modeling.encoders.base import EncoderLayer, EncoderWrapper


class ModernBertLayer(EncoderLayer):
    def __init__(self, base_model: Any, index: int) -> None:
        super().__init__()
        config = base_model.config
        self.layer, self.rotary_embedding = base_model.layers[index], base_model.rotary_emb
        self.layer_type, self.head_count = config.layer_types[index], config.num_attention_heads
        self.attention_scale = (config.hidden_size // self.head_count) ** -0.5
        self.attention_dropout = config.attention_dropout

    def project_qkv(self, hidden_states: Tensor, position_ids: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        from transformers.models.modernbert.modeling_modernbert import apply_rotary_pos_emb

        query, key, value = self.layer.attn.Wqkv(self.layer.attn_norm(hidden_states)).chunk(3, dim=-1)
        cos, sin = self.rotary_embedding(hidden_states, position_ids[None], self.layer_type)
        query, key = (states.unflatten(-1, (self.head_count, -1)) for states in (query, key))
        query, key = apply_rotary_pos_emb(query, key, cos[0], sin[0])
        return query.flatten(1), key.flatten(1), value

    def project_attention_output(self, attended: Tensor, residual: Tensor) -> Tensor:
        return residual + self.layer.attn.out_drop(self.layer.attn.Wo(attended))

    def apply_feed_forward(self, hidden_states: Tensor, extra_input: Tensor | None) -> Tensor:
        inputs = self.layer.mlp_norm(hidden_states)
        return hidden_states + self.layer.mlp(inputs if extra_input is None else inputs + extra_input)


class ModernBertEncoder(EncoderWrapper):
    title = "ModernBERT"

    def create_layers(self, base_model: Any) -> Sequence[EncoderLayer]:
        return [ModernBertLayer(base_model, index) for index in range(len(base_model.layers))]

    def list_classifier_modules(self, pretrained: Any) -> Sequence[nn.Module]:
        return [pretrained.head, pretrained.classifier]

    def embed(self, word_embeddings: Tensor, position_ids: Tensor, segment_ids: Tensor) -> Tensor:
        return self.pretrained.base_model.embeddings(inputs_embeds=word_embeddings)

    def adapt_attention(self, attention: BlockAttention) -> list[BlockAttention]:
        config = self.pretrained.config
        local_attention = attention.with_sliding_window(config.local_attention // 2)
        return [local_attention if kind == "sliding_attention" else attention for kind in config.layer_types]

    def apply_final_norm(self, hidden_states: Tensor) -> Tensor:
        return self.pretrained.base_model.final_norm(hidden_states)
