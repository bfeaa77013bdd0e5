"""Locked, all-or-nothing writes of output files and directories."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sensegraft.errors import InputError
from sensegraft.io.directory_update import has_backup, recover_directory, update_directory
from sensegraft.io.paths import get_hidden_sibling_path, remove_path
from sensegraft.io.write_errors import translate_write_errors
from sensegraft.stored_names import DirectoryFormat

__all__ = ["check_output_path", "lock_output", "remove_path", "translate_write_errors", "write_atomically"]


def check_output_path(target: Path, *, overwrite: bool, directory_format: DirectoryFormat | None = None) -> None:
    """Raise InputError unless `target` may be written. An interrupted update of a directory is rolled back first.

    Args:
        target: The output path.
        overwrite: Whether an existing output may be replaced.
        directory_format: The format of an output directory, or None if the output is a file. An existing directory
            must be empty or contain this format's manifest.
    """
    if directory_format is not None and has_backup(target):
        with lock_output(target), translate_write_errors(target):
            recover_directory(target.resolve(), directory_format)
    if not target.exists():
        return
    if directory_format is None:
        if not target.is_file():
            actual_type = "a directory" if target.is_dir() else "a device or pipe"
            raise InputError(f"{target} is {actual_type}, and the output is a file. Choose another path.")
    elif not target.is_dir():
        raise InputError(f"{target} is a file, and the output is a directory. Choose another path.")
    elif not any(target.iterdir()):
        return
    else:
        _check_existing_directory(target, directory_format)
    if not overwrite:
        raise InputError(f"{target} already exists. Choose another name, or pass --overwrite (overwrite=True).")


@contextmanager
def lock_output(target: Path, *, wait: bool = False) -> Iterator[None]:
    """Hold a reentrant lock on an output path. The operating system releases it if the process dies.

    Args:
        target: The output path, which need not exist.
        wait: Whether to block while another process holds the lock, instead of raising InputError.
    """
    lock_path = get_hidden_sibling_path(target, "lock")
    lock = FileLock(lock_path, is_singleton=True)
    with translate_write_errors(target):
        lock_path.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=wait)
        except Timeout:
            raise InputError(f"Another run is writing {target}. Wait for it, or choose another output.") from None
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            remove_path(lock_path)  # before the release: filelock retries if the file that it locked was unlinked
        lock.release()


@contextmanager
def write_atomically(
    target: Path, *, overwrite: bool = False, directory_format: DirectoryFormat | None = None
) -> Iterator[Path]:
    """Yield a temporary path whose content becomes `target` if the block raises no exception.

    Args:
        target: The output path.
        overwrite: Whether an existing output may be replaced.
        directory_format: The format of an output directory, or None if the output is a file. In an existing
            directory, only the files that the format lists are replaced or deleted.

    Yields:
        An empty directory, or the path of a file to create.
    """
    resolved_target, temporary_path = target.resolve(), get_hidden_sibling_path(target, "draft")
    with lock_output(target):
        check_output_path(target, overwrite=overwrite, directory_format=directory_format)
        remove_path(temporary_path)
        try:
            with translate_write_errors(target):
                if directory_format is not None:
                    temporary_path.mkdir()
                yield temporary_path
                if resolved_target.exists():
                    _flush_to_disk(temporary_path)
                if directory_format is not None and resolved_target.exists():
                    update_directory(resolved_target, temporary_path, directory_format)
                else:
                    temporary_path.replace(resolved_target)
        finally:
            remove_path(temporary_path)


def _check_existing_directory(directory: Path, directory_format: DirectoryFormat) -> None:
    if not (directory / directory_format.manifest_filename).exists():
        raise InputError(
            f"{directory} is not empty and contains no {directory_format.manifest_filename}. "
            "Choose a new or empty output directory."
        )
    for subdirectory in {directory / Path(pattern).parent for pattern in directory_format.file_patterns} - {directory}:
        if subdirectory.is_symlink() or subdirectory.is_file():
            raise InputError(
                f"{subdirectory} is a symbolic link or a file, and the output uses that name for a directory. "
                "Rename it, or choose another output directory."
            )


def _flush_to_disk(temporary_path: Path) -> None:
    """Make the new files durable before the old ones are deleted, in case of a power failure."""
    for path in filter(Path.is_file, (temporary_path, *temporary_path.rglob("*"))):
        # Windows flushes only a writable handle, which a read-only file does not permit.
        with suppress(PermissionError), path.open("r+b") as stream:
            os.fsync(stream.fileno())
