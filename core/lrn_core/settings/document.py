"""YAML as plain values, with the line of each.

Every scalar is read as text and typed by its reader, so a name such as `2024` or `NO` stays one.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from lrn_core import limits
from lrn_core.errors import LrnError

Keys = tuple[str, ...]

_NO_CHARACTER = re.compile(r"[\0\ud800-\udfff]")  # only an escape can spell these


class Document:
    def __init__(self, data: bytes, file: Path) -> None:
        self._file = file
        self._seen: set[int] = set()
        self.lines: dict[Keys, int] = {}
        self.folded: dict[Keys, int] = {}  # values that YAML has joined from so many lines
        root = self._compose(data)
        self.value = {} if root is None else self._plain(root, ())

    def _compose(self, data: bytes) -> yaml.Node | None:
        if len(data) > limits.SETTINGS_BYTES:
            cause = f"settings are limited to {limits.SETTINGS_BYTES // limits.MEGABYTE} MB"
            raise LrnError(cause, file=self._file)
        try:
            loader = yaml.BaseLoader(data)
            root: yaml.Node | None = loader.get_single_node()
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
        except (ValueError, OverflowError):  # PyYAML's, for a number that is out of range
            raise self._no_character(loader.line + 1) from None
        except RecursionError:
            raise self._too_deep(None) from None
        return root

    def _plain(self, node: yaml.Node, keys: Keys) -> Any:
        if isinstance(node, yaml.ScalarNode):
            if node.style != "|" and (lines := _lines_of(node)) > 1:
                self.folded[keys] = lines
            return self._text(node)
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
            elif path in (("names",), ("rules",)):  # even empty, they say that no `base` is meant
                mapping[key.value] = {} if key.value == "names" else []
        return mapping

    def _note(self, key: yaml.Node, keys: Keys) -> Keys:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise LrnError("a key must be text", "Put quotes around it.", file=self._file, line=line)
        path = (*keys, self._text(key))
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

    def _text(self, node: yaml.ScalarNode) -> str:
        if _NO_CHARACTER.search(node.value):
            raise self._no_character(node.start_mark.line + 1)
        return str(node.value)

    def _no_character(self, line: int) -> LrnError:
        fix = "Write the character itself, or use single quotes to keep a backslash."
        return LrnError("an escape here stands for no usable character", fix, file=self._file, line=line)

    def _too_deep(self, line: int | None) -> LrnError:
        cause = f"settings nest at most {limits.SETTINGS_DEPTH} deep"
        return LrnError(cause, "See docs/limits.md.", file=self._file, line=line)


def _lines_of(node: yaml.ScalarNode) -> int:
    breaks = node.end_mark.line - node.start_mark.line
    return breaks - 1 if node.style == ">" else breaks + 1


def _is_blank(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and node.value in ("", "~", "null") and not node.style
