"""DeBERTa-v2 and v3, whose attention scores have two more terms that depend on relative positions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from sensegraft.errors import InputError
from sensegraft.modeling.attention import AttentionBucket, BlockAttention, ScoreBias
from sensegraft.modeling.dropout import apply_dropout
from sensegraft.modeling.encoders.base import EncoderLayer, EncoderWrapper, cast_to_autocast_dtype
from sensegraft.modeling.encoders.bert import get_bert_layer_arguments
from sensegraft.modeling.encoders.post_norm import PostNormLayer


class DebertaLayer(PostNormLayer):
    """With r the embedding of a pair's relative position, its score is scale * (q·k + q·K(r) + k·Q(r))."""

    cached_position_keys: Tensor | None
    cached_position_queries: Tensor | None

    def __init__(self, layer: Any, base_model: Any) -> None:
        attention, config, encoder = layer.attention.self, base_model.config, base_model.encoder
        qkv = (attention.query_proj, attention.key_proj, attention.value_proj)
        super().__init__(qkv=qkv, **get_bert_layer_arguments(layer, config))
        has_c2p, has_p2c = (term in attention.pos_att_type for term in ("c2p", "p2c"))
        self.attention_scale *= (1 + has_c2p + has_p2c) ** -0.5
        self.head_count, self.position_dropout = config.num_attention_heads, config.hidden_dropout_prob
        self.relative_embeddings = self.position_key = self.position_query = None
        if encoder.relative_attention and (has_c2p or has_p2c):
            self.relative_embeddings = encoder.rel_embeddings
            self.relative_norm = encoder.LayerNorm if "layer_norm" in encoder.norm_rel_ebd else nn.Identity()
            if has_c2p:
                self.position_key = self.key if attention.share_att_key else attention.pos_key_proj
            if has_p2c:
                self.position_query = self.query if attention.share_att_key else attention.pos_query_proj
        self.is_cached = False
        self.register_buffer("cached_position_keys", None, persistent=False)
        self.register_buffer("cached_position_queries", None, persistent=False)

    @torch.no_grad()
    def cache_constants(self) -> None:
        if self.relative_embeddings is not None and not self.is_cached:
            self.cached_position_keys, self.cached_position_queries = self._project_positions(self.span)
            self.is_cached = True

    @property
    def span(self) -> int:
        """The relative embeddings are for the position buckets from -span to span - 1."""
        assert self.relative_embeddings is not None
        return self.relative_embeddings.num_embeddings // 2

    def get_score_bias(self, attention: BlockAttention) -> ScoreBias | None:
        if self.relative_embeddings is None:
            return None
        if self.is_cached:
            span, position_keys, position_queries = self.span, self.cached_position_keys, self.cached_position_queries
        else:
            span = max(bucket.relative_span for bucket in attention.buckets)
            position_keys, position_queries = self._project_positions(span)

        def compute_bias(bucket: AttentionBucket, queries: Tensor, keys: Tensor) -> Tensor:
            assert bucket.relative_indices is not None
            used_span, terms = bucket.relative_span, []
            indices = bucket.relative_indices.expand(-1, self.head_count, -1, -1)
            if position_keys is not None:
                used_keys = position_keys.narrow(1, span - used_span, 2 * used_span)
                terms.append((queries @ used_keys.transpose(1, 2)).gather(3, indices))
            if position_queries is not None:
                used_queries = position_queries.narrow(1, span - used_span, 2 * used_span)
                terms.append((used_queries @ keys.transpose(2, 3)).gather(2, indices))
            return terms[0] if len(terms) == 1 else terms[0] + terms[1]

        return compute_bias

    def _project_positions(self, span: int) -> tuple[Tensor | None, Tensor | None]:
        """Return K(r) and scale * Q(r) for the buckets from -span to span - 1, as (heads, 2 * span, head size)."""
        assert self.relative_embeddings is not None
        embeddings = self.relative_norm(self.relative_embeddings.weight[self.span - span : self.span + span])
        embeddings = apply_dropout(embeddings, self.position_dropout, self.training)
        keys, queries = (
            None
            if linear is None
            else linear(embeddings).unflatten(1, (self.head_count, -1)).transpose(0, 1).contiguous()
            for linear in (self.position_key, self.position_query)
        )
        return keys, None if queries is None else queries * self.attention_scale


class DebertaV2Encoder(EncoderWrapper):
    title = "DeBERTa-v2/v3"

    def __init__(self, pretrained: Any) -> None:
        from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

        super().__init__(pretrained)
        encoder, max_distance = pretrained.base_model.encoder, pretrained.config.max_position_embeddings
        buckets = distances = torch.arange(-max_distance, max_distance + 1, device=pretrained.device)
        if encoder.relative_attention and encoder.position_buckets > 0:
            buckets = make_log_bucket_position(buckets, encoder.position_buckets, encoder.max_relative_positions).long()
        self.distance_buckets = nn.Buffer(buckets, persistent=False)  # for the distances from -max_distance
        self.span_margin = int((buckets.abs() - distances.abs()).max())  # 0 unless a bucket exceeds its distance

    @classmethod
    def check_config(cls, config: Any) -> None:
        if getattr(config, "conv_kernel_size", 0) > 0:
            raise InputError(
                f"This DeBERTa checkpoint has a convolution layer (conv_kernel_size={config.conv_kernel_size}), which "
                "would mix the tokens of different options and questions. Use a DeBERTa-v3 checkpoint, which has none."
            )

    def create_layers(self, base_model: Any) -> Sequence[EncoderLayer]:
        return [DebertaLayer(layer, base_model) for layer in base_model.encoder.layer]

    def list_classifier_modules(self, pretrained: Any) -> Sequence[nn.Module]:
        from transformers.activations import ACT2FN

        return [pretrained.pooler.dense, ACT2FN[pretrained.config.pooler_hidden_act], pretrained.classifier]

    def embed(self, word_embeddings: Tensor, position_ids: Tensor, segment_ids: Tensor) -> Tensor:
        embeddings, hidden_states = self.pretrained.base_model.embeddings, word_embeddings
        if embeddings.position_embeddings is not None:
            hidden_states = hidden_states + embeddings.position_embeddings(position_ids)
        if embeddings.token_type_embeddings is not None:
            hidden_states = hidden_states + embeddings.token_type_embeddings(segment_ids)
        if embeddings.embed_proj is not None:
            hidden_states = embeddings.embed_proj(hidden_states)
        hidden_states = cast_to_autocast_dtype(embeddings.LayerNorm(hidden_states))
        return apply_dropout(hidden_states, self.pretrained.config.hidden_dropout_prob, self.training)

    def adapt_attention(self, attention: BlockAttention) -> list[BlockAttention]:
        layer: Any = self.layers[0]
        if layer.relative_embeddings is None:
            return super().adapt_attention(attention)
        buckets, max_distance = [], self.pretrained.config.max_position_embeddings
        for bucket in attention.buckets:
            # A block's keys cover every position up to its last, so every distance is less than their count.
            span = torch.sym_min(bucket.key_indices.shape[1] + self.span_margin, layer.span)
            indices = self.distance_buckets[bucket.compute_distances(attention.position_ids) + max_distance] + span
            buckets.append(replace(bucket, relative_indices=indices.clamp(0, 2 * span - 1), relative_span=span))
        return super().adapt_attention(replace(attention, buckets=buckets))
