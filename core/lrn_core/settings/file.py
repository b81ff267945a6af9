"""Reading settings, with errors that name the line.

Every YAML scalar is read as text and typed by the model, so a name such as `2024` or `NO` stays one.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from lrn_core import limits
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure, infostructures
from lrn_core.settings.model import Host, Link, Settings, Watch
from lrn_core.spelling import did_you_mean

_Keys = tuple[str, ...]
_SEE_DOCS = "See docs/settings.md."
_SECTIONS: dict[str, type[BaseModel]] = {"host": Host, "links": Link, "watch": Watch}
_EXPECTED = {
    "string_type": "one line of text",
    "list_type": "a list, such as [a, b]",
    "dict_type": "lines of `key: value`",
    "model_type": "lines of `key: value`",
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
    document = _Document(data, file)
    try:
        settings = Settings.model_validate(document.value)
    except ValidationError as invalid:
        raise document.explain(invalid.errors()[0]) from None
    if not settings.base and "names" not in document.value:
        raise LrnError("there is no `base`", "Add `base:` with the site's folder or URL.", file=file, line=1)
    settings._lines = document.lines
    return settings


class _Document:
    """A YAML file as plain values, and the line of each."""

    def __init__(self, data: bytes, file: Path) -> None:
        self._file = file
        self._seen: set[int] = set()
        self.lines: dict[_Keys, int] = {}
        root = self._compose(data)
        self.value = {} if root is None else self._plain(root, ())

    def explain(self, error: ErrorDetails) -> LrnError:
        keys = tuple(str(key) for key in error["loc"])
        while keys and keys not in self.lines:
            keys = keys[:-1]
        named = [key for key in error["loc"][: len(keys)] if isinstance(key, str)]
        subject = f"`{'.'.join(named)}`" if keys else "the file"
        cause, fix = f"{subject}: {error['msg'].removeprefix('Value error, ')}", _SEE_DOCS
        if error["type"] == "extra_forbidden":
            known = (Settings if len(keys) == 1 else _SECTIONS[keys[0]]).model_fields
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
        return LrnError(cause, fix, file=self._file, line=self.lines.get(keys, 1))

    def _compose(self, data: bytes) -> yaml.Node | None:
        if len(data) > limits.SETTINGS_BYTES:
            cause = f"settings are limited to {limits.SETTINGS_BYTES // limits.MEGABYTE} MB"
            raise LrnError(cause, file=self._file)
        try:
            root: yaml.Node | None = yaml.compose(data, yaml.BaseLoader)
        except yaml.reader.ReaderError as error:
            line = data.count(b"\n", 0, error.position) + 1
            raise LrnError(
                "this is not UTF-8 text", "Save it as UTF-8.", file=self._file, line=line
            ) from None
        except yaml.MarkedYAMLError as error:
            mark = error.context_mark if "simple key" in str(error.context) else error.problem_mark
            cause = f"this is not valid YAML: {error.problem}"
            fix = "Indent with spaces, and put quotes around a value that starts with * or holds a colon."
            raise LrnError(cause, fix, file=self._file, line=mark.line + 1 if mark else None) from None
        except RecursionError:
            raise self._too_deep(None) from None
        return root

    def _plain(self, node: yaml.Node, keys: _Keys) -> Any:
        if isinstance(node, yaml.ScalarNode):
            return node.value
        line = node.start_mark.line + 1
        if len(keys) > limits.SETTINGS_DEPTH:
            raise self._too_deep(line)
        self._refuse_nested_alias(node, line)
        if isinstance(node, yaml.SequenceNode):
            self.lines.update(
                {(*keys, str(n)): item.start_mark.line + 1 for n, item in enumerate(node.value)}
            )
            return [self._plain(item, (*keys, str(n))) for n, item in enumerate(node.value)]
        mapping = {}
        for key, value in node.value:
            path = self._note(key, keys)
            if not _is_blank(value) or keys == ("names",):
                mapping[key.value] = self._plain(value, path)
            elif path == ("names",):
                mapping["names"] = {}
        return mapping

    def _note(self, key: yaml.Node, keys: _Keys) -> _Keys:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise LrnError("a key must be text", "Put quotes around it.", file=self._file, line=line)
        path = (*keys, key.value)
        if path in self.lines:
            cause = f"`{key.value}` is already set on line {self.lines[path]}"
            raise LrnError(cause, "Remove one of the two.", file=self._file, line=line)
        self.lines[path] = line
        return path

    def _refuse_nested_alias(self, node: yaml.Node, line: int) -> None:
        """Aliases of aliases let a few lines stand for billions of values."""
        flat = isinstance(node, yaml.SequenceNode) and all(isinstance(n, yaml.ScalarNode) for n in node.value)
        if id(node) in self._seen and not flat:
            cause = "an alias may stand only for a value or a list of values"
            raise LrnError(cause, "Write it out.", file=self._file, line=line)
        self._seen.add(id(node))

    def _too_deep(self, line: int | None) -> LrnError:
        cause = f"settings nest at most {limits.SETTINGS_DEPTH} deep"
        return LrnError(cause, _SEE_DOCS, file=self._file, line=line)


def _is_blank(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and node.value in ("", "~", "null") and not node.style
