"""A folder on disk, less what is private."""

import os
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from lrn_core.addresses.paths import leaf_of
from lrn_core.home import is_own_file
from lrn_core.stamps import stamp_of
from lrn_core.visibility.kinds import USUAL_DOT_NAMES, Why, is_usual, why_never_public
from lrn_core.visibility.patterns import Exclusions, Patterns, is_below, is_plain, unpacked

if TYPE_CHECKING:
    from lrn_core.visibility.gitignore import Unignored
    from lrn_core.visibility.htaccess import AccessRules

ACCESS_FILE = ".htaccess"

_THE_BASE = ("/", "./", ".")
_Answer = TypeVar("_Answer")


class Entry(NamedTuple):
    """A file, or a folder that was not entered. A folder's path ends in a slash."""

    path: str
    why_private: Why | None = None
    error: OSError | None = None


class Folder:
    """Every file but dot files and our own: what an author works on, published or not."""

    def __init__(self, root: Path, home: Path) -> None:
        self.root = Path(os.path.realpath(root))
        self._home = os.path.realpath(home)

    def find(self, path: str) -> Path | None:
        """Returns the file or folder at `path`, if there is one that may be shown."""
        if not is_below(path):
            return None
        real = Path(os.path.realpath(self.root / path))
        return real if (os.path.isfile(real) or os.path.isdir(real)) and not self.why_private(path) else None

    def why_private(self, path: str) -> Why | None:
        """Returns why a file or folder may not be shown, or None if it may."""
        is_folder = os.path.isdir(self.root / path)
        why = self._why_blocked_anywhere(path, is_folder) or self._why_not_followed(path, is_folder)
        return why or (None if is_folder else self._why_unpublished(path))

    def walk(self) -> Iterator[Entry]:
        """Yields every file, and each folder that is private or unreadable as a whole."""
        for entry in self._walk():
            is_open = not entry.why_private and not entry.error
            yield entry._replace(why_private=self._why_unpublished(entry.path)) if is_open else entry

    def _why_blocked(self, path: str, is_folder: bool) -> Why | None:
        """Judges one entry, whose own folder is known to be open."""
        if not is_plain(path):
            return Why.DOTTED
        return Why.OURS if is_own_file(f"{self.root}{os.sep}{path}", self._home) else None

    def _why_unpublished(self, path: str) -> Why | None:
        """Judges a file that nothing blocks."""
        return None

    def _why_blocked_anywhere(self, path: str, is_folder: bool) -> Why | None:
        if not is_below(path):
            return Why.MISNAMED
        folders = (path[:end] for end, character in enumerate(path) if character == "/")
        reasons = (self._why_blocked(folder, is_folder=True) for folder in folders)
        return next(filter(None, reasons), None) or self._why_blocked(path, is_folder)

    def _why_not_followed(self, path: str, is_folder: bool) -> Why | None:
        real = Path(os.path.realpath(self.root / path))
        if real == self.root or not real.is_relative_to(self.root):
            return Why.OUTSIDE
        real_path = real.relative_to(self.root).as_posix()
        return Why.OUTSIDE if real_path != path and self._why_blocked_anywhere(real_path, is_folder) else None

    def _walk(self) -> Iterator[Entry]:
        waiting: list[tuple[str, tuple[str, ...]]] = [("", (str(self.root),))]
        while waiting:
            prefix, ancestors = waiting.pop()
            try:
                found = sorted(os.scandir(self.root / prefix), key=lambda entry: entry.name)
            except OSError as error:
                if not prefix:
                    raise
                yield Entry(prefix, error=error)
                continue
            is_aliased = Path(ancestors[-1]) != self.root / prefix
            for entry in found:
                path, is_folder = prefix + entry.name, entry.is_dir()
                real = os.path.realpath(entry) if is_folder else ""
                if real in ancestors:  # a link that leads round in a circle
                    continue
                if why := self._why_left_out(path, is_folder, is_aliased or entry.is_symlink()):
                    yield Entry(f"{path}/" if is_folder else path, why)
                elif is_folder:
                    waiting.append((f"{path}/", (*ancestors, real)))
                elif entry.is_file():
                    yield Entry(path)
                elif not os.path.exists(entry):
                    yield Entry(path, error=FileNotFoundError(0, "it is a symbolic link to nothing"))

    def _why_left_out(self, path: str, is_folder: bool, is_linked: bool) -> Why | None:
        if not is_below(path) or path.encode(errors="replace").decode() != path:
            return Why.MISNAMED
        why = self._why_blocked(path, is_folder)
        is_followed = is_linked and not why and os.path.exists(self.root / path)
        return self._why_not_followed(path, is_folder) if is_followed else why


class Publishing(NamedTuple):
    """The settings that say what is public."""

    exclude: Sequence[str] = ()
    include: Sequence[str] = ()
    despite_htaccess: Sequence[str] = ()
    site: str | None = None


class Memory:
    """Keeps costly answers between requests, so that working them out takes a twentieth of the time."""

    def __init__(self) -> None:
        self._answers: dict[Hashable, tuple[float, Any]] = {}

    def get(self, key: Hashable, compute: Callable[[], _Answer]) -> _Answer:
        started = time.monotonic()
        until, answer = self._answers.get(key, (0.0, None))
        if started >= until:
            answer = compute()
            self._answers[key] = started + 20 * (time.monotonic() - started), answer
        return answer  # type: ignore[no-any-return]


class PublicFolder(Folder):
    """A base as its readers may see it. A file is private unless something says that it is public."""

    def __init__(
        self,
        root: Path,
        home: Path,
        settings: Publishing,
        has_name: Callable[[str], bool],
        memory: Memory | None = None,
    ) -> None:
        """Opens a base. A path that `has_name` was published, and stays public when no link to it is left."""
        super().__init__(root, home)
        self.excluded = Exclusions(settings.exclude)
        self._settings, self._has_name, self._memory = settings, has_name, memory or Memory()
        self._included = Patterns(settings.include)
        self._dot_names = {*USUAL_DOT_NAMES, *"/".join(settings.include).split("/")}
        self._unguarded = Patterns(settings.despite_htaccess)
        self._access_rules = cache(self._read_access_rules)

    def _why_blocked(self, path: str, is_folder: bool) -> Why | None:
        name = leaf_of(path)
        if name.startswith(".") and name not in self._dot_names:
            return Why.DOTTED
        if is_folder:
            return self._why_folder_blocked(path)
        original = unpacked(path)
        why = self._why_file_blocked(path) or (self._why_file_blocked(original) if original != path else None)
        return why or (Why.IGNORED if self._is_ignored(path) else None)

    def _why_folder_blocked(self, path: str) -> Why | None:
        if f"{path}/" in self.excluded:
            return Why.EXCLUDED
        if os.path.lexists(self.root / path / ACCESS_FILE) and f"{path}/" not in self._unguarded:
            return Why.GUARDED
        return Why.IGNORED if not self._settings.include and self._is_ignored(path) else None

    def _why_file_blocked(self, path: str) -> Why | None:
        if path in self.excluded:
            return Why.EXCLUDED
        if is_own_file(f"{self.root}{os.sep}{path}", self._home):
            return Why.OURS
        why = why_never_public(self.root, path)
        if why and not self._is_included_by_name(path):
            return why
        return Why.DENIED if self._is_denied(path) else None

    def _why_unpublished(self, path: str) -> Why | None:
        spellings = {path, unpacked(path)}
        if self._is_usual(path) or any(self._has_name(one) or one in self._linked for one in spellings):
            return None
        return Why.UNLINKED

    def _is_usual(self, path: str) -> bool:
        return is_usual(unpacked(path)) or path in self._included or unpacked(path) in self._included

    def _is_included_by_name(self, path: str) -> bool:
        """Says whether `include` names a file, as `*.php` does. `downloads/` or `**` takes in no key."""
        endings = map(leaf_of, self._settings.include)
        names = Patterns(ending for ending in endings if ending.strip("*."))
        return path in self._included and leaf_of(path) in names

    def _is_ignored(self, path: str) -> bool:
        return self._unignored is not None and path not in self._unignored and path not in self._included

    @cached_property
    def _unignored(self) -> "Unignored | None":
        if not os.path.lexists(self.root / ".git"):
            return None
        from lrn_core.visibility.gitignore import Unignored, may_ignore

        if not may_ignore(self.root):
            return None
        return self._memory.get(("git", self.root), lambda: Unignored(self.root))

    @cached_property
    def _linked(self) -> set[str]:
        from lrn_core.visibility.linked import linked_among

        def scan() -> set[str]:
            paths = {entry.path for entry in self._walk() if not entry.why_private and not entry.error}
            usual = set(filter(self._is_usual, paths))
            return linked_among(paths - usual, usual, self.root, self._settings.site)

        return self._memory.get(("links", self.root), scan)

    def _is_denied(self, path: str) -> bool:
        url_path = urlsplit(self._settings.site or "/").path + path
        prefixes = ["", *(path[: end + 1] for end, character in enumerate(path) if character == "/")]
        for prefix in prefixes:
            # A sub-folder with rules is only ever entered because `despite_htaccess` opens it.
            is_opened = bool(prefix) or any(base in self._settings.despite_htaccess for base in _THE_BASE)
            rules = self._access_rules(prefix)
            if rules and rules.denies(path.removeprefix(prefix), url_path, is_opened):
                return True
        return False

    def _read_access_rules(self, prefix: str) -> "AccessRules | None":
        file = self.root / prefix / ACCESS_FILE
        return _access_rules(file, *stamp_of(file)) if os.path.isfile(file) else None


@lru_cache
def _access_rules(file: Path, *stamp: int) -> "AccessRules":
    from lrn_core.visibility.htaccess import AccessRules

    return AccessRules(file)
