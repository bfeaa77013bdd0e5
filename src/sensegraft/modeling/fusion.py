"""`FusionModule`: the part of a fusion that has parameters, and the points at which it modifies the encoder."""

from collections.abc import Mapping
from typing import ClassVar

from torch import Tensor, nn

from sensegraft.config import ReaderConfig
from sensegraft.modeling.attention import BlockAttention
from sensegraft.modeling.encoders.base import EncoderShape
from sensegraft.preprocessing.batch import PackedBatch


class FusionModule(nn.Module):
    """The base class modifies nothing. A subclass must start as a no-op, so that step 0 is the pretrained encoder.

    Only parameters are saved, so a buffer must be derived from `config`.

    Attributes:
        stored_attribute_names: The name under which an attribute is saved, where that differs from its own.
    """

    stored_attribute_names: ClassVar[Mapping[str, str]] = {}

    def __init__(self, config: ReaderConfig, shape: EncoderShape) -> None:
        super().__init__()
        self.config, self.settings = config, config.get_fusion_settings()

    def encode_knowledge(self, batch: PackedBatch[Tensor]) -> Tensor:
        """Return (tokens, any size), which the other methods receive as `knowledge`."""
        return batch.option_attention_bias.new_zeros(batch.token_ids.shape[0], 1)

    def fuse_embeddings(self, word_embeddings: Tensor, knowledge: Tensor) -> Tensor:
        """Return the word embeddings, (tokens, embedding size), that enter the encoder's embedding layer."""
        return word_embeddings

    def fuse_layer_input(
        self, layer_index: int, hidden_states: Tensor, knowledge: Tensor, attention: BlockAttention
    ) -> Tensor:
        """Return the hidden states, (tokens, hidden size), that enter a layer."""
        return hidden_states

    def get_link_bias(self, layer_index: int) -> Tensor | None:
        """Return (link features, heads): the bias of a layer's attention scores on `EncodedSequence.links`."""
        return None

    def get_feed_forward_input(self, layer_index: int, knowledge: Tensor) -> Tensor | None:
        """Return (rows of `knowledge`, hidden size), to add to the input of a layer's feed-forward block."""
        return None

    def convert_weight(self, name: str, weight: Tensor, previous_config: ReaderConfig) -> Tensor | None:
        """Return the initial value of the parameter `name`, given its value in the reader that training starts from.

        That reader has the same fusion, and `previous_config`. None means that the weight cannot be reused.
        """
        return weight


def create_zero_linear(input_size: int, output_size: int) -> nn.Linear:
    linear = nn.Linear(input_size, output_size, bias=False)
    nn.init.zeros_(linear.weight)
    return linear
