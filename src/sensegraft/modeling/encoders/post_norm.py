"""The original Transformer layer, with a LayerNorm after each residual sum. Most families use it."""

from collections.abc import Callable

from torch import Tensor, nn

from sensegraft.modeling.dropout import apply_dropout
from sensegraft.modeling.encoders.base import EncoderLayer


class PostNormLayer(EncoderLayer):
    def __init__(
        self,
        *,
        qkv: tuple[nn.Linear, nn.Linear, nn.Linear],
        attention_output: nn.Module,
        attention_norm: nn.Module,
        feed_forward: tuple[nn.Module, Callable[[Tensor], Tensor], nn.Module],
        output_norm: nn.Module,
        head_count: int,
        attention_dropout: float,
        attention_output_dropout: float,
        output_dropout: float,
    ) -> None:
        super().__init__()
        self.query, self.key, self.value = qkv
        self.attention_output, self.attention_norm = attention_output, attention_norm
        self.intermediate, self.activation, self.output = feed_forward
        self.output_norm = output_norm
        self.attention_scale = (self.query.out_features // head_count) ** -0.5
        self.attention_dropout = attention_dropout
        self.attention_output_dropout, self.output_dropout = attention_output_dropout, output_dropout

    def project_qkv(self, hidden_states: Tensor, position_ids: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return self.query(hidden_states), self.key(hidden_states), self.value(hidden_states)

    def project_attention_output(self, attended: Tensor, residual: Tensor) -> Tensor:
        update = apply_dropout(self.attention_output(attended), self.attention_output_dropout, self.training)
        return self.attention_norm(residual + update)

    def apply_feed_forward(self, hidden_states: Tensor, extra_input: Tensor | None) -> Tensor:
        inputs = hidden_states if extra_input is None else hidden_states + extra_input
        update = self.output(self.activation(self.intermediate(inputs)))
        return self.output_norm(hidden_states + apply_dropout(update, self.output_dropout, self.training))
