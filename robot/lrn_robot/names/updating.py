"""From the old table and the site as it is now, the new table."""

from collections.abc import Iterator
from typing import NamedTuple

from lrn_core.addresses.paths import Location
from lrn_core.names.pins import apply_pins
from lrn_core.names.record import Hidden, Kind, Record, Records, State
from lrn_core.settings.model import Settings
from lrn_core.visibility.kinds import Why
from lrn_robot.match.fingerprints import Fingerprint
from lrn_robot.match.matcher import Matching, match
from lrn_robot.match.new_site import NewSite
from lrn_robot.match.nodes import NewNode
from lrn_robot.match.texts import PAIRS_KEPT
from lrn_robot.names.asking import with_questions
from lrn_robot.names.declarations import final_redirects, marked_names
from lrn_robot.names.following import Follower, address_of, describe
from lrn_robot.names.minting import mint, occupied_by
from lrn_robot.names.remembering import old_site
from lrn_robot.names.report import Reuse
from lrn_robot.names.settled import Settled
from lrn_robot.site.model import EMPTY
from lrn_robot.site.survey import Survey
from lrn_robot.support.findings import Finding, Severity, warning


class Update(NamedTuple):
    records: Records
    fingerprints: list[Fingerprint]
    findings: list[Finding]
    reused: list[Reuse]
    settled: Settled | None  # unless part of the site could not be read


def update(
    published: Records,
    fingerprints: list[Fingerprint],
    survey: Survey,
    settings: Settings,
    today: str,
    frozen: bool = False,
    pairs_kept: int = PAIRS_KEPT,
) -> Update:
    """Returns the table for the site as it is now. With `frozen`, no name is added."""
    findings: list[Finding] = []
    redirects = final_redirects(survey, findings)
    contents = NewSite(survey, {path: redirect.target for path, redirect in redirects.items()})
    survey.forget_text()
    matching = match(old_site(published, fingerprints, survey), contents, pairs_kept)
    # Content that seems to be gone may be on a page that failed to load, or behind its links.
    blind_spots = sorted(
        path
        for path, unread in survey.unread.items()
        if unread.is_transient or (unread == EMPTY and path in published)
    )
    is_tidy = len(fingerprints) == len({fingerprint.id for fingerprint in fingerprints}) > 0
    # New fingerprints spare the next build a search, unless that must be repeated anyway.
    are_stale = not is_tidy or (matching.has_searched and not blind_spots) or matching.has_drifted()
    if are_stale:  # early, since a large site has no room for its text beside two tables
        matching.take_fingerprints()
        contents.forget_text()
    marks = marked_names(survey, published, findings)
    follower = Follower(
        survey, contents, matching, published, redirects, marks, today, may_lose=not blind_spots
    )

    records = apply_pins(published, settings.names, today, exists=lambda r: address_of(r, survey) is not None)
    records = {name: follower.follow(record) for name, record in records.items()}
    if not frozen:
        for record in _addresses_and_marks(follower):
            records.setdefault(record.name, record)
        if settings.publish == "all":
            records.update((record.name, record) for record in _minted(follower, records))
    _mark_hidden(records, survey, runs_scripts=settings.site is not None)
    records |= with_questions(records, matching, contents, survey)

    findings += _about_unread(survey, published, blind_spots, len(follower.undecided))
    findings += _about_clashes(survey, records)
    reused = list(_reused(records, published, matching, survey))
    followed = {content for record in records.values() for content in (record.content, record.own_content)}
    undecided = {records[name].content for name in follower.undecided}
    # Fingerprints are kept while they still serve, so that an edit to prose leaves nothing to commit.
    are_stale = are_stale or records != published
    if are_stale:
        fingerprints = matching.fingerprints(followed, undecided)
    settled = None if blind_spots else Settled.of(contents, set() if are_stale else matching.edited_pages())
    return Update(records, fingerprints, findings, reused, settled)


def _reused(records: Records, published: Records, matching: Matching, survey: Survey) -> Iterator[Reuse]:
    """Yields the addresses that still answer, but with other content. A rewrite under one heading is none."""
    for name, before in published.items():
        now = records.get(name)
        if not (now and now.is_address and not now.minor and before.resolves and now.state is State.LIVE):
            continue
        if before.content and now.content and before.content != now.content:
            went = matching.of(before.content)
            found = filter(None, (went, matching.of(before.own_content)))
            is_still_here = any(matching.ids[match.new] == now.content for match in found)
            if not is_still_here and (
                went or matching.remembered(now.content) or before.description != now.description
            ):
                yield Reuse(now, before.description, survey.target_of(went.new.location) if went else "")


def _fresh(follower: Follower, name: str, kind: Kind, node: NewNode, place: Location) -> Record:
    target = follower.survey.target_of(place)
    return Record(
        name, kind, State.LIVE, target, describe(node, place), follower.matching.ids[node], follower.today
    )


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
    by_content = {record.content: record.name for record in shorts}
    named = {node: by_content[id_] for node, id_ in follower.matching.ids.items() if id_ in by_content}
    survey = follower.survey
    # One link would make these public.
    unlinked = [path for path, why in survey.site.private.items() if why is Why.UNLINKED]
    taken = occupied_by(records, [*survey.present - survey.exported, *unlinked, *follower.redirects])
    minted = mint(follower.contents, named, taken, survey.drafts())
    return (_fresh(follower, name, Kind.SHORT, node, node.location) for node, name in minted.items())


def _mark_hidden(records: Records, survey: Survey, runs_scripts: bool) -> None:
    """Marks the names of drafts and private files. A script's answers where its host runs it."""
    hidden = dict.fromkeys(survey.drafts(), Hidden.NOINDEX)
    hidden |= {
        path: Hidden.PRIVATE
        for path, why in survey.withheld.items()
        if not (runs_scripts and why is Why.SCRIPT)
    }
    for name, record in records.items():
        if (
            (hidden or record.hidden)
            and record.resolves
            and (place := record.location)
            and place.path not in survey.unread
        ):
            how = hidden.get(place.path)
            is_asked_for = how is Hidden.NOINDEX and (record.pin or record.marked)
            records[name] = record._replace(hidden=None if is_asked_for else how)


def _about_unread(
    survey: Survey, published: Records, blind_spots: list[str], undecided: int
) -> Iterator[Finding]:
    for path, unread in sorted(survey.unread.items()):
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


def _about_clashes(survey: Survey, records: Records) -> Iterator[Finding]:
    for path in (*survey.pages, *survey.files):
        if path in records and records[path].kind is Kind.SHORT:
            yield warning(path, "is hidden by the short name that was published first. Rename the file.")


def about_pins(records: Records, settings: Settings, file: str) -> Iterator[Finding]:
    """Tells of pins that have no effect, or lead nowhere."""
    for name, pin in settings.names.items():
        line, record = settings.line_of("names", name), records.get(name)
        if record is None or not record.pin:
            yield warning(file, f"the pin {name} has no effect while a file has that address.", line)
        elif record.state is State.LOST and not record.content:
            problem = f"{name} is pinned to {pin}, which the site does not have. Correct the pin."
            yield Finding(file, line, pin, problem, Severity.ERROR)
