"""Collating encoded sequences into a `PackedBatch`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain

import numpy as np

from sensegraft.enums import TokenRole
from sensegraft.preprocessing.attention_index import PackingConfig, build_buckets, index_queries
from sensegraft.preprocessing.batch import PackedBatch
from sensegraft.preprocessing.processor import QuestionProcessor
from sensegraft.preprocessing.sequence import PADDING_GROUP_ID, SHARED_GROUP_ID, EncodedSequence
from sensegraft.utils.batching import split_by_size


def split_into_batches(sequences: Iterable[EncodedSequence], packing: PackingConfig) -> Iterator[list[EncodedSequence]]:
    return split_by_size(sequences, len, packing.max_tokens - 1)


def collate_sequences(
    sequences: Sequence[EncodedSequence], processor: QuestionProcessor, packing: PackingConfig
) -> PackedBatch[np.ndarray]:
    *starts, token_count = [0, *accumulate(map(len, sequences))]
    # There is always a padding token, for the padding of attention blocks to refer to.
    padded_count = packing.round_up(token_count + 1)

    def concatenate(values: Iterable[Iterable[float]], padding: int, dtype: type = np.int64) -> np.ndarray:
        return np.array([*chain.from_iterable(values), *[padding] * (padded_count - token_count)], dtype)

    group_ids = concatenate((sequence.attention_group_ids for sequence in sequences), PADDING_GROUP_ID)
    bias = concatenate(([sequence.option_attention_bias] * len(sequence) for sequence in sequences), 0, np.float32)
    bias[group_ids == SHARED_GROUP_ID] = 0

    roles = (TokenRole.CLASSIFIER, *processor.config.token_roles)
    readout_indices, readout_weights = _index_readouts(sequences, starts, roles, packing)
    is_readout = np.zeros(padded_count, bool)
    is_readout[readout_indices[readout_weights.any(axis=0)]] = True
    shares_passage = processor.layout.shares_passage
    buckets = build_buckets(sequences, starts, padded_count - 1, packing, shares_passage=shares_passage)
    readout_attention = index_queries(buckets, is_readout, packing)

    features = {}
    for name in sequences[0].features:
        features[name] = np.concatenate([sequence.features[name] for sequence in sequences])
        features[name][:, 0] += np.repeat(starts, [len(sequence.features[name]) for sequence in sequences])
    return PackedBatch(
        token_ids=concatenate((sequence.token_ids for sequence in sequences), processor.metadata.pad_id),
        position_ids=concatenate((sequence.position_ids for sequence in sequences), 0),
        segment_ids=concatenate((sequence.segment_ids for sequence in sequences), 0),
        attention_group_ids=group_ids,
        option_attention_bias=bias,
        attention=index_queries(buckets, group_ids != PADDING_GROUP_ID, packing),
        readout_attention=readout_attention._replace(output_indices=readout_attention.output_indices[readout_indices]),
        readout_indices=readout_indices,
        readout_weights=readout_weights,
        features=processor.extractor.collate_features(features, padded_count),
    )


def _index_readouts(
    sequences: Sequence[EncodedSequence], starts: list[int], roles: Sequence[TokenRole], packing: PackingConfig
) -> tuple[np.ndarray, np.ndarray]:
    """Return `readout_indices` and `readout_weights`."""
    token_sets = [
        np.array(option.role_indices[role], np.int64) + start
        for sequence, start in zip(sequences, starts, strict=True)
        for option in sequence.list_options()
        for role in roles
    ]
    sizes = np.array([len(tokens) for tokens in token_sets])
    indices, columns = np.unique(np.concatenate(token_sets), return_inverse=True)
    indices = np.pad(indices, (0, packing.round_up(len(indices)) - len(indices)))
    weights = np.zeros((len(token_sets), len(indices)), np.float32)
    weights[np.arange(len(token_sets)).repeat(sizes), columns] = 1 / sizes.repeat(sizes)
    return indices, weights
