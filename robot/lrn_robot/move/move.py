"""`lrn move`: moving a file or folder, with its links and its names."""

import hashlib
import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from lrn_core.addresses.paths import Location, is_page, leaf_of
from lrn_core.durations import today
from lrn_core.errors import LrnError
from lrn_core.names.record import Kind, Record, Records, State
from lrn_core.settings.model import Settings
from lrn_core.stamps import stamp_of
from lrn_core.visibility.folders import Folder
from lrn_core.visibility.kinds import Why
from lrn_core.visibility.patterns import Exclusions, Patterns
from lrn_robot.move.planning import LinkFix, Move, parse_move, plan, refuse_if_unsafe, stubs_in_the_way
from lrn_robot.names.store import Store
from lrn_robot.site import journal
from lrn_robot.site.bases import Bases
from lrn_robot.site.folder import FolderSite
from lrn_robot.site.subject import Subject, as_infostructure, existing_folder, infostructures_around
from lrn_robot.support.findings import Progress, no_progress


class Moved(NamedTuple):
    """What a move did, or would do."""

    move: Move
    mends: list[LinkFix]
    names: int  # that lead elsewhere now
    takes_start: bool = False
    loses_names: bool = False  # as where it is excluded
    stamp: str = ""  # of the files as they were found


def move(
    subject: Subject,
    old: str,
    new: str,
    dry_run: bool = False,
    progress: Progress = no_progress,
    stamp: str | None = None,
) -> Moved:
    """Moves a file or folder. Given the `stamp` of a preview, it refuses if any file has changed since."""
    root = existing_folder(subject).root
    sharing = [other.infostructure for other in infostructures_around(subject) if other.infostructure]
    subject = as_infostructure(subject)
    with ExitStack() as locks:
        if dry_run:
            journal.settle_if_interrupted(root)
            finished = None
        else:
            for infostructure in sorted(sharing):  # in the order of a build, so that neither deadlocks
                locks.enter_context(Store(infostructure).locked("move"))
            locks.enter_context(journal.folder_lock(root, "move"))
            finished = journal.settle(root)
        requested = parse_move(root, old, new)
        if requested == finished:
            return Moved(requested, [], 0)
        everything = Folder(root, subject.directory)  # private pages have links to mend too
        settings = subject.settings
        site = FolderSite(everything, settings.root_url, settings.host.rules, progress=progress)
        found = _stamp(site)
        if stamp not in (None, found):
            cause = "the site has changed since the preview, so nothing was moved"
            raise LrnError(cause, "Preview the move again.")
        return _move(subject, site, requested, dry_run)._replace(stamp=found)


def _public_pages(subject: Subject, move: Move, paths: list[str]) -> list[str]:
    folder = existing_folder(subject)
    return [path for path in paths if move.takes(path) and is_page(path) and folder.find(path)]


def _private_within(subject: Subject, root: Path, move: Move, paths: list[str]) -> dict[str, Why]:
    """Returns the private files that a public folder takes along. To move a draft itself is to publish it."""
    bases = Bases(subject.directory)
    taken = [] if bases.why_private(root / move.old) else filter(move.takes, paths)
    return {path: why for path in taken if (why := bases.why_private(root / path))}


def _refuse_to_publish(subject: Subject, root: Path, move: Move, private: dict[str, Why]) -> None:
    """Refuses if a private file has become public. Only after the move can git and `.htaccess` tell."""
    bases = Bases(subject.directory)
    for path, why in private.items():
        if not bases.why_private(root / move.of(path)):
            cause = f"{path} is {why}, but would be public as {move.of(path)}"
            raise LrnError(cause, "Nothing was moved. First make its new path private too.")


def _stamp(site: FolderSite) -> str:
    names = site.names()
    stamps = stamp_of(*(site.folder.root / name for name in names))
    return hashlib.sha256(repr((names, stamps)).encode()).hexdigest()


def _move(subject: Subject, site: FolderSite, requested: Move, dry_run: bool) -> Moved:
    root = site.folder.root
    stubs = stubs_in_the_way(root, requested)
    refuse_if_unsafe(root, requested, site.names(), stubs)
    fixes, rewrites = plan(site, requested)

    store = Store(subject.infostructure) if subject.infostructure else None
    before = store.records() if store else {}
    pages = _public_pages(subject, requested, site.names()) if store else []
    after = _records_after(before, requested, pages, subject.settings, today())
    if not dry_run:
        table = (store.infostructure.names_file, store.dump(after)) if store and after != before else None
        fingerprints = store.fingerprints() if store and table else []
        private = _private_within(subject, root, requested, site.names())
        if stubs_in_the_way(root, requested) != stubs:  # planning takes a while
            raise LrnError("someone changed it meanwhile", "Nothing was moved.", file=requested.new)
        with journal.moving(root, *requested, stubs, rewrites, table):
            _refuse_to_publish(subject, root, requested, private)
            if store and table:
                store.save(after, fingerprints)
        with suppress(OSError):  # as git does with a folder that is left empty
            os.removedirs((root / requested.old).parent)
    names = sum(1 for name, record in before.items() if after[name].target != record.target)
    start_path = subject.settings.start_paths[0] if subject.settings.start else ""
    start = site.find(site.root.url_of(start_path)).name
    hidden = Patterns([*subject.settings.exclude, *subject.settings.unnamed])
    is_hidden = requested.new in hidden and requested.old not in hidden
    return Moved(requested, fixes, names, requested.takes(start), bool(before) and is_hidden)


_WHY = "it was moved with `lrn move`"


def _records_after(records: Records, move: Move, pages: list[str], settings: Settings, today: str) -> Records:
    """Returns the table after a move of `pages`, which forward even if no build has named them yet.

    What moves into an excluded place is left for the next build to find lost.
    """
    excluded, unnamed = Exclusions(settings.exclude), Patterns(settings.unnamed)
    unbuilt = [path for path in pages if path not in records and path not in unnamed]
    records = records | {
        path: Record(path, Kind.PATH, State.LIVE, Location(path).target, since=today) for path in unbuilt
    }
    result, arrivals = dict(records), {}
    for record in records.values():
        if record.pages:
            record = result[record.name] = record._replace(pages=tuple(sorted(map(move.of, record.pages))))
        place = record.location
        if not record.resolves or not place or not move.takes(place.path) or move.of(place.path) in excluded:
            continue
        place = place._replace(path=move.of(place.path))
        moved = record.pointed(place.target, today, _WHY)
        result[record.name] = moved._replace(doubt=record.doubt, formerly=record.formerly)
        if record.is_address and record.state is State.LIVE and place.path not in unnamed:
            description = record.description if is_page(place.path) else leaf_of(place.path)
            arrival = Record(
                place.name, record.kind, State.LIVE, place.target, description, record.content, today
            )
            if known := records.get(place.name):
                arrival = arrival._replace(why=_WHY, revision=known.revision + 2)
            arrivals[place.name] = arrival
    if (rival := records.get(move.new)) and rival.kind is Kind.SHORT and move.new in arrivals:
        cause = f"{move.new} is a published short name, which would hide the file"
        raise LrnError(cause, "Choose another name.")
    return result | arrivals
