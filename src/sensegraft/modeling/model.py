"""The forward pass: from a packed batch to one score per option."""

from pkgutil import resolve_name
from typing import Any

import torch
from torch import Tensor, nn

from sensegraft.config import ReaderConfig
from sensegraft.modeling.attention import BlockAttention
from sensegraft.modeling.encoders import get_encoder_family
from sensegraft.modeling.entailment import find_entailment_labels
from sensegraft.modeling.fusion import FusionModule
from sensegraft.modeling.heads.base import Head
from sensegraft.preprocessing.batch import PackedBatch
from sensegraft.registry import load_head

# The multiplier of (entailment logit - contradiction logit), which is overconfident on multiple-choice inputs.
ENTAILMENT_SCALE = 0.4


class MultipleChoiceModel(nn.Module):
    def __init__(self, pretrained: Any, config: ReaderConfig) -> None:
        """`pretrained` is Transformers' base model, or its sequence classifier for an NLI checkpoint."""
        super().__init__()
        self.encoder = get_encoder_family(pretrained.config.model_type)(pretrained)
        self.entailment_labels = find_entailment_labels(pretrained.config.id2label)
        self.role_count = 1 + len(config.token_roles)
        shape, is_residual = self.encoder.shape, self.entailment_labels is not None
        self.fusion: FusionModule = resolve_name(config.fusion_spec.module)(config, shape)
        self.head: Head = load_head(config.head)(config.get_head_settings(), shape, is_residual=is_residual)

    def forward(self, batch: PackedBatch[Tensor]) -> Tensor:
        """Return the scores, (scores,)."""
        return self._compute_scores(batch, self._encode(batch, attention_layer_index=None)[0])

    def score_with_attention(self, batch: PackedBatch[Tensor]) -> tuple[Tensor, Tensor]:
        """Return the scores, and the penultimate layer's weights in the last bucket: (blocks, heads, queries, keys)."""
        hidden_states, weights = self._encode(batch, attention_layer_index=max(len(self.encoder.layers) - 2, 0))
        assert weights is not None
        return self._compute_scores(batch, hidden_states), weights

    def _encode(self, batch: PackedBatch[Tensor], attention_layer_index: int | None) -> tuple[Tensor, Tensor | None]:
        """Return the last hidden states of the readout tokens, and the attention weights of one layer."""
        encoder, fusion, attention_weights = self.encoder, self.fusion, None
        knowledge = fusion.encode_knowledge(batch)
        word_embeddings = fusion.fuse_embeddings(encoder.pretrained.get_input_embeddings()(batch.token_ids), knowledge)
        hidden_states = encoder.embed(word_embeddings, batch.position_ids, batch.segment_ids)
        attention, readout_attention = (
            BlockAttention.from_batch(batch, encoder.shape.head_count, hidden_states.dtype, readout_only=readout_only)
            for readout_only in (False, True)
        )
        full_attentions = encoder.adapt_attention(attention)
        # Nothing attends to the last layer's output, so that layer computes only the readout tokens.
        attentions = [*full_attentions[:-1], encoder.adapt_attention(readout_attention)[-1]]

        for index, (layer, layer_attention) in enumerate(zip(encoder.layers, attentions, strict=True)):
            hidden_states = fusion.fuse_layer_input(index, hidden_states, knowledge, attention)
            link_bias = fusion.get_link_bias(index)
            extra_input = fusion.get_feed_forward_input(index, layer_attention.select_outputs(knowledge))
            outputs, weights = layer(hidden_states, layer_attention, link_bias, extra_input)
            if index == attention_layer_index:
                has_all_queries = layer_attention is full_attentions[index]
                attention_weights = (
                    weights if has_all_queries else layer(hidden_states, full_attentions[index], link_bias)[1]
                )
            hidden_states = outputs
        return encoder.apply_final_norm(hidden_states), attention_weights

    def _compute_scores(self, batch: PackedBatch[Tensor], hidden_states: Tensor) -> Tensor:
        # In fp32: a score in bf16 has only two or three significant digits.
        with torch.autocast(hidden_states.device.type, enabled=False):
            hidden_states = hidden_states.float()
            role_weights = batch.readout_weights.unflatten(0, (-1, self.role_count))
            scores = self.head(hidden_states, role_weights[:, 1:])
            if self.entailment_labels is None or self.encoder.classifier is None:
                return scores
            logits = self.encoder.classifier(role_weights[:, 0] @ hidden_states)
            entailment_index, opposite_index = self.entailment_labels
            return scores + (logits[:, entailment_index] - logits[:, opposite_index]) * ENTAILMENT_SCALE
