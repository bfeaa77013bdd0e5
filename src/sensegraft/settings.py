"""The base class of all settings, and validation that raises `InputError`."""

import tomllib
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from sensegraft.errors import InputError, format_value


class Settings(BaseModel):
    """Immutable settings that reject unknown names.

    A field that is added after a release must default to the earlier behavior. Such a default is left out of a
    run's identity, so finished studies and unfinished runs stay valid.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


SettingsT = TypeVar("SettingsT", bound=BaseModel)


def validate_settings(
    settings_class: type[SettingsT], values: Mapping[str, Any], *, other_names: Iterable[str] = ()
) -> SettingsT:
    """Construct `settings_class` from `values`. A misspelled name is also compared with `other_names`."""
    try:
        return settings_class(**values)
    except ValidationError as error:
        problems = error.errors()
        if not problems[0]["loc"]:
            raise InputError(f"The settings are not valid: {problems[0]['msg']}.") from None
        name = str(problems[0]["loc"][0])
        if problems[0]["type"] == "extra_forbidden":
            similar = get_close_matches(name, {*settings_class.model_fields, *other_names} - {name}, n=1, cutoff=0.75)
            remedy = f"Did you mean {similar[0]}?" if similar else "See docs/reference.md and docs/studies.md."
            raise InputError(f"There is no setting {format_value(name)}. {remedy}") from None
        if problems[0]["type"] == "missing":
            raise InputError(f"The setting {name} is missing. Give it a value.") from None
        reasons = " or ".join(problem["msg"].lower() for problem in problems if problem["loc"][:1] == (name,))
        raise InputError(f"The setting {name} = {format_value(values.get(name))} is not valid: {reasons}.") from None


def parse_setting_value(text: str) -> Any:
    """Parse the VALUE of `--set NAME=VALUE` as TOML. Text that is not a TOML value is a string."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
