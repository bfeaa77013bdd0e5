"""Translation of the exceptions that libraries raise for a failed write into InputError."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sensegraft.errors import InputError, is_out_of_memory

_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT)
# safetensors and tokenizers format Rust's io::Error into the message of an exception that has no errno.
_RUST_OS_ERROR = re.compile(r"([^:]+) \(os error \d+\)")
_RUST_DISK_FULL = re.compile(r"No space left|quota exceeded|\(os error 112\)")  # 112 is Windows' ERROR_DISK_FULL
# torch.save and numpy.save report a short write without its cause.
_SHORT_WRITE = re.compile(
    r"enforce fail at inline_container.*unexpected pos|PytorchStreamWriter failed|\d+ requested and \d+ written"
)
_TORCH_OPEN_FAILURE = re.compile(r"open file failed with strerror: (.+)")


@contextmanager
def translate_write_errors(target: Path) -> Iterator[None]:
    """Raise InputError for a failed write to `target`. Other exceptions, including out-of-memory, propagate."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        description = _describe_write_error(error)
        if description is None:
            raise
        raise InputError(f"Cannot write {target}: {description}") from None


def _describe_write_error(error: Exception) -> str | None:
    """Return the cause and the remedy, or None if `error` is not a write error."""
    message = str(error)
    if is_out_of_memory(error):
        return None
    if getattr(error, "errno", None) in _DISK_FULL_ERRNOS or _RUST_DISK_FULL.search(message):
        return "the disk is full. Free some space, or choose an output on another disk."
    if _SHORT_WRITE.search(message):
        return "a write was incomplete, usually because the disk is full. Check free space."
    if isinstance(error, OSError):
        reason = error.strerror or message
    elif match := _RUST_OS_ERROR.search(message) or _TORCH_OPEN_FAILURE.search(message):
        reason = match[1].strip()
    else:
        return None
    return f"{reason}. Check the path and its permissions, and that no other program has the output open."
