"""Upgrades of a reader's manifest, from each released format to the next. They use stored names only."""

from typing import Any

from sensegraft.io.manifest import Migration

READER_FORMAT_VERSION = 3

_FORMAT_2_FUSION_SETTINGS = {
    "gate": ("hops", "attributes"),
    "linear": ("hops", "attributes", "layers"),
    "attention": ("hops", "attributes", "layers"),
    "links": ("layers",),
}


def _migrate_from_format_1(manifest: dict[str, Any]) -> dict[str, Any]:
    """Format 2 changed the `joint` layout, and marks the new one with `blends_options`."""
    return manifest | {"config": manifest["config"] | {"blends_options": False}}


def _migrate_from_format_2(manifest: dict[str, Any]) -> dict[str, Any]:
    """Format 3 nests the fusion's settings, names the head, and gives the earlier `joint` layout its own name."""
    config = dict(manifest["config"])
    settings = {name: config.pop(name) for name in ("hops", "attributes", "layers")}
    config["fusion_settings"] = {name: settings[name] for name in _FORMAT_2_FUSION_SETTINGS.get(config["fusion"], ())}
    config |= {"head": "linear", "head_settings": {}, "token_roles": ["option_summary"]}
    if not config.pop("blends_options") and config["layout"] == "joint":
        config["layout"] = "joint-v1"
    return manifest | {"config": config}


# By the format version that each upgrades from.
READER_MIGRATIONS: dict[int, Migration] = {
    1: _migrate_from_format_1,
    2: _migrate_from_format_2,
}
