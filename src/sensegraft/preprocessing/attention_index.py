"""The indices with which attention runs block by block over a packed row of tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sensegraft.preprocessing.batch import AttentionIndex, BucketIndex
from sensegraft.preprocessing.sequence import AttentionBlock, EncodedSequence


@dataclass(frozen=True)
class PackingConfig:
    """How a back end's batches are sized and padded."""

    max_tokens: int  # in a batch with its padding token, unless a single sequence is longer
    has_fixed_buckets: bool  # one bucket for independent passages and one for other blocks, or else one per size
    pad_to_multiple_of: int  # oneDNN compiles a kernel for each new shape

    def round_up(self, size: int) -> int:
        """Round up to a multiple that grows with `size`, so that there are few sizes and padding stays under 7%."""
        multiple = self.pad_to_multiple_of
        if multiple > 1:
            multiple = max(multiple, 1 << max(size.bit_length() - 5, 0))
        return -(-size // multiple) * multiple


class _PackedBlock(NamedTuple):
    block: AttentionBlock
    start: int  # of its sequence in the batch
    is_passage: bool
    links: np.ndarray | None


def build_buckets(
    sequences: Sequence[EncodedSequence],
    starts: Sequence[int],
    padding_index: int,
    packing: PackingConfig,
    *,
    shares_passage: bool,
) -> list[BucketIndex[np.ndarray]]:
    """Group the blocks of `sequences`, which begin at `starts`, into buckets in which every token is a query."""
    blocks = [
        _PackedBlock(
            block,
            start,
            sequence.has_independent_passage and index == 0,
            None if sequence.links is None else sequence.links[sequence.links[:, 3] == index],
        )
        for sequence, start in zip(sequences, starts, strict=True)
        for index, block in enumerate(sequence.blocks)
    ]
    groups: dict[object, list[_PackedBlock]] = {}
    if packing.has_fixed_buckets:
        # An independent passage's block is large and square, whereas its questions have few queries each.
        groups = {True: [], False: []} if shares_passage else {}
    for packed in blocks:
        key = packed.is_passage if packing.has_fixed_buckets else tuple(map(packing.round_up, map(len, packed.block)))
        groups.setdefault(key, []).append(packed)
    has_links = sequences[0].links is not None
    return [_build_bucket(group, padding_index, packing, has_links) for group in groups.values()]


def index_queries(
    buckets: Sequence[BucketIndex[np.ndarray]], is_query: np.ndarray, packing: PackingConfig
) -> AttentionIndex[np.ndarray]:
    """Keep the queries of `buckets` whose token is marked in `is_query`. `output_indices` has a row for each token."""
    output_indices = np.zeros((len(is_query), 3), np.int64)
    selected, query_count = [], 0
    for all_queries, key_indices, links in buckets:
        is_kept = is_query[all_queries]
        columns = is_kept.cumsum(axis=1) - 1
        width = packing.round_up(max(int(columns.max()) + 1, 1))
        rows, kept_columns, tokens = is_kept.nonzero()[0], columns[is_kept], all_queries[is_kept]
        query_indices = np.full((len(all_queries), width), len(is_query) - 1, np.int64)
        query_indices[rows, kept_columns] = tokens
        output_indices[tokens] = np.column_stack([query_count + rows * width, np.full(len(rows), width), kept_columns])
        query_count += query_indices.size
        if links is not None:
            key_count = key_indices.shape[1]
            block, cell, feature = links[is_kept[links[:, 0], links[:, 1] // key_count]].T
            links = np.column_stack([block, columns[block, cell // key_count] * key_count + cell % key_count, feature])
        selected.append(BucketIndex(query_indices, key_indices, links))
    return AttentionIndex(tuple(selected), output_indices)


def _build_bucket(
    blocks: list[_PackedBlock], padding_index: int, packing: PackingConfig, has_links: bool
) -> BucketIndex[np.ndarray]:
    query_indices, key_indices = (
        np.full((max(len(blocks), 1), packing.round_up(max(sizes, default=1))), padding_index, np.int64)
        for sizes in ([len(packed.block.queries) for packed in blocks], [len(packed.block.keys) for packed in blocks])
    )
    bucket_links = [np.zeros((0, 3), np.int64)]
    for row, ((queries, keys), start, _, links) in enumerate(blocks):
        query_indices[row, : len(queries)] = np.arange(queries.start, queries.stop) + start
        key_indices[row, : len(keys)] = np.add(keys, start)
        if links is not None:
            query, key, feature, _ = links.T
            cell = (query - queries.start) * key_indices.shape[1] + key_indices[row].searchsorted(key + start)
            bucket_links.append(np.column_stack([np.full(len(cell), row), cell, feature]))
    return BucketIndex(query_indices, key_indices, np.concatenate(bucket_links) if has_links else None)
