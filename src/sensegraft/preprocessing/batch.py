"""`PackedBatch`: the model's input. Its arrays are NumPy arrays in preprocessing, and tensors in the model."""

from collections.abc import Callable, Mapping
from typing import Generic, NamedTuple, TypeVar

from sensegraft.stored_names import ATTENTION_INPUTS, BATCH_INPUTS, READOUT_ATTENTION_INPUTS

ArrayT = TypeVar("ArrayT")
ResultT = TypeVar("ResultT")


# These are named tuples, because torch traverses tuples: activation checkpointing must find their tensors' device.
class BucketIndex(NamedTuple, Generic[ArrayT]):
    """Attention blocks that are padded to one size. Padding refers to the batch's last token."""

    query_indices: ArrayT  # (blocks, queries), int64: token indices
    key_indices: ArrayT  # (blocks, keys), int64: token indices
    links: ArrayT | None  # (links, 3), int64: block, query * keys + key, link feature


class AttentionIndex(NamedTuple, Generic[ArrayT]):
    buckets: tuple[BucketIndex[ArrayT], ...]
    # (outputs, 3), int64: for each output row, the number of queries in all earlier blocks of all buckets, the
    # padded query count of its block, and its index in that block.
    output_indices: ArrayT


class PackedBatch(NamedTuple, Generic[ArrayT]):
    """Sequences concatenated into one row of `tokens` tokens, which ends in at least one padding token."""

    token_ids: ArrayT  # (tokens,), int64
    position_ids: ArrayT  # (tokens,), int64
    segment_ids: ArrayT  # (tokens,), int64
    attention_group_ids: ArrayT  # (tokens,), int64: see `sequence.is_visible`
    option_attention_bias: ArrayT  # (tokens,), float32: added to the score of each shared query for this key
    attention: AttentionIndex[ArrayT]  # every token is a query; outputs = tokens
    readout_attention: AttentionIndex[ArrayT]  # for the last layer: the same keys; outputs = readouts
    readout_indices: ArrayT  # (readouts,), int64: the tokens whose last hidden states are needed
    readout_weights: ArrayT  # (scores * roles, readouts), float32: 1/n on the n tokens of a `TokenRole`
    features: dict[str, ArrayT]  # the fusion's, from `FeatureExtractor.collate_features`

    def map_arrays(self, function: Callable[[str, ArrayT], ResultT]) -> "PackedBatch[ResultT]":
        """Return a batch of `function(stored name, array)`, which is called once for each distinct array."""
        results: dict[str, ResultT] = {}

        def apply(name: str, array: ArrayT) -> ResultT:
            if name not in results:
                results[name] = function(name, array)
            return results[name]

        def map_index(index: AttentionIndex[ArrayT], names: Mapping[str, str]) -> AttentionIndex[ResultT]:
            buckets = tuple(
                BucketIndex(
                    apply(f"{names['query_indices']}_{number}", bucket.query_indices),
                    apply(f"{names['key_indices']}_{number}", bucket.key_indices),
                    None if bucket.links is None else apply(f"{names['links']}_{number}", bucket.links),
                )
                for number, bucket in enumerate(index.buckets)
            )
            return AttentionIndex(buckets, apply(names["output_indices"], index.output_indices))

        batch = PackedBatch(
            **{field: apply(name, getattr(self, field)) for field, name in BATCH_INPUTS.items()},
            attention=map_index(self.attention, ATTENTION_INPUTS),
            readout_attention=map_index(self.readout_attention, READOUT_ATTENTION_INPUTS),
            features={},
        )
        if reserved_names := results.keys() & self.features.keys():
            raise ValueError(f"The fusion's features {sorted(reserved_names)} have the names of other model inputs.")
        return batch._replace(features={name: function(name, array) for name, array in self.features.items()})

    def to_named_arrays(self) -> dict[str, ArrayT]:
        """Return every array under its stored name, which is the name of an export's input."""
        arrays: dict[str, ArrayT] = {}
        self.map_arrays(arrays.setdefault)
        return arrays
