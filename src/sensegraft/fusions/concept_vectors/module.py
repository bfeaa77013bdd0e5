"""The concept embedding (CE) of each token, Eq. 16-18."""

import torch
from torch import Tensor, nn

from sensegraft.config import ReaderConfig
from sensegraft.fusions.concept_vectors.token_tags import TAG_IDS
from sensegraft.modeling.attention import ATTENTION_MASK_VALUE
from sensegraft.modeling.encoders.base import EncoderShape
from sensegraft.modeling.fusion import FusionModule, create_zero_linear
from sensegraft.preprocessing.batch import PackedBatch
from sensegraft.stored_names import CONCEPT_INDICES_INPUT, CONCEPT_VECTORS_INPUT, TAGS_INPUT, WEIGHT_NAME_COMPONENTS

TAG_EMBEDDING_SIZE = 50
# The mask channel needs the new parameters' high learning rate, at which unit-length vectors would overfit.
CONCEPT_SCALE = 0.25


class VectorFusion(FusionModule):
    """CE is zero for a masked token. For the others, one channel is 1 and acts as the bias term of the equations."""

    stored_attribute_names = WEIGHT_NAME_COMPONENTS

    def __init__(self, config: ReaderConfig, shape: EncoderShape) -> None:
        super().__init__(config, shape)
        concept_size = config.vector_size + 1 if config.vector_size else 0
        self.knowledge_size = concept_size + TAG_EMBEDDING_SIZE * len(self.settings.attributes)
        self.concept_scorer = create_zero_linear(concept_size, 1) if concept_size else None
        self.tag_embeddings = nn.ModuleList(
            nn.Embedding(len(TAG_IDS[name]) + 1, TAG_EMBEDDING_SIZE, padding_idx=0) for name in self.settings.attributes
        )
        with torch.no_grad():
            for weight in self.tag_embeddings.parameters():
                weight.mul_(TAG_EMBEDDING_SIZE**-0.5)  # about unit length, like concept vectors

    def encode_knowledge(self, batch: PackedBatch[Tensor]) -> Tensor:
        parts = [
            embedding(batch.features[TAGS_INPUT][:, column]) for column, embedding in enumerate(self.tag_embeddings)
        ]
        if self.concept_scorer is not None:
            # Eq. 17-18: a token in several concepts gets their softmax-weighted sum.
            inputs = batch.features[CONCEPT_VECTORS_INPUT]
            vectors = torch.cat([inputs[..., :-1] * CONCEPT_SCALE, inputs[..., -1:]], dim=-1)
            scores = self.concept_scorer(vectors).float().masked_fill(vectors[..., -1:] == 0, ATTENTION_MASK_VALUE)
            sums = (scores.softmax(dim=1) * vectors).sum(dim=1)
            parts.insert(0, sums.index_select(0, batch.features[CONCEPT_INDICES_INPUT]))
        return torch.cat(parts, dim=-1)

    def convert_weight(self, name: str, weight: Tensor, previous_config: ReaderConfig) -> Tensor | None:
        return weight if previous_config.get_fusion_settings().attributes == self.settings.attributes else None
