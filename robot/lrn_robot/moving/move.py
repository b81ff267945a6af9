"""A move from start to end: locks, the plan, the files and the table."""

from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from lrn_core.errors import LrnError
from lrn_core.home import Infostructure, infostructures
from lrn_core.names.file import dump_names
from lrn_core.settings.file import read_settings
from lrn_core.visibility import PublicFolder
from lrn_robot.build import today
from lrn_robot.findings import Progress, no_progress
from lrn_robot.moving import journal
from lrn_robot.moving.paths import Move, as_typed, refuse_if_unsafe
from lrn_robot.moving.planning import Mend, plan
from lrn_robot.moving.recording import recorded
from lrn_robot.store import Store
from lrn_robot.weblet.folder_host import FolderHost
from lrn_robot.weblet.subject import Subject, existing_folder


class Moved(NamedTuple):
    move: Move
    mends: list[Mend]
    names: int  # that lead elsewhere now


def move(
    subject: Subject, old: str, new: str, dry_run: bool = False, progress: Progress = no_progress
) -> Moved:
    root = existing_folder(subject).root
    sharing = _sharing(subject.directory, root)
    subject = _as_infostructure(subject, root, sharing)
    with ExitStack() as locks:
        if dry_run:
            journal.settle_if_interrupted(root)
            finished = None
        else:
            for infostructure in sorted(sharing):  # in the order of a build, so that neither deadlocks
                locks.enter_context(Store(infostructure).locked("move"))
            locks.enter_context(journal.folder_lock(root, "move"))
            finished = journal.settle(root)
        wish = as_typed(root, old, new)
        return Moved(wish, [], 0) if wish == finished else _move(subject, root, wish, dry_run, progress)


def _move(subject: Subject, root: Path, wish: Move, dry_run: bool, progress: Progress) -> Moved:
    everything = PublicFolder(root, subject.directory, [], ["*"])  # private pages have links to mend too
    host = FolderHost(everything, subject.habits, progress=progress)
    refuse_if_unsafe(root, wish, host.names())
    _, mends, rewrites = plan(host, wish)

    store = Store(subject.infostructure) if subject.infostructure else None
    before = store.records() if store else {}
    after = recorded(before, wish, subject.settings, today())
    if not dry_run:
        table = (
            (store.infostructure.names_file, dump_names(after.values()))
            if store and after != before
            else None
        )
        prints = store.prints() if store and table else []
        with journal.moving(root, *wish, rewrites, table):
            if store and table:
                store.save(after, prints)
    return Moved(wish, mends, sum(after[name].target != record.target for name, record in before.items()))


def _sharing(directory: Path, root: Path) -> dict[Infostructure, Subject]:
    """The infostructures whose builds read some of these files."""
    found = {}
    for infostructure in infostructures(directory).values():
        try:
            other = Subject(directory, read_settings(infostructure.settings_file), infostructure)
        except LrnError:
            continue  # it cannot be built either
        if (base := other.folder) and (base.root.is_relative_to(root) or root.is_relative_to(base.root)):
            found[infostructure] = other
    return found


def _as_infostructure(subject: Subject, root: Path, sharing: dict[Infostructure, Subject]) -> Subject:
    """A base that was given as a bare folder still has a table to keep true."""
    owners = [other for other in sharing.values() if other.folder and other.folder.root == root]
    if subject.infostructure or len(owners) != 1:
        return subject
    return owners[0].with_habits(**subject.settings.host.model_dump(exclude_defaults=True))
