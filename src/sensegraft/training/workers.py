"""Data loader processes, which preprocess the next steps because one core is slower than a GPU consumes them."""

import multiprocessing
import os
import sys
import threading

import torch

MAX_WORKER_COUNT = 4


def count_workers(device: torch.device) -> int:
    """Workers are used only on Linux, where they can fork and so share the graph."""
    if device.type != "cuda" or sys.platform != "linux":
        return 0
    core_count = len(os.sched_getaffinity(0)) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    return min(max(core_count - 1, 0), MAX_WORKER_COUNT)


def exit_with_parent(worker_id: int) -> None:
    """Without this, the workers of a killed run would block forever on their full output queue."""

    def wait_for_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait_for_parent, daemon=True).start()
