"""Choosing files by their paths."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from unicodedata import normalize

#: Servers answer a request for `a.html` from `a.html.gz`, if that is there.
TWIN_SUFFIXES = (".gz", ".br", ".zst")

_UNSAFE = re.compile(r"[\\\x00-\x08\n-\x1f\x7f]")
_SOURCE_COPY = re.compile(r"((?:.*/)?)_sources/(.+?)(?:\.(?:rst|md|ipynb))?(?:\.txt)?")


class Patterns:
    """Patterns as in `.gitignore`, in any letter case: some file systems serve `A` when asked for `a`."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = tuple(patterns)

    def __contains__(self, path: str) -> bool:
        return bool(self._patterns) and compile_patterns(self._patterns)(_fold(path))


class Exclusions(Patterns):
    """The `exclude` setting. It also hides what repeats a file: its compressed twins, and its source."""

    def __contains__(self, path: str) -> bool:
        return bool(self._patterns) and any(map(super().__contains__, _originals(path)))


def _originals(path: str) -> set[str]:
    originals = {path, unpacked(path)}
    if source := _SOURCE_COPY.fullmatch(unpacked(path)):
        stem = "".join(source.groups())
        originals |= {f"{stem}.html", f"{stem}/index.html"}
    return originals


@lru_cache
def compile_patterns(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    lines = ["/" + pattern[2:] if pattern.startswith("./") else pattern for pattern in patterns]
    return GitIgnoreSpec.from_lines(map(_fold, lines)).match_file


def _fold(text: str) -> str:
    return normalize("NFC", text.encode(errors="replace").decode()).lower()  # a name may not be UTF-8


def is_below(path: str) -> bool:
    """Says whether `path` stays below its folder, and has no character that a header cannot hold."""
    return not _UNSAFE.search(path) and all(part not in ("", ".", "..") for part in path.split("/"))


def is_plain(path: str) -> bool:
    """Says whether `path` stays below its folder, and names no dot file."""
    return is_below(path) and "/." not in f"/{path}"


def unpacked(path: str) -> str:
    """Returns the path of the file that `path` is a compressed twin of, or else `path`."""
    stem, _, _ = path.rpartition(".")
    return stem if path.lower().endswith(TWIN_SUFFIXES) else path
