"""Dynamic int8 quantization, after SmoothQuant (Xiao et al., 2023) has removed the activation outliers."""

from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

from sensegraft.modeling.model import MultipleChoiceModel

MIN_OUTLIER_RATIO = 20  # of a linear module's largest input channel to its median one


@torch.no_grad()
def smooth_outliers(model: MultipleChoiceModel, run_calibration: Callable[[], object]) -> None:
    """Rescale input channels and weights so that the outputs are unchanged.

    A few input channels are up to a hundred times as large as the others, and int8 has one scale for all. Each is
    divided by the square root of its ratio to the median, and its weights are multiplied by that.
    """
    maxima: dict[nn.Module, Tensor] = {}

    def record_maxima(linear: nn.Module, inputs: tuple[Tensor]) -> None:
        maximum = inputs[0].abs().amax(dim=0)
        maxima[linear] = torch.maximum(maxima.get(linear, maximum), maximum)

    hooks = [linear.register_forward_pre_hook(record_maxima) for linear in model.encoder.iter_linear_modules()]
    run_calibration()
    for hook in hooks:
        hook.remove()
    for linear, maximum in maxima.items():
        if maximum.max() > MIN_OUTLIER_RATIO * maximum.median() > 0:
            scale = (maximum / maximum.median()).clamp(min=1).sqrt()
            linear.get_parameter("weight").mul_(scale)
            linear.register_buffer("input_scale", 1 / scale)
            linear.register_forward_pre_hook(lambda linear, inputs: inputs[0] * linear.input_scale)


def quantize_model(source_path: Path, output_path: Path) -> None:
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    model = onnx.load(source_path)
    del model.graph.value_info[:]  # the quantizer transposes weights, which then conflict with their recorded shapes
    # Without VNNI, x86 kernels sum pairs of products in 16 bits, which saturates unless the weights have only 7 bits.
    quantize_dynamic(model, output_path, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)
