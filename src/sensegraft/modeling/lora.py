"""Low-rank adaptation (LoRA, Hu et al., 2021) of the encoder's layers, through peft."""

from collections.abc import Iterator
from contextlib import contextmanager

from sensegraft.modeling.model import MultipleChoiceModel

# The update is scaled by LORA_ALPHA / rank, so that one learning rate suits every rank.
LORA_ALPHA = 16


@contextmanager
def use_lora(model: MultipleChoiceModel, rank: int) -> Iterator[None]:
    """Freeze the encoder and add an adapter to each linear module of its layers. On exit, merge the adapters."""
    from peft import LoraConfig, get_peft_model

    family, pretrained = type(model.encoder), model.encoder.pretrained
    linear_modules = set(model.encoder.iter_linear_modules())
    names = [name for name, module in pretrained.named_modules() if module in linear_modules]
    adapted = get_peft_model(pretrained, LoraConfig(r=rank, lora_alpha=LORA_ALPHA, target_modules=names))
    # peft replaces modules inside `pretrained`, and a wrapper refers to the ones that it was created with.
    model.encoder = family(pretrained).train(model.training)
    yield
    adapted.merge_and_unload()
    model.encoder = family(pretrained).train(model.training)
