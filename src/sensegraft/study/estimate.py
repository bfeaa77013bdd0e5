"""Estimating the duration of runs from their operations and the device's speed at matrix multiplication."""

import time

import torch

from sensegraft.backends.devices import select_precision
from sensegraft.enums import Precision

MATRIX_SIZE = 1024
PRODUCTS_PER_SAMPLE = 4
MIN_SAMPLE_COUNT = 4
MIN_MEASUREMENT_SECONDS = 0.5
EFFICIENCY = 0.5  # the fraction of peak speed that a training step reaches, as measured on a CPU


def estimate_duration(operation_count: float, device: torch.device) -> str:
    minutes = round(operation_count / (EFFICIENCY * measure_operations_per_second(device)) / 60)
    if minutes < 2:
        return "a minute"
    return f"{minutes} minutes" if minutes < 120 else f"{minutes / 60:,.0f} hours"


def measure_operations_per_second(device: torch.device) -> float:
    dtype = torch.bfloat16 if select_precision(device) == Precision.BF16 else None
    matrix = torch.ones(MATRIX_SIZE, MATRIX_SIZE, device=device, dtype=dtype)
    durations: list[float] = []
    while len(durations) < MIN_SAMPLE_COUNT or sum(durations) < MIN_MEASUREMENT_SECONDS:
        start_time = time.perf_counter()
        [matrix @ matrix for _ in range(PRODUCTS_PER_SAMPLE)][-1].sum().item()  # item() waits for the device
        durations.append(time.perf_counter() - start_time)
    return PRODUCTS_PER_SAMPLE * 2 * MATRIX_SIZE**3 / min(durations)
