"""What is to move where, and the reasons to refuse."""

import os
import posixpath
from pathlib import Path
from typing import NamedTuple

from lrn_core.addresses.paths import is_page
from lrn_core.errors import LrnError
from lrn_core.spelling import did_you_mean
from lrn_core.visibility.patterns import TWIN_SUFFIXES, is_plain, unpacked
from lrn_robot.site.journal import has_entry

_BY_HAND = "Move it by hand; `lrn check` then shows what to mend."


class Move(NamedTuple):
    old: str
    new: str

    def of(self, path: str) -> str:
        """Returns where `path` is afterwards. A file's compressed twins go with it."""
        goes_along = f"{path}/".startswith(f"{self.old}/") or unpacked(path) == self.old
        return self.new + path[len(self.old) :] if goes_along else path

    def takes(self, path: str) -> bool:
        return self.of(path) != path


def as_typed(root: Path, old: str, new: str) -> Move:
    """Paths count from the site's folder, or, as a shell completes them, from the working directory."""
    old, new = old.replace("\\", "/"), new.replace("\\", "/")
    if url := next((typed for typed in (old, new) if "://" in typed), None):
        raise LrnError(
            f"{url} is a URL, and a move is from file to file", "Give a path such as guide/pigs.html."
        )
    is_from_here = not os.path.lexists(root / old.lstrip("/")) and os.path.lexists(old)
    old_path, new_path = (_below(root, path, is_from_here) for path in (old, new))
    if not (root / old_path).is_dir() and (new.endswith("/") or (root / new_path).is_dir()):
        new_path = posixpath.normpath(posixpath.join(new_path, posixpath.basename(old_path)))
    for typed, path in ((old, old_path), (new, new_path)):
        if not is_plain(path) or path.encode(errors="replace").decode() != path:
            raise LrnError(f"{typed} is not a public path within {root}", "Give one such as guide/pigs.html.")
    return Move(old_path, new_path)


def refuse_if_unsafe(root: Path, move: Move, known: list[str]) -> None:
    old, new = root / move.old, root / move.new
    if not all(map(has_entry, [old, *old.parents[: move.old.count("/")]])):
        raise LrnError(f"there is no {move.old}", did_you_mean(move.old, known), file=root)
    # Where the file system overlooks letter case, the new name of a mere respelling seems to exist.
    is_respelling = move.new.lower() == move.old.lower() and not has_entry(new)
    if os.path.lexists(new) and not is_respelling:
        raise LrnError(f"{move.new} exists, and a move overwrites nothing", "Choose another name.", file=root)
    if twin := next((move.new + end for end in TWIN_SUFFIXES if has_entry(root / (move.new + end))), None):
        raise LrnError(f"{twin} exists, and would be served in its place", "Choose another name.", file=root)
    if old.is_file() and is_page(move.old) and not is_page(move.new):
        fix = f"Give {move.new}{old.suffix}, or {move.new}/ for a folder."
        raise LrnError(f"as {move.new}, {move.old} would no longer be a page", fix)
    if move.takes(move.new):
        raise LrnError(f"{move.old} cannot be moved into itself", "Choose a place outside it.")
    if file := next((folder for folder in new.parents if folder.is_file()), None):
        raise LrnError(
            f"{file.relative_to(root)} is a file, not a folder", "Choose another place.", file=root
        )
    if linked := next((path for path in (old, new) if path.parent.resolve() != path.parent), None):
        cause = f"{linked.relative_to(root)} is behind a symbolic link"
        raise LrnError(cause, "Give the path of the real folder.", file=root)
    _refuse_to_break_symlinks(root, move)


def refusal_of_alias(alias: str, real: str) -> LrnError:
    return LrnError(f"{real} is also reached as {alias}, through a symbolic link", _BY_HAND)


def _refuse_to_break_symlinks(root: Path, move: Move) -> None:
    def destination(path: str, written: str) -> str:
        return Path(os.path.relpath(os.path.join((root / path).parent, written), root)).as_posix()

    for folder, folders, files in os.walk(root):
        folders[:] = filter(is_plain, folders)
        for link in filter(os.path.islink, (os.path.join(folder, name) for name in folders + files)):
            path, written = Path(link).relative_to(root).as_posix(), os.readlink(link)
            if destination(move.of(path), written) != move.of(destination(path, written)):
                raise LrnError(f"the move would break the symbolic link {path}", _BY_HAND, file=root)


def _below(root: Path, typed: str, is_from_here: bool) -> str:
    if not is_from_here and not Path(typed).is_relative_to(root):
        return posixpath.normpath(typed.lstrip("/"))
    folder, name = os.path.split(os.path.abspath(typed))
    return Path(os.path.relpath(os.path.join(os.path.realpath(folder), name), root)).as_posix()
