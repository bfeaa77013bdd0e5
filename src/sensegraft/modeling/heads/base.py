"""`Head`: from the last hidden states of the tokens that it requires to one score per option."""

from collections.abc import Mapping
from typing import Any, ClassVar

from torch import Tensor, nn

from sensegraft.enums import TokenRole
from sensegraft.modeling.encoders.base import EncoderShape
from sensegraft.settings import Settings


class Head(nn.Module):
    """What an entry point of the group `sensegraft.heads` refers to.

    Attributes:
        token_roles: The sets of tokens that the head reads. The last layer computes no others.
        settings_class: The settings that the head accepts. Each field is a keyword of `train`.
        stored_attribute_names: The name under which an attribute is saved, where that differs from its own.
    """

    token_roles: ClassVar[tuple[TokenRole, ...]]
    settings_class: ClassVar[type[Settings]] = Settings
    stored_attribute_names: ClassVar[Mapping[str, str]] = {}

    def __init__(self, settings: Any, shape: EncoderShape, *, is_residual: bool) -> None:
        """With `is_residual`, the scores are added to those of an NLI classifier, and must start at zero."""
        super().__init__()

    def forward(self, hidden_states: Tensor, role_weights: Tensor) -> Tensor:
        """Score the options.

        Args:
            hidden_states: (readouts, hidden size), in fp32.
            role_weights: (scores, len(token_roles), readouts): 1/n on each of the n tokens of a role, and else 0.
                Tokens are in sequence order.

        Returns:
            (scores,).
        """
        raise NotImplementedError
