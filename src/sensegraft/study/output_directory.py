"""Writing and deleting in a study's output directory, without touching a file that the user wrote or edited."""

import hashlib
import logging
from contextlib import suppress
from pathlib import Path

from sensegraft.errors import InputError
from sensegraft.io.atomic_write import write_atomically
from sensegraft.io.manifest import read_manifest, write_manifest
from sensegraft.io.paths import remove_path
from sensegraft.io.streams import translate_read_errors
from sensegraft.stored_names import (
    READER_FORMAT,
    STUDY_CHECKSUMS_FILENAME,
    STUDY_DIFFERENCE_PLOT_FILENAME,
    STUDY_FRACTION_PLOT_FILENAME,
    STUDY_REPORT_FILENAME,
    STUDY_RESULTS_FILENAME,
    STUDY_RUNS_DIRECTORY,
    STUDY_SEEDS_FILENAME,
)

CHECKSUMS_FORMAT_VERSION = 1
# A directory of format 1 has no checksums. Its tables are recognized by these bytes, and its plots by their links.
_SIGNATURES = {
    STUDY_REPORT_FILENAME: b"Accuracy is in percent: the mean",
    STUDY_RESULTS_FILENAME: b"group,row,seeds,dev_mean,dev_spread,",
    STUDY_SEEDS_FILENAME: b"group,row,seed,run,dev,test",
}
_REPORT_FILENAMES = (*_SIGNATURES, STUDY_DIFFERENCE_PLOT_FILENAME, STUDY_FRACTION_PLOT_FILENAME)

logger = logging.getLogger(__name__)


def check_output_directory(directory: Path) -> None:
    """Raise `InputError` unless `directory` is new, empty, or a study's with no foreign file under a report's name."""
    if not directory.exists():
        return
    if not (directory / STUDY_RUNS_DIRECTORY).is_dir() and (directory.is_file() or any(directory.glob("[!.]*"))):
        raise InputError(f"{directory} is not empty and is not a study's output. Choose a new or empty --out.")
    for path in (directory / filename for filename in _REPORT_FILENAMES):
        if not _is_replaceable(path):
            raise InputError(f"{path} was edited, or was not written by a study. Rename it, or choose another --out.")


def write_report_file(path: Path, content: bytes) -> None:
    """Write one file of the report, unless it was edited since the study began. The caller holds the report's lock."""
    if not _is_replaceable(path):
        logger.warning("%s was edited, so it is not updated. Rename it to get a current one.", path)
        return
    # The checksums of both versions are saved first, so that an interruption leaves a recognized file.
    versions = [content, path.read_bytes()] if path.exists() else [content]
    checksums = _read_checksums(path.parent) | {path.name: list(map(_compute_checksum, versions))}
    with write_atomically(path.with_name(STUDY_CHECKSUMS_FILENAME), overwrite=True) as temporary_path:
        write_manifest(temporary_path, CHECKSUMS_FORMAT_VERSION, checksums)
    with write_atomically(path, overwrite=True) as temporary_path:
        temporary_path.write_bytes(content)


def remove_reader(directory: Path) -> None:
    """Delete a saved reader's files, and the directories that become empty."""
    patterns = (READER_FORMAT.manifest_filename, *READER_FORMAT.file_patterns)
    for path in [path for pattern in patterns for path in directory.glob(pattern)]:
        remove_path(path)
    for subdirectory in sorted({directory / Path(pattern).parent for pattern in patterns}, reverse=True):
        with suppress(OSError):
            subdirectory.rmdir()


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return not path.exists()
    with translate_read_errors(path):
        content = path.read_bytes()
    if checksums := _read_checksums(path.parent).get(path.name):
        return _compute_checksum(content) in checksums
    if path.name in _SIGNATURES:
        return _SIGNATURES[path.name] in content
    report_path = path.with_name(STUDY_REPORT_FILENAME)
    return report_path.is_file() and f"![]({path.name})".encode() in report_path.read_bytes()


def _read_checksums(directory: Path) -> dict[str, list[str]]:
    path = directory / STUDY_CHECKSUMS_FILENAME
    return read_manifest(path, CHECKSUMS_FORMAT_VERSION) if path.exists() else {}


def _compute_checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
