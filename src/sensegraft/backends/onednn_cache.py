"""The capacity of the caches of compiled CPU kernels. oneDNN compiles one per shape, up to hundreds of MB in total."""

import os

BATCH_CACHE_CAPACITY = 16  # a file's questions are sorted by length, so a shape seldom recurs
DEFAULT_CACHE_CAPACITY = 256  # training in `shared` has many shapes in each step
SERVER_CACHE_CAPACITY = 1024  # shapes arrive in any order


def set_kernel_cache_capacity(capacity: int) -> None:
    """Set it for oneDNN and for torch. Only the first call in a process has an effect, and the user's setting wins."""
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, str(capacity))
