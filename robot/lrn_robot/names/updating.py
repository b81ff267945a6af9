"""From the old table and the site as it is now, the new table."""

from collections.abc import Iterator
from typing import NamedTuple

from lrn_core.addresses.paths import Location, is_url
from lrn_core.names.pins import apply_pins
from lrn_core.names.record import Hidden, Kind, Record, Records, State
from lrn_core.settings.model import Settings
from lrn_core.visibility.kinds import Why
from lrn_robot.match.fingerprints import Print
from lrn_robot.match.matcher import Rebinding
from lrn_robot.match.nodes import Contents, New
from lrn_robot.names.declarations import final_redirects, marked_names
from lrn_robot.names.following import Follower, address_of, describe
from lrn_robot.names.minting import mint, occupied_by
from lrn_robot.site.survey import EMPTY, Site
from lrn_robot.support.findings import Finding, Severity, warning

_PREFERRED_KINDS = (Kind.SHORT, Kind.PATH, Kind.ANCHOR)


class Update(NamedTuple):
    records: Records
    prints: list[Print]
    findings: list[Finding]


def update(
    published: Records, prints: list[Print], site: Site, settings: Settings, today: str, frozen: bool = False
) -> Update:
    """With `frozen`, names are re-bound but none is added."""
    findings: list[Finding] = []
    contents = Contents(site)
    redirects = final_redirects(site, findings)
    local = {path: None if is_url(target) else Location.of(target) for path, (target, _) in redirects.items()}
    rebinding = Rebinding(contents, published, prints, local, site.hides)
    # Content that seems to be gone may be on a page that failed to load, or behind its links.
    blind_spots = sorted(
        path
        for path, unread in site.unread.items()
        if unread.is_transient or (unread == EMPTY and path in published)
    )
    marks = marked_names(site, published, findings)
    follower = Follower(
        site, contents, rebinding, published, redirects, marks, today, may_lose=not blind_spots
    )

    pinned = apply_pins(published, settings.names, today, exists=lambda r: address_of(r, site) is not None)
    records = {name: follower.follow(record) for name, record in pinned.items()}
    if not frozen:
        for record in _addresses_and_marks(follower):
            records.setdefault(record.name, record)
        if settings.publish == "all":
            records.update((record.name, record) for record in _minted(follower, records))
    _mark_hidden(records, site, runs_scripts=settings.site is not None)
    _add_successors(records, published, rebinding)

    findings += _about_unread(site, published, blind_spots, len(follower.undecided))
    findings += _about_clashes(site, records)
    followed = {content for record in records.values() for content in (record.content, record.own_content)}
    undecided = {records[name].content for name in follower.undecided}
    return Update(records, rebinding.prints(followed, undecided), findings)


def _fresh(follower: Follower, name: str, kind: Kind, node: New, place: Location) -> Record:
    target = follower.site.target_of(place)
    return Record(name, kind, State.LIVE, target, describe(node, place), node.id, follower.today)


def _addresses_and_marks(follower: Follower) -> Iterator[Record]:
    contents, known = follower.contents, follower.records
    for path, root in contents.roots.items():
        if path not in known:
            yield _fresh(follower, path, Kind.PATH, root, Location(path))
    for node in contents.nodes:
        for place in (Location(node.path, id_) for id_ in node.ids):
            if place.name not in known:
                yield _fresh(follower, place.name, Kind.ANCHOR, node, place)
    for name, place in follower.marks.items():
        node = contents.at(place) or contents.roots[place.path]
        yield _fresh(follower, name, Kind.SHORT, node, place)._replace(marked=True)
    for path, redirect in follower.redirects.items():
        stub = Record(path, Kind.PATH, State.LIVE, Location(path).target)
        if moved := follower.sent(stub, redirect.target, redirect.why):
            yield moved._replace(revision=0)


def _minted(follower: Follower, records: Records) -> Iterator[Record]:
    shorts = sorted((r for r in records.values() if r.kind is Kind.SHORT), key=lambda r: (not r.kin, r.name))
    named = {record.content: record.name for record in shorts}
    site = follower.site
    unlinked = [
        path for path, why in site.private.items() if why is Why.UNLINKED
    ]  # one link makes them public
    taken = occupied_by(records, [*site.present - site.exported, *unlinked, *follower.redirects])
    minted = mint(follower.contents, named, taken, site.drafts())
    return (_fresh(follower, name, Kind.SHORT, node, node.location) for node, name in minted.items())


def _mark_hidden(records: Records, site: Site, runs_scripts: bool) -> None:
    """A script's name keeps answering where the site's own host runs it."""
    hidden = dict.fromkeys(site.drafts(), Hidden.NOINDEX)
    hidden |= {
        path: Hidden.PRIVATE
        for path, why in site.withheld.items()
        if not (runs_scripts and why is Why.SCRIPT)
    }
    for name, record in records.items():
        if (
            (hidden or record.hidden)
            and record.resolves
            and (place := record.location)
            and place.path not in site.unread
        ):
            how = hidden.get(place.path)
            is_asked_for = how is Hidden.NOINDEX and (record.pin or record.marked)
            records[name] = record._replace(hidden=None if is_asked_for else how)


def _add_successors(records: Records, published: Records, rebinding: Rebinding) -> None:
    """As names, not places, so that they stay good through later restructurings."""
    lost = [
        r
        for r in records.values()
        if r.state is State.LOST and r.name in published and published[r.name].resolves
    ]
    if not lost:
        return
    resolving = [r for r in records.values() if r.resolves and r.kind in _PREFERRED_KINDS]
    resolving.sort(key=lambda r: (not r.kin, -_PREFERRED_KINDS.index(r.kind), r.name))
    best_name = {record.content: record.name for record in resolving}
    likely = {content: rebinding.likely(content) for content in {record.content for record in lost}}
    for record in lost:
        # After a frozen build, a new place has no name yet, but the next build will give it this one.
        names = tuple(best_name.get(node.id) or _address_name(node) for node in likely[record.content])
        records[record.name] = record._replace(successors=names)


def _address_name(node: New) -> str:
    return node.location.name if node.location.fragment in node.ids else node.path


def _about_unread(
    site: Site, published: Records, blind_spots: list[str], undecided: int
) -> Iterator[Finding]:
    for path, unread in sorted(site.unread.items()):
        if path in published and published[path].resolves:
            yield warning(path, f"could not be read, as {unread.reason}. Its names were kept as they are.")
        elif unread.is_transient or unread.is_notable:
            yield warning(path, f"could not be read, as {unread.reason}, so it has no names.")
    if undecided:
        problem = (
            f"may hold the content of {undecided} names that were not found, so those were kept as they are. "
            "Mend it or `exclude` it, and build again."
        )
        yield warning(blind_spots[0], problem)


def _about_clashes(site: Site, records: Records) -> Iterator[Finding]:
    for path in (*site.pages, *site.files):
        if path in records and records[path].kind is Kind.SHORT:
            yield warning(path, "is hidden by the short name that was published first. Rename the file.")


def about_pins(records: Records, settings: Settings, file: str) -> Iterator[Finding]:
    for name, pin in settings.names.items():
        line, record = settings.line_of("names", name), records.get(name)
        if record is None or not record.pin:
            yield warning(file, f"the pin {name} has no effect while a file has that address.", line)
        elif record.state is State.LOST and not record.content:
            problem = f"{name} is pinned to {pin}, which the site does not have. Correct the pin."
            yield Finding(file, line, pin, problem, Severity.ERROR)
