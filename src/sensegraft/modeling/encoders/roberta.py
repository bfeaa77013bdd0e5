"""RoBERTa and XLM-R."""

from collections.abc import Sequence
from typing import Any

from torch import nn

from sensegraft.modeling.encoders.bert import BertEncoder


class RobertaEncoder(BertEncoder):
    title = "RoBERTa"
    separator_count = 2
    positions_follow_padding = True

    def list_classifier_modules(self, pretrained: Any) -> Sequence[nn.Module]:
        return [pretrained.classifier.dense, nn.Tanh(), pretrained.classifier.out_proj]


class XlmRobertaEncoder(RobertaEncoder):
    title = "XLM-R"
