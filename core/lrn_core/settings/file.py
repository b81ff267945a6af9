"""Reading settings, with errors that name the line."""

import re
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lrn_core.errors import HidingError, LrnError
from lrn_core.home import Infostructure, infostructures
from lrn_core.settings.hiding import HIDING_SETTINGS, readings, refuse_base_within_base
from lrn_core.settings.model import (
    HostConfig,
    Link,
    Settings,
    Watch,
    WrittenRule,
    WrittenSettings,
    WrittenTest,
)
from lrn_core.settings.values import check_pattern
from lrn_core.spelling import did_you_mean, near

if TYPE_CHECKING:
    from pydantic import TypeAdapter
    from pydantic_core import ErrorDetails

    from lrn_core.settings.document import Document

_KEY = re.compile(r"^(\w+)", re.MULTILINE)
_SEE_DOCS = "See docs/settings.md."
_SECTIONS: dict[str, type] = {
    "host": HostConfig,
    "links": Link,
    "watch": Watch,
    "rules": WrittenRule,
    "tests": WrittenTest,
}
_EXPECTED = {
    "string_type": "one line of text",
    "list_type": "a list, such as [a, b]",
    "dict_type": "lines of `key: value`",
    "dataclass_type": "lines of `key: value`",
    "int_parsing": "a number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
}


def read_settings(file: Path) -> Settings:
    return load_settings(file.read_bytes(), file)


def siblings(directory: Path) -> dict[Infostructure, Settings]:
    """Less those whose settings are broken, which their own build reports."""
    found = {}
    for infostructure in infostructures(directory).values():
        with suppress(LrnError, OSError):
            found[infostructure] = read_settings(infostructure.settings_file)
    return found


def load_settings(data: bytes, file: Path) -> Settings:
    try:
        return _load(data, file)
    except LrnError as error:
        if _is_about_hiding(data, error.line or 0):
            raise HidingError(str(error)) from None
        raise


def _is_about_hiding(data: bytes, line: int) -> bool:
    """Says whether that line is part of `exclude`, however that is spelt."""
    keys = _KEY.findall("\n".join(data.decode(errors="replace").splitlines()[:line]))
    return bool(keys and near(keys[-1].lower(), ["exclude"])) and keys[-1] != "include"


def validated(written: object) -> Settings:
    """Returns settings from what a file or the options say, or raises pydantic's `ValidationError`."""
    return Settings(**vars(_adapter().validate_python(written)))


@cache
def _adapter() -> "TypeAdapter[WrittenSettings]":
    from pydantic import TypeAdapter

    return TypeAdapter(WrittenSettings)


def _load(data: bytes, file: Path) -> Settings:
    from pydantic import ValidationError  # a command on a bare folder needs neither this nor YAML

    from lrn_core.settings.document import Document

    document = Document(data, file)
    try:
        settings = replace(validated(document.value), lines=document.lines)
    except ValidationError as invalid:
        raise _explain(invalid.errors()[0], document, file) from None
    if not settings.base and not {"names", "rules"} & set(document.value):
        raise LrnError("there is no `base`", "Add `base:` with the site's folder or URL.", file=file, line=1)
    meant: dict[str, Any] = {name: _as_meant(settings, name, document, file) for name in HIDING_SETTINGS}
    return replace(settings, **meant)


def _as_meant(settings: Settings, setting: str, document: "Document", file: Path) -> list[str]:
    base = Infostructure(file.parent, file.stem).base(settings.base_folder) if settings.base_folder else None
    spellings = [settings.hosted_at, settings.lrn, base and base.resolve().as_posix()]
    spellings.append(settings.base if (settings.base or "").startswith(("../", "/", "~")) else None)
    prefixes = [f"{spelling.rstrip('/')}/" for spelling in spellings if spelling]
    meant = []
    for index, written in enumerate(getattr(settings, setting)):
        keys = (setting, str(index)) if (setting, str(index)) in document.lines else (setting,)
        try:
            for line in _unfolded(written, document.folded.get(keys)):
                patterns = list(map(check_pattern, readings(line, prefixes)))
                if base:
                    refuse_base_within_base(patterns, base)
                settings.readings[(*keys, line)] = patterns
                meant += patterns
        except ValueError as error:
            raise LrnError(f"`{setting}`: {error}", file=file, line=document.lines.get(keys)) from None
    return meant


def _unfolded(written: str, lines: int | None) -> list[str]:
    """Undoes YAML's joining of a list that has no dashes."""
    if lines and len(written.split()) != lines:
        raise ValueError("these lines are read as one pattern. Start each with a dash and a space")
    return written.split() if lines else [line.strip() for line in written.splitlines() if line.strip()]


def _explain(error: "ErrorDetails", document: "Document", file: Path) -> LrnError:
    keys = tuple(str(key) for key in error["loc"])
    while keys and keys not in document.lines:
        keys = keys[:-1]
    named = [key for key in error["loc"][: len(keys)] if isinstance(key, str)]
    subject = f"`{'.'.join(named)}`" if keys else "the file"
    cause, fix = f"{subject}: {error['msg'].removeprefix('Value error, ')}", _SEE_DOCS
    if error["type"] == "unexpected_keyword_argument":
        section = WrittenSettings if len(keys) == 1 else _SECTIONS[keys[0]]
        known = [field.metadata.get("alias", field.name) for field in fields(section)]
        cause = f"{subject} is not a setting"
        fix = did_you_mean(keys[-1], known, f"The settings here are {', '.join(known)}.")
    elif error["type"] == "literal_error":
        choices = error["ctx"]["expected"].replace("'", "")
        cause = f"{subject} is {choices}, not {error['input']}"
        fix = did_you_mean(str(error["input"]), choices.split(" or "))
    elif error["type"] == "missing":
        cause = f"{subject} needs `{error['loc'][-1]}`"
    elif error["type"] in _EXPECTED:
        cause = f"{subject} must be {_EXPECTED[error['type']]}"
    return LrnError(cause, fix, file=file, line=document.lines.get(keys, 1))
