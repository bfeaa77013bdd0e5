"""ELECTRA."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from sensegraft.modeling.encoders.bert import BertEncoder


class ElectraEncoder(BertEncoder):
    title = "ELECTRA"

    def list_classifier_modules(self, pretrained: Any) -> Sequence[nn.Module]:
        return [pretrained.classifier.dense, pretrained.classifier.activation, pretrained.classifier.out_proj]

    def embed(self, word_embeddings: Tensor, position_ids: Tensor, segment_ids: Tensor) -> Tensor:
        hidden_states = super().embed(word_embeddings, position_ids, segment_ids)
        if self.shape.embedding_size == self.shape.hidden_size:
            return hidden_states
        return self.pretrained.base_model.embeddings_project(hidden_states)
