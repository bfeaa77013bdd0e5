"""A model's parameters under their stored names."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from sensegraft.errors import InputError
from sensegraft.modeling.model import MultipleChoiceModel
from sensegraft.stored_names import WEIGHT_PREFIXES


def get_stored_name(model: MultipleChoiceModel, module_name: str, parameter_name: str) -> str:
    """Return the safetensors key of a parameter of the module "fusion" or "head"."""
    stored_names = getattr(model, module_name).stored_attribute_names
    components = (stored_names.get(component, component) for component in parameter_name.split("."))
    return WEIGHT_PREFIXES[module_name] + ".".join(components)


def get_added_parameters(model: MultipleChoiceModel) -> dict[str, nn.Parameter]:
    """Return the parameters of the fusion and the head."""
    return {
        get_stored_name(model, module_name, name): parameter
        for module_name, module in (("fusion", model.fusion), ("head", model.head))
        for name, parameter in module.named_parameters()
    }


def get_trainable_parameters(model: MultipleChoiceModel) -> dict[str, nn.Parameter]:
    pretrained = {
        WEIGHT_PREFIXES["encoder"] + name: value for name, value in model.encoder.pretrained.named_parameters()
    }
    return {name: value for name, value in (pretrained | get_added_parameters(model)).items() if value.requires_grad}


def save_parameters(parameters: Mapping[str, Tensor], path: Path) -> None:
    save_file({name: value.detach().cpu() for name, value in parameters.items()}, path)


def read_weights(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path} is corrupt ({error}). Copy the reader again.") from None


@torch.no_grad()
def assign_weights(parameters: Mapping[str, Tensor], weights: Mapping[str, Tensor], source: object) -> None:
    """Copy `weights`, which were read from `source`, into every one of `parameters`."""
    for name, parameter in parameters.items():
        if name not in weights or weights[name].shape != parameter.shape:
            raise InputError(f"{source} belongs to another reader: it has no {name} of shape {list(parameter.shape)}.")
        parameter.copy_(weights[name])


def load_added_parameters(model: MultipleChoiceModel, path: Path) -> None:
    parameters, weights = get_added_parameters(model), read_weights(path)
    if unexpected := sorted(weights.keys() - parameters.keys()):
        raise InputError(f"{path} belongs to another reader: this one has no parameter {unexpected[0]}.")
    assign_weights(parameters, weights, path)
