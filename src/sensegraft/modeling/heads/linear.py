"""`linear`: a linear function of the mean of an option's summary tokens."""

from torch import Tensor, nn

from sensegraft.enums import TokenRole
from sensegraft.modeling.encoders.base import EncoderShape
from sensegraft.modeling.fusion import create_zero_linear
from sensegraft.modeling.heads.base import Head
from sensegraft.settings import Settings
from sensegraft.stored_names import WEIGHT_NAME_COMPONENTS


class LinearHead(Head):
    token_roles = (TokenRole.OPTION_SUMMARY,)
    stored_attribute_names = WEIGHT_NAME_COMPONENTS

    def __init__(self, settings: Settings, shape: EncoderShape, *, is_residual: bool) -> None:
        super().__init__(settings, shape, is_residual=is_residual)
        self.linear = create_zero_linear(shape.hidden_size, 1)
        if not is_residual:
            nn.init.normal_(self.linear.weight, std=0.02)

    def forward(self, hidden_states: Tensor, role_weights: Tensor) -> Tensor:
        return self.linear(role_weights[:, 0] @ hidden_states)[:, 0]
