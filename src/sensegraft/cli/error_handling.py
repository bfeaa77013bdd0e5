"""Conversion of errors that are not bugs to a one-line message and an exit status."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from sensegraft.errors import InputError, is_out_of_memory

FAILURE_STATUS = 1
INPUT_ERROR_STATUS = 2


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Exit without a traceback on invalid input, a full disk, a failed allocation or a closed pipe."""
    try:
        try:
            yield
        except SystemExit:
            _flush_stdout()  # Otherwise the last write would fail during interpreter shutdown.
            raise
    except InputError as error:
        _exit(INPUT_ERROR_STATUS, str(error))
    except BrokenPipeError:
        _exit(FAILURE_STATUS)
    except Exception as error:
        if is_out_of_memory(error):
            _exit(
                FAILURE_STATUS,
                "Out of memory. Close other programs, split the input, use a smaller encoder, "
                "or train with a lower --max-length.",
            )
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            _exit(
                FAILURE_STATUS,
                f"Cannot write {error.filename or 'the output'}: the disk is full ({error.strerror}). "
                "Free some space, or write to another disk.",
            )
        raise


def _flush_stdout() -> None:
    if sys.stdout is not None:
        sys.stdout.flush()


def _exit(status: int, message: str | None = None) -> NoReturn:
    try:
        _flush_stdout()
    except OSError:
        # Discard the buffer, so that the interpreter's final flush does not report the error again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if message is not None:
        print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
