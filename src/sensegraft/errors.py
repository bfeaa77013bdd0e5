"""InputError, which reports invalid input as opposed to a bug in sensegraft, and functions that classify errors."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

# torch's CPU allocator and ONNX Runtime have no exception type for a failed allocation.
_ALLOCATION_FAILURE = re.compile(
    r"DefaultCPUAllocator: (can't allocate|not enough) memory|CUDA error: out of memory|MPS backend out of memory"
    r"|Failed to allocate memory|std::bad_alloc|bad allocation|Cannot allocate memory"
)


class InputError(ValueError):
    """An error that the user can correct. The message names the location, the cause and the remedy."""


@contextmanager
def add_error_context(location: object) -> Iterator[None]:
    """Prefix the message of an InputError with `location`, such as the file or row that is being read."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{location}: {error}") from None


def is_out_of_memory(error: BaseException) -> bool:
    """Return whether `error` is a failed allocation in Python, torch or ONNX Runtime. Imports neither library."""
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return True
    if isinstance(error, OSError):
        return error.errno == errno.ENOMEM
    is_native_error = isinstance(error, RuntimeError) or type(error).__module__.startswith("onnxruntime")
    return is_native_error and bool(_ALLOCATION_FAILURE.search(str(error)))


def require_extra(extra: str, *modules: str) -> None:
    """Raise InputError, naming the optional dependency group `extra`, unless all `modules` are installed."""
    for module in modules:
        if find_spec(module) is None:
            raise InputError(
                f'This needs {module}, which is not installed. In a clone of sensegraft, run: pip install ".[{extra}]"'
            )


def format_value(text: object, width: int = 60) -> str:
    """Quote a user's value for an error message, on one line of at most `width` characters."""
    line = " ".join(str(text).split())
    return repr(line if len(line) <= width else line[: width - 1] + "…")
