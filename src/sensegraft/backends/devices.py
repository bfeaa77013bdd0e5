"""Selecting torch's device and precision."""

import os

import torch

from sensegraft.enums import Precision
from sensegraft.errors import InputError, format_value


def select_device(name: str | None = None) -> torch.device:
    """Return the device `name`, such as "cpu", "cuda:1" or "mps". By default, the accelerator if there is one."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name is None:
        return accelerator or torch.device("cpu")
    available = ["cpu"]
    if accelerator is not None:
        indexed = [f"{accelerator.type}:{index}" for index in range(torch.accelerator.device_count())]
        available += [accelerator.type, *indexed]
    if str(name) not in available:
        raise InputError(f"device is {format_value(name)}, and the available devices are: {', '.join(available)}.")
    return torch.device(name)


def select_precision(device: torch.device) -> Precision:
    """Select bf16 only where the hardware multiplies in it: emulated, it is slower than fp32."""
    if os.environ.get("SENSEGRAFT_PRECISION") == Precision.FP32:
        return Precision.FP32
    if device.type == "cuda":
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bf16 = device.type == "cpu" and (
            torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
        )
    return Precision.BF16 if has_bf16 else Precision.FP32
