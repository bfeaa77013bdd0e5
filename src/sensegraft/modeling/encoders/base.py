"""The interface through which the forward pass runs the modules of a Transformers encoder on a packed batch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import torch
from torch import Tensor, nn

from sensegraft.modeling.attention import BlockAttention, ScoreBias


@dataclass(frozen=True)
class EncoderShape:
    embedding_size: int
    hidden_size: int
    layer_count: int
    head_count: int


class EncoderLayer(nn.Module):
    """A Transformer layer. A subclass provides its projections, and the scale and bias of its attention scores."""

    attention_scale: float
    attention_dropout: float

    def forward(
        self,
        hidden_states: Tensor,
        attention: BlockAttention,
        link_bias: Tensor | None = None,
        feed_forward_input: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Run the layer.

        Args:
            hidden_states: (tokens, hidden size).
            attention: The batch's blocks. They determine which tokens get an output.
            link_bias: (link features, heads).
            feed_forward_input: (outputs, hidden size): added to the input of the feed-forward block only.

        Returns:
            The new hidden states, (outputs, hidden size), and the attention weights of the last bucket.
        """
        attended, weights = attention.compute_attention(
            *self.project_qkv(hidden_states, attention.position_ids),
            scale=self.attention_scale,
            score_bias=self.get_score_bias(attention),
            link_bias=link_bias,
            dropout_probability=self.attention_dropout if self.training else 0.0,
        )
        hidden_states = self.project_attention_output(attended, attention.select_outputs(hidden_states))
        return self.apply_feed_forward(hidden_states, feed_forward_input), weights

    def project_qkv(self, hidden_states: Tensor, position_ids: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        raise NotImplementedError

    def get_score_bias(self, attention: BlockAttention) -> ScoreBias | None:
        return None

    def cache_constants(self) -> None:
        """Precompute what depends only on the weights, which must not change afterwards."""

    def project_attention_output(self, attended: Tensor, residual: Tensor) -> Tensor:
        raise NotImplementedError

    def apply_feed_forward(self, hidden_states: Tensor, extra_input: Tensor | None) -> Tensor:
        raise NotImplementedError


class EncoderWrapper(nn.Module):
    """A family of encoders. An instance shares all its parameters with `pretrained`.

    Attributes:
        title: The family's name in messages.
        separator_count: The [SEP] tokens between the two texts of a pair.
        positions_follow_padding: Whether position ids start at the padding token's id plus one.
        pretrained: Transformers' base model, or its sequence classifier for an NLI checkpoint.
        layers: The `EncoderLayer`s.
        classifier: The sequence classifier's head, from (n, hidden size) to (n, labels), if there is one.
    """

    title: ClassVar[str]
    separator_count: ClassVar[int] = 1
    positions_follow_padding: ClassVar[bool] = False

    def __init__(self, pretrained: Any) -> None:
        super().__init__()
        self.pretrained = pretrained
        self.layers = nn.ModuleList(self.create_layers(pretrained.base_model))
        has_classifier = pretrained is not pretrained.base_model
        self.classifier = nn.Sequential(*self.list_classifier_modules(pretrained)) if has_classifier else None
        config, embedding_size = pretrained.config, pretrained.get_input_embeddings().embedding_dim
        self.shape = EncoderShape(embedding_size, config.hidden_size, len(self.layers), config.num_attention_heads)

    @classmethod
    def check_config(cls, config: Any) -> None:
        """Raise `InputError` for a variant of the family that cannot run on packed batches."""

    def create_layers(self, base_model: Any) -> Sequence[EncoderLayer]:
        raise NotImplementedError

    def list_classifier_modules(self, pretrained: Any) -> Sequence[nn.Module]:
        raise NotImplementedError

    def embed(self, word_embeddings: Tensor, position_ids: Tensor, segment_ids: Tensor) -> Tensor:
        """From (tokens, embedding size) to the first layer's input, (tokens, hidden size)."""
        raise NotImplementedError

    def adapt_attention(self, attention: BlockAttention) -> list[BlockAttention]:
        """Return `attention` as each layer needs it, computing once what several layers share."""
        return [attention] * len(self.layers)

    def apply_final_norm(self, hidden_states: Tensor) -> Tensor:
        return hidden_states

    def cache_constants(self) -> None:
        for layer in self.layers:
            cast(EncoderLayer, layer).cache_constants()

    def iter_linear_modules(self) -> Iterator[nn.Linear]:
        """Yield each distinct linear module of the layers."""
        return (module for module in self.layers.modules() if isinstance(module, nn.Linear))


def cast_to_autocast_dtype(hidden_states: Tensor) -> Tensor:
    """A post-norm residual stream is normalized twice per layer, so bf16 is precise enough and halves the traffic."""
    device_type = hidden_states.device.type
    if not torch.is_autocast_enabled(device_type):
        return hidden_states
    return hidden_states.to(torch.get_autocast_dtype(device_type))
