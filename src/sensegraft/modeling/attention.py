"""Attention over a packed row of tokens, with one batched product per bucket of equal-sized blocks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from sensegraft.modeling.dropout import apply_dropout
from sensegraft.preprocessing.batch import PackedBatch
from sensegraft.preprocessing.sequence import SHARED_GROUP_ID, is_visible

# Finite, so that a padding query, for which every key is masked, yields no NaN.
ATTENTION_MASK_VALUE = -1e9


@dataclass(frozen=True)
class AttentionBucket:
    query_indices: Tensor  # (blocks, queries): token indices
    key_indices: Tensor  # (blocks, keys)
    mask: Tensor  # (blocks, 1, queries, keys): added to the scores
    links: Tensor | None  # (links, 3): block, query * keys + key, link feature
    # For an encoder with relative positions: (blocks, 1, queries, keys), from 0 for the position -relative_span.
    relative_indices: Tensor | None = None
    relative_span: int = 0

    def compute_distances(self, position_ids: Tensor) -> Tensor:
        """Return the query's position minus the key's, as (blocks, 1, queries, keys)."""
        return position_ids[self.query_indices][:, None, :, None] - position_ids[self.key_indices][:, None, None, :]


# From a bucket, its scaled queries and its keys, each (blocks, heads, tokens, head size), to a term of its scores.
ScoreBias = Callable[[AttentionBucket, Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class BlockAttention:
    """The masks and gather indices of one batch, which all layers share."""

    buckets: list[AttentionBucket]
    head_count: int
    position_ids: Tensor  # (tokens,)
    output_token_indices: Tensor | None  # (outputs,): the tokens that get an output row, or None for all
    query_rows: list[Tensor]  # for each bucket, rows of a (tokens * heads, head size) view
    key_rows: list[Tensor]
    output_rows: Tensor  # (outputs * heads,): rows of the buckets' concatenated results

    @classmethod
    def from_batch(
        cls, batch: PackedBatch[Tensor], head_count: int, dtype: torch.dtype, *, readout_only: bool = False
    ) -> "BlockAttention":
        """With `readout_only`, the queries and outputs are the tokens in `batch.readout_indices`."""
        index, buckets = batch.readout_attention if readout_only else batch.attention, []
        for query_indices, key_indices, links in index.buckets:
            query_groups = batch.attention_group_ids[query_indices][:, None, :, None]
            key_groups = batch.attention_group_ids[key_indices][:, None, None, :]
            key_bias = batch.option_attention_bias[key_indices][:, None, None, :].to(dtype)
            bias = (query_groups == SHARED_GROUP_ID).to(dtype) * key_bias
            mask = bias.masked_fill(~is_visible(query_groups, key_groups), ATTENTION_MASK_VALUE)
            buckets.append(AttentionBucket(query_indices, key_indices, mask, links))
        block_start, block_length, column = index.output_indices[:, :, None].unbind(1)
        output_rows = block_start * head_count + block_length * torch.arange(head_count, device=column.device) + column
        return cls(
            buckets,
            head_count,
            batch.position_ids,
            batch.readout_indices if readout_only else None,
            _get_head_rows([bucket.query_indices for bucket in buckets], head_count),
            _get_head_rows([bucket.key_indices for bucket in buckets], head_count),
            output_rows.flatten(),
        )

    def select_outputs(self, states: Tensor) -> Tensor:
        """From (tokens, size) to (outputs, size)."""
        return states if self.output_token_indices is None else states.index_select(0, self.output_token_indices)

    def with_sliding_window(self, max_distance: int) -> "BlockAttention":
        """Also mask the keys whose position differs from the query's by more than `max_distance`."""
        buckets = []
        for bucket in self.buckets:
            is_distant = bucket.compute_distances(self.position_ids).abs() > max_distance
            buckets.append(replace(bucket, mask=bucket.mask.masked_fill(is_distant, ATTENTION_MASK_VALUE)))
        return replace(self, buckets=buckets)

    def with_sentinel(self, is_key: Tensor) -> "BlockAttention":
        """Mask the keys for which `is_key` (tokens,) is false, and add one at index `tokens` that is always visible."""
        buckets = []
        for bucket in self.buckets:
            mask = bucket.mask.masked_fill(~is_key[bucket.key_indices][:, None, None, :], ATTENTION_MASK_VALUE)
            sentinel_indices = torch.zeros_like(bucket.key_indices[:, :1]) + is_key.shape[0]
            key_indices = torch.cat([bucket.key_indices, sentinel_indices], dim=1)
            buckets.append(AttentionBucket(bucket.query_indices, key_indices, functional.pad(mask, (0, 1)), None))
        key_rows = _get_head_rows([bucket.key_indices for bucket in buckets], self.head_count)
        return replace(self, buckets=buckets, key_rows=key_rows)

    def compute_attention(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        *,
        scale: float,
        score_bias: ScoreBias | None = None,
        link_bias: Tensor | None = None,
        dropout_probability: float = 0.0,
    ) -> tuple[Tensor, Tensor]:
        """Compute multi-head attention within each block.

        Args:
            query: (tokens, hidden size), as are `key` and `value`.
            scale: The multiplier of the dot products.
            score_bias: Computes a further term of the scores.
            link_bias: (link features, heads): added to the score of each linked pair of tokens.
            dropout_probability: Applied to the attention weights.

        Returns:
            The output, (outputs, hidden size), and the last bucket's weights, (blocks, heads, queries, keys).
        """
        query_indices = [bucket.query_indices for bucket in self.buckets]
        key_indices = [bucket.key_indices for bucket in self.buckets]
        gathered = (
            self._gather(query, self.query_rows, query_indices),
            self._gather(key, self.key_rows, key_indices),
            self._gather(value, self.key_rows, key_indices),
        )
        outputs = []
        for bucket, queries, keys, values in zip(self.buckets, *gathered, strict=True):
            queries = queries * scale
            scores = (queries @ keys.transpose(2, 3)).add_(bucket.mask)
            if score_bias is not None:
                scores = scores.add_(score_bias(bucket, queries, keys))
            if link_bias is not None and bucket.links is not None:
                scores = _add_link_bias(scores, bucket.links, link_bias)
            weights = scores.softmax(dim=-1)
            attended = apply_dropout(weights, dropout_probability, training=True) @ values
            outputs.append(attended.reshape(-1, attended.shape[-1]))
        return torch.cat(outputs).index_select(0, self.output_rows).view(-1, query.shape[-1]), weights

    def _gather(self, states: Tensor, rows: list[Tensor], token_indices: list[Tensor]) -> list[Tensor]:
        """Return each bucket's (blocks, heads, tokens, head size)."""
        head_size = states.shape[-1] // self.head_count
        by_head = states.reshape(-1, head_size)
        if states.requires_grad:
            # One gather for all buckets, so that the backward pass is one scatter.
            parts = list(by_head.index_select(0, torch.cat(rows)).split([len(bucket_rows) for bucket_rows in rows]))
        else:
            parts = [by_head.index_select(0, bucket_rows) for bucket_rows in rows]
        return [
            part.view(indices.shape[0], self.head_count, indices.shape[1], head_size)
            for part, indices in zip(parts, token_indices, strict=True)
        ]


def _get_head_rows(token_indices: Sequence[Tensor], head_count: int) -> list[Tensor]:
    """Return rows in (block, head, token) order, so that the gather needs no transposed copy afterwards."""
    offsets = torch.arange(head_count, device=token_indices[0].device)[:, None]
    return [(indices[:, None, :] * head_count + offsets).flatten() for indices in token_indices]


def _add_link_bias(scores: Tensor, links: Tensor, link_bias: Tensor) -> Tensor:
    _, head_count, query_count, key_count = scores.shape
    block, cell, feature = links[:, 0:1], links[:, 1:2], links[:, 2]
    indices = (block * head_count + torch.arange(head_count, device=links.device)) * (query_count * key_count) + cell
    bias = link_bias.index_select(0, feature).to(scores.dtype)
    return _ScatterAddInPlace.apply(scores, indices.flatten(), bias.flatten())


class _ScatterAddInPlace(torch.autograd.Function):
    """Autograd would copy all the scores to modify a few of them through a flat view."""

    @staticmethod
    def forward(context: Any, scores: Tensor, indices: Tensor, values: Tensor) -> Tensor:
        context.mark_dirty(scores)
        context.save_for_backward(indices)
        scores.view(-1).scatter_add_(0, indices, values)
        return scores

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, Tensor]:
        return gradient, None, gradient.flatten().index_select(0, *context.saved_tensors)
