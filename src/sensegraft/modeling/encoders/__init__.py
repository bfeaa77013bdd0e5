"""The encoder families. Only these files depend on the module names inside Transformers' models."""

from sensegraft.errors import InputError
from sensegraft.modeling.encoders.albert import AlbertEncoder
from sensegraft.modeling.encoders.base import EncoderWrapper
from sensegraft.modeling.encoders.bert import BertEncoder
from sensegraft.modeling.encoders.deberta_v2 import DebertaV2Encoder
from sensegraft.modeling.encoders.distilbert import DistilBertEncoder
from sensegraft.modeling.encoders.electra import ElectraEncoder
from sensegraft.modeling.encoders.modernbert import ModernBertEncoder
from sensegraft.modeling.encoders.roberta import RobertaEncoder, XlmRobertaEncoder

# By Transformers' `model_type`.
ENCODER_FAMILIES: dict[str, type[EncoderWrapper]] = {
    "bert": BertEncoder,
    "roberta": RobertaEncoder,
    "xlm-roberta": XlmRobertaEncoder,
    "distilbert": DistilBertEncoder,
    "electra": ElectraEncoder,
    "modernbert": ModernBertEncoder,
    "deberta-v2": DebertaV2Encoder,
    "albert": AlbertEncoder,
}


def get_encoder_family(model_type: str) -> type[EncoderWrapper]:
    if model_type not in ENCODER_FAMILIES:
        titles = ", ".join(family.title for family in ENCODER_FAMILIES.values())
        raise InputError(f"Encoders of type {model_type!r} are not supported. Choose one of these families: {titles}.")
    return ENCODER_FAMILIES[model_type]
