"""A check that an output file does not replace an input of the same command."""

from collections.abc import Iterable
from pathlib import Path

from sensegraft.errors import InputError
from sensegraft.io.paths import split_source_part


def is_input_file(output_path: Path, source: str) -> bool:
    """Return whether `output_path` is the file that `source` names, under any name and ignoring a `#part` suffix."""
    source_path, _ = split_source_part(source)
    return output_path.is_file() and source_path.exists() and output_path.samefile(source_path)


def check_output_is_not_input(output_path: Path, option_name: str, sources: Iterable[str]) -> None:
    """Raise InputError if `output_path` is one of `sources`."""
    for source in sources:
        if is_input_file(output_path, source):
            raise InputError(f"{option_name} {output_path} would replace the input {source}. Choose another path.")


def list_data_files(data: str) -> list[str]:
    """Return the files that loading `data` may read: a file and its `-labels.lst`, or the files in a directory."""
    path, _ = split_source_part(data)
    if path.is_dir():
        files = filter(Path.is_file, path.rglob("*"))
        return [str(file) for file in files if file.suffix.lower() != ".lst" or file.name.endswith("-labels.lst")]
    return [str(path), str(path.parent / f"{Path(path.name.removesuffix('.gz')).stem}-labels.lst")]


def list_stored_files(sources: Iterable[str]) -> list[str]:
    """Return `sources`, with each reader or knowledge directory expanded to its files other than command outputs."""
    files = list(sources)
    for directory in filter(Path.is_dir, list(map(Path, files))):
        files += [str(file) for file in directory.rglob("*") if file.suffix not in (".html", ".jsonl", ".csv", ".lst")]
    return files
