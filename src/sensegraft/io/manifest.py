"""Versioned JSON manifests."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sensegraft.errors import InputError

Migration = Callable[[dict[str, Any]], dict[str, Any]]


def write_manifest(path: Path, version: int, content: dict[str, Any], *, indent: int | None = 2) -> None:
    """Write `content` as JSON, with `version` under the key `format_version`."""
    path.write_text(json.dumps({"format_version": version, **content}, indent=indent) + "\n", encoding="utf-8")


def read_manifest(path: Path, version: int, *, migrations: Mapping[int, Migration] | None = None) -> dict[str, Any]:
    """Return a manifest in format `version`, without its `format_version`.

    Args:
        path: The manifest file.
        version: The current format version. A newer manifest raises InputError.
        migrations: For each older version whose content differs, the function that upgrades it to the next.
    """
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        stored_version = content.pop("format_version")
        is_newer = stored_version > version
        for from_version, migrate in sorted((migrations or {}).items()):
            if stored_version <= from_version:
                content = migrate(content)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is corrupt ({error}). Copy or build its directory again.") from None
    if is_newer:
        raise InputError(f"{path.parent} was written by a newer sensegraft. Upgrade sensegraft to open it.")
    return content
