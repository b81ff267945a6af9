"""Which files of a base the public may see. The robot and the resolver both ask here."""

import os
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from unicodedata import normalize

from lrn_core.home import is_own_file

ACCESS_FILE = ".htaccess"


class Patterns:
    """Patterns as in `.gitignore`, in any letter case: some file systems serve `A` when asked for `a`."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = tuple(patterns)

    def __contains__(self, path: str) -> bool:
        return bool(self._patterns) and compile_patterns(self._patterns)(_fold(path))


@lru_cache
def compile_patterns(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    lines = ["/" + pattern[2:] if pattern.startswith("./") else pattern for pattern in patterns]
    return GitIgnoreSpec.from_lines(map(_fold, lines)).match_file


def _fold(text: str) -> str:
    return normalize("NFC", text).lower()


def is_plain(path: str) -> bool:
    """Whether `path` stays below the base and names no dot file."""
    if "\\" in path or "\0" in path:
        return False
    return all(part and not part.startswith(".") for part in path.split("/"))


class PublicFolder:
    """A base on disk, less everything private."""

    def __init__(
        self, root: Path, home: Path, exclude: Iterable[str], despite_htaccess: Iterable[str]
    ) -> None:
        self.root = Path(os.path.realpath(root))
        self.excluded = Patterns(exclude)
        self._unguarded = Patterns(despite_htaccess)
        self._home = os.path.realpath(home)

    def find(self, path: str) -> Path | None:
        """The file or folder at `path`, if there is one that may be shown."""
        if not self._permits(path):
            return None
        real = Path(os.path.realpath(self.root / path))
        if real == self.root or not real.is_relative_to(self.root) or not os.path.exists(real):
            return None
        real_path = real.relative_to(self.root).as_posix()
        if real_path != path and not self._permits(real_path):
            return None
        if os.path.isdir(real):
            return None if self.is_guarded(real_path) or f"{real_path}/" in self.excluded else real
        return real if os.path.isfile(real) and not self.is_ours(str(real)) else None

    def is_guarded(self, folder: str) -> bool:
        """Whether a sub-folder has access rules of its own, which only Apache could enforce."""
        return os.path.lexists(self.root / folder / ACCESS_FILE) and f"{folder}/" not in self._unguarded

    def is_ours(self, file: str) -> bool:
        """Whether `file` is a settings file or a table, as when the base holds the infostructures."""
        return is_own_file(file, self._home)

    def _permits(self, path: str) -> bool:
        if not is_plain(path) or path in self.excluded:
            return False
        parts = path.split("/")
        return not any(self.is_guarded("/".join(parts[:end])) for end in range(1, len(parts)))
