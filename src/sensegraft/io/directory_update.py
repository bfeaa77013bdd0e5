"""Replacement of sensegraft's files in an existing directory, which leaves all other files where they are.

The directory itself is never renamed, so it may be a process's working directory. The manifest leaves first and
arrives last, so a directory that has a manifest is complete. The name of the backup directory records the phase:

1. The old files move to the partial backup. To undo this, move them back.
2. The partial backup is renamed to the complete backup.
3. The new files move in. To undo this, delete them and undo phases 2 and 1.
4. The complete backup is deleted.
"""

import os
import uuid
from contextlib import suppress
from pathlib import Path

from sensegraft.io.paths import get_hidden_sibling_path, remove_path
from sensegraft.stored_names import DirectoryFormat


def update_directory(directory: Path, temporary_directory: Path, directory_format: DirectoryFormat) -> None:
    """Replace the files of `directory_format` in `directory` with those in `temporary_directory`, or roll back."""
    partial_backup, complete_backup = _get_backup_paths(directory)
    old_files = list_managed_files(directory, directory_format)
    new_files = _sort_manifest_last(_list_files(temporary_directory), directory_format)
    try:
        partial_backup.mkdir()
        _move_files(old_files[::-1], directory, partial_backup)
        partial_backup.rename(complete_backup)
        _move_files(new_files, temporary_directory, directory)
    except BaseException:
        with suppress(OSError):  # the backup remains, and the next write to this directory restores it
            recover_directory(directory, directory_format)
        raise
    _discard_backup(complete_backup, directory, directory_format)
    _remove_empty_parents(old_files, directory)


def has_backup(directory: Path) -> bool:
    """Return whether an update of `directory` is in progress or was interrupted."""
    return any(path.is_dir() for path in _get_backup_paths(directory))


def recover_directory(directory: Path, directory_format: DirectoryFormat) -> None:
    """Roll back an interrupted update, or finish its cleanup. The caller must hold the output's lock."""
    partial_backup, complete_backup = _get_backup_paths(directory)
    manifest = directory / directory_format.manifest_filename
    if complete_backup.is_dir() and not partial_backup.exists() and not manifest.exists():
        for file in list_managed_files(directory, directory_format):
            (directory / file).unlink()
        complete_backup.rename(partial_backup)
    for backup in filter(Path.is_dir, (partial_backup, complete_backup)):
        if not manifest.exists() and (backup / manifest.name).exists():
            _restore_files(list_managed_files(backup, directory_format), backup, directory)
        _discard_backup(backup, directory, directory_format)


def list_managed_files(directory: Path, directory_format: DirectoryFormat) -> list[Path]:
    """Return the relative paths of sensegraft's files, manifest last. Symbolic links to directories are not entered."""
    files = {
        path.relative_to(directory)
        for pattern in (directory_format.manifest_filename, *directory_format.file_patterns)
        for path in directory.glob(pattern)
        if not path.is_dir()
    }
    return _sort_manifest_last(
        [file for file in files if not any((directory / parent).is_symlink() for parent in file.parents[:-1])],
        directory_format,
    )


def _get_backup_paths(directory: Path) -> tuple[Path, Path]:
    return get_hidden_sibling_path(directory, "previous"), get_hidden_sibling_path(directory, "replaced")


def _discard_backup(backup: Path, directory: Path, directory_format: DirectoryFormat) -> None:
    """Delete sensegraft's files from `backup`, and return any others to `directory`.

    Version 0.1 renamed the whole directory to the partial backup's path, so a backup can contain a user's files.
    """
    remove_path(backup / directory_format.manifest_filename)  # first, so that a partly deleted backup is never restored
    managed_files = list_managed_files(backup, directory_format)
    managed_directories = {Path(pattern).parent for pattern in directory_format.file_patterns}
    for path in backup.rglob("*"):
        if path.is_dir() and not path.is_symlink() and path.relative_to(backup) not in managed_directories:
            (directory / path.relative_to(backup)).mkdir(parents=True, exist_ok=True)
    _restore_files([file for file in _list_files(backup) if file not in managed_files], backup, directory)
    if set(_list_files(backup)) <= set(managed_files):
        remove_path(backup)
    else:  # a user's file exists in both directories
        backup.rename(directory / f"recovered-{uuid.uuid4().hex[:8]}")


def _restore_files(files: list[Path], backup: Path, directory: Path) -> None:
    _move_files([file for file in files if not os.path.lexists(directory / file)], backup, directory)


def _list_files(directory: Path) -> list[Path]:
    return [path.relative_to(directory) for path in directory.rglob("*") if path.is_symlink() or not path.is_dir()]


def _sort_manifest_last(files: list[Path], directory_format: DirectoryFormat) -> list[Path]:
    return sorted(files, key=lambda file: (file == Path(directory_format.manifest_filename), file))


def _move_files(files: list[Path], source_directory: Path, target_directory: Path) -> None:
    for file in files:
        (target_directory / file).parent.mkdir(parents=True, exist_ok=True)
        (source_directory / file).replace(target_directory / file)


def _remove_empty_parents(files: list[Path], directory: Path) -> None:
    for parent in sorted({parent for file in files for parent in file.parents[:-1]}, reverse=True):
        with suppress(OSError):
            if not (directory / parent).samefile(Path.cwd()):
                (directory / parent).rmdir()
