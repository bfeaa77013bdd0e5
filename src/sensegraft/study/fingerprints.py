"""Content hashes of the files that a run reads."""

import hashlib
import json
from functools import cache
from pathlib import Path

from sensegraft.io.streams import translate_read_errors
from sensegraft.stored_names import MODEL_CARD_FILENAME, READER_FORMAT, READER_MANIFEST

_READER_PATTERNS = (READER_MANIFEST, *(name for name in READER_FORMAT.file_patterns if name != MODEL_CARD_FILENAME))
# The files from which Transformers loads a model and its tokenizer.
_CHECKPOINT_PATTERNS = (
    "config.json",
    "*.safetensors",
    "pytorch_model*.bin",
    "*.index.json",
    "tokenizer*.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.*",
    "merges.txt",
    "*.model",
)


def hash_json(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def hash_file(path: Path) -> str:
    """Return the SHA-256 of a file. A process reads it again only if its size or timestamps change."""
    with translate_read_errors(path):
        status = path.stat()
        return _hash_file_version(path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def hash_encoder(directory: Path) -> str:
    """Hash the files of a saved reader or a checkpoint that affect its outputs."""
    patterns = _READER_PATTERNS if (directory / READER_MANIFEST).exists() else _CHECKPOINT_PATTERNS
    paths = {path for pattern in patterns for path in directory.glob(pattern) if path.is_file()}
    return hash_json({path.relative_to(directory).as_posix(): hash_file(path) for path in paths})


@cache
def _hash_file_version(path: Path, *version: int) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
