"""Eq. 11-12: a linear map of the concept embedding is added to the input of each feed-forward block."""

from torch import Tensor, nn

from sensegraft.config import ReaderConfig
from sensegraft.fusions.concept_vectors.module import VectorFusion
from sensegraft.modeling.encoders.base import EncoderShape
from sensegraft.modeling.fusion import create_zero_linear


class LinearFusion(VectorFusion):
    def __init__(self, config: ReaderConfig, shape: EncoderShape) -> None:
        super().__init__(config, shape)
        indices = self.settings.get_layer_indices(range(shape.layer_count))
        self.layers = nn.ModuleDict(
            {str(index): create_zero_linear(self.knowledge_size, shape.hidden_size) for index in indices}
        )

    def get_feed_forward_input(self, layer_index: int, knowledge: Tensor) -> Tensor | None:
        key = str(layer_index)
        return self.layers[key](knowledge) if key in self.layers else None
