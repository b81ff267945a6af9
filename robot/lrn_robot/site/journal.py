"""Changing many files of a site so that a crash can be undone.

The old and new versions of each page are first written into a folder within the site, and then the plan.
A stub that is in the way waits in that folder too.
The move is done once the name table holds it or, where there is none to change, once the plan is deleted.
Until then, whoever comes next undoes it, which needs no room on the disk.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from lrn_core.atomic import copy_access, holds, write_durably, write_if_changed
from lrn_core.errors import LrnError
from lrn_core.moves import JOURNAL, PLAN
from lrn_core.visibility.patterns import TWIN_SUFFIXES, is_plain
from lrn_robot.support.locking import locked

_VERSION = 1


class Rewrite(NamedTuple):
    old: bytes
    new: bytes


class _Plan(NamedTuple):
    old: str
    new: str
    inode: int  # of what moves
    pages: list[list[str]]  # each with the digest of its new version
    folders: list[str]  # that the move makes, the deepest first
    table: str
    table_digest: str  # once it holds the move
    twins: Sequence[str] = ()  # the suffixes of the compressed twins that go along
    stubs: Sequence[str] = ()  # the files or folders that give way


def folder_lock(root: Path, purpose: str) -> AbstractContextManager[None]:
    return locked(root / JOURNAL, str(root), purpose)


def settle_if_interrupted(root: Path) -> None:
    """Undoes or finishes a move that was killed, and waits for one that is under way."""
    if (root / JOURNAL).exists():
        with folder_lock(root, "move"):
            settle(root)


@contextmanager
def moving(
    root: Path,
    old: str,
    new: str,
    stubs: Sequence[str],
    rewrites: Mapping[str, Rewrite],
    table: tuple[Path, bytes] | None,
) -> Iterator[None]:
    """Moves files, and undoes that if the block fails.

    The caller holds the `folder_lock`, and writes the `table`, if there is one, within the block.
    """
    journal = root / JOURNAL
    made = [str(folder.as_posix()) for folder in Path(new).parents if not (root / folder).is_dir()]
    pages = [[path, _digest(rewrite.new)] for path, rewrite in rewrites.items()]
    twins = [suffix for suffix in TWIN_SUFFIXES if has_entry(root / (old + suffix))]
    plan = _Plan(old, new, os.lstat(root / old).st_ino, pages, made, "", "", twins, stubs)
    if table:
        names_file, names = table
        plan = plan._replace(table=str(names_file.absolute()), table_digest=_digest(names))
    try:
        journal.mkdir()
        for number, (path, rewrite) in enumerate(rewrites.items()):
            for version, data in zip(Rewrite._fields, rewrite, strict=True):
                write_durably(journal / f"{number}.{version}", data)
                copy_access(root / path, journal / f"{number}.{version}")
        write_if_changed(journal / PLAN, json.dumps({"version": _VERSION, **plan._asdict()}).encode())
        for number, (path, rewrite) in enumerate(rewrites.items()):
            if not holds(root / path, rewrite.old):
                raise LrnError("someone changed it meanwhile", "Nothing was moved. Try again.", file=path)
            os.replace(journal / f"{number}.new", root / path)
        for number, path in enumerate(stubs):
            os.rename(root / path, journal / f"{number}.stub")
        (root / new).parent.mkdir(parents=True, exist_ok=True)
        if has_entry(root / new):
            raise LrnError("someone made it meanwhile", "Nothing was moved.", file=new)
        for suffix in ("", *plan.twins):
            os.rename(root / (old + suffix), root / (new + suffix))
        yield
        (journal / PLAN).unlink()
    except OSError as error:
        raise LrnError(
            str(error.strerror), "Nothing was moved.", file=error.filename2 or error.filename or root
        ) from None
    finally:
        settle(root)


def settle(root: Path) -> tuple[str, str] | None:
    """Undoes an unfinished move, or tidies up after a finished one and returns its paths.

    The caller holds the `folder_lock`.
    """
    journal = root / JOURNAL
    plan = _read_plan(root) if (journal / PLAN).exists() else None
    is_done = plan is not None and _has_digest(Path(plan.table), plan.table_digest)
    if plan and not is_done:
        _undo(root, plan)
    if journal.exists():
        (journal / PLAN).unlink(missing_ok=True)
        shutil.rmtree(journal)
    return (plan.old, plan.new) if plan and is_done else None


def _undo(root: Path, plan: _Plan) -> None:
    for suffix in set(plan.twins).intersection(TWIN_SUFFIXES):
        if has_entry(root / (plan.new + suffix)) and not has_entry(root / (plan.old + suffix)):
            os.rename(root / (plan.new + suffix), root / (plan.old + suffix))
    if has_entry(root / plan.new) and not has_entry(root / plan.old):
        os.rename(root / plan.new, root / plan.old)
    elif has_entry(root / plan.new) and os.lstat(root / plan.new).st_ino == plan.inode:
        cause = f"an interrupted move to {plan.new} cannot be undone, as {plan.old} exists again"
        raise LrnError(cause, f"Put the new {plan.old} aside, and try again.", file=root)
    for folder in plan.folders:
        with suppress(OSError):  # it was not made yet, or someone has put something there
            (root / folder).rmdir()
    for number, path in enumerate(plan.stubs):
        saved = root / JOURNAL / f"{number}.stub"
        if saved.exists() and (root / path).parent.is_dir() and not has_entry(root / path):
            os.rename(saved, root / path)
    for number, (path, digest) in enumerate(plan.pages):
        saved = root / JOURNAL / f"{number}.old"
        if saved.exists() and _has_digest(root / path, digest):  # otherwise its author has edited it since
            os.replace(saved, root / path)


def has_entry(path: Path) -> bool:
    """Says whether a path exists in exactly this spelling, whatever the file system overlooks."""
    return path.parent.is_dir() and path.name in os.listdir(path.parent)


def _read_plan(root: Path) -> _Plan:
    """Reads the plan, and checks its paths: it may have come with someone else's files."""
    file = root / JOURNAL / PLAN
    try:
        fields = json.loads(file.read_bytes())
        if fields.pop("version") == _VERSION and not file.parent.is_symlink():
            plan = _Plan(**fields)
            paths = [plan.old, plan.new, *plan.folders, *plan.stubs, *(path for path, _ in plan.pages)]
            if all(is_plain(path) and (root / path).parent.resolve().is_relative_to(root) for path in paths):
                return plan
    except (ValueError, TypeError, KeyError, AttributeError):
        pass
    fix = f"Restore the site from version control, and delete {JOURNAL}."
    raise LrnError("an interrupted move left this, and this WebLinker cannot read it", fix, file=file)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _has_digest(file: Path, digest: str) -> bool:
    return file.is_file() and _digest(file.read_bytes()) == digest
