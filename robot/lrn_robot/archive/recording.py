"""What a check changes in the database, and which of that is news."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, select, update

from lrn_core import limits
from lrn_core.data.archive import Archive, Capture, Version
from lrn_core.data.health import OUT, CheckOutcome, Health, next_health
from lrn_core.data.schema import events, followers, targets
from lrn_core.errors import LrnError
from lrn_core.html.gist import Gist, read_gist
from lrn_core.media import HTML_TYPES, PDF
from lrn_robot.archive.inspecting import Baseline, Inspection, looks_like_notice
from lrn_robot.archive.scheduling import Job
from lrn_robot.archive.tracking import sync_linked_pages

UNWANTED = "nobody asked for one"
MAYBE_NOTICE = "it may be a notice in place of the page, so the last copy is kept for now"
_OTHER_KIND = "it is no longer the same kind of file, so the last one is kept"
_SHRUNK = "it has shrunk to a few lines, so the last full one is kept"
_COPY_NOT_REPLACED = (MAYBE_NOTICE, _OTHER_KIND, _SHRUNK)

_UPDATE = update(targets).where(targets.c.key == bindparam("which"))
_COPY_COLUMNS = ("copy", "copy_length", "copy_note")
_PROPOSAL_COLUMNS = ("proposal", "is_proposal_sure")
_CARRIED_OVER = (
    *Baseline._fields,
    *_COPY_COLUMNS,
    "since",
    "reason",
    "moved_to",
    "changed",
    "links",
    *_PROPOSAL_COLUMNS,
)
_A_FEW_LINES = 400  # characters


class EventKind(StrEnum):
    """What can happen to a watched URL, the gravest first."""

    LOST = "lost"
    DOWN = "down"
    BARRED = "barred"  # by robots.txt, from being watched
    BACK = "back"
    MOVED = "moved"
    CHANGED = "changed"


class Event(NamedTuple):
    url: str
    kind: EventKind
    detail: str


class Checked(NamedTuple):
    job: Job
    inspection: Inspection


def record(connection: Connection, checks: Sequence[Checked], now: float) -> list[Event]:
    """Stores the results of checks, and returns the events among them. The transaction must be `alone`."""
    archive, rows, news, unchanged, relinked = Archive(connection), [], [], [], []
    # All at once: after each statement, this thread has to wait its turn behind all the fetchers.
    added = archive.add_all(dict(_new_captures(checks)), now)
    for job, inspection in checks:
        row = _next_row(job, inspection, now, _is_unchanged(archive, job, inspection))
        if inspection.outcome is CheckOutcome.GOOD:
            age = now - (row["changed"] or now)
            row |= _choose_copy(archive, job, inspection, added.get(job.target.url), age)
            if row["copy"] and row["copy"] == job.target.copy and not row["copy_note"]:
                unchanged.append((job.target.url, row["copy"]))
        if row["links"] != job.target.links:
            relinked.append(job.target.key)
        rows.append({**row, "which": job.target.key})
        news += [(job.target.key, Event(job.target.url, *happening)) for happening in _events(job, row)]
    if rows:
        connection.execute(_UPDATE, rows)
    archive.confirm(unchanged, now)
    if relinked:
        is_affected = followers.c.key.in_(relinked) & (followers.c.depth > 0)
        subscriptions = select(followers.c.person, followers.c.root).where(is_affected)
        for person, root in connection.execute(subscriptions.distinct()).all():
            sync_linked_pages(connection, person, root, now)
    if news:
        rows = [{"key": key, "at": now, "kind": event.kind, "detail": event.detail} for key, event in news]
        connection.execute(insert(events), rows)
    return [event for _, event in news]


def _is_unchanged(archive: Archive, job: Job, inspection: Inspection) -> bool:
    """Says whether a page is as it was. The copy decides, as an older WebLinker's checksum may differ."""
    target = job.target
    if inspection.baseline is None or inspection.baseline.checksum == target.checksum:
        return True
    if inspection.gist and target.copy and not target.copy_note:
        with suppress(LrnError):  # a damaged copy says nothing
            if kept := archive.version(target.url, target.copy):
                return _gist_of(archive, kept).everything == inspection.gist.everything
    return False


def _gist_of(archive: Archive, version: Version) -> Gist:
    return read_gist(archive.read(version), version.charset or None)


def _next_row(job: Job, inspection: Inspection, now: float, is_same: bool) -> dict[str, Any]:
    target, terms = job
    before = Health(target.state)
    has_lasted = now - (target.since or now) >= terms.lost_after
    health = next_health(before, inspection.outcome, has_lasted)
    row: dict[str, Any] = {column: getattr(target, column) for column in _CARRIED_OVER}
    row |= {"state": health, "checked": now}
    if health is not before and health is not Health.LOST:  # a lost link's outage began when it went down
        row["since"] = now
    # Readers must still be told why it is down.
    if inspection.outcome not in (CheckOutcome.NOTHING, CheckOutcome.FORBIDDEN) or health not in OUT:
        row["reason"] = inspection.reason
    if inspection.outcome is CheckOutcome.GOOD:
        row["moved_to"] = inspection.moved_to
    if before not in OUT or health not in OUT:  # a proposal lasts as long as its outage
        row |= {column: getattr(inspection, column) for column in _PROPOSAL_COLUMNS}
    if inspection.baseline is not None:
        row |= inspection.baseline._asdict()
        links = inspection.links
        row["links"] = None if links is None else "\n".join(links[: limits.FOLLOWED_PAGES])
        row["changed"] = target.changed if is_same else now
    unchanged_for = now - (row["changed"] or now) if health is Health.UP else 0.0
    return row | {"due": now + max(terms.next_check_in(health, unchanged_for), inspection.wait)}


def _new_captures(checks: Sequence[Checked]) -> Iterator[tuple[str, Capture]]:
    for (target, terms), inspection in checks:
        if inspection.capture and inspection.baseline and terms.archives:
            is_same = inspection.baseline.checksum == target.checksum
            if not (is_same and target.copy and target.copy_note in ("", *_COPY_NOT_REPLACED)):
                yield target.url, inspection.capture


def _choose_copy(
    archive: Archive, job: Job, inspection: Inspection, version: Version | None, age: float
) -> dict[str, Any]:
    """Chooses the version that readers get in an outage. `age` is how long the page has been as it is."""
    target, capture = job.target, inspection.capture
    if inspection.baseline is None:
        return {}
    if capture is None:
        copy = None if inspection.is_withdrawn else target.copy
        return {"copy": copy, "copy_note": inspection.copy_note or inspection.reason}
    if not job.terms.archives:
        return {"copy_note": UNWANTED}
    has_lasted = age >= job.terms.lost_after
    if target.copy_note == MAYBE_NOTICE and has_lasted:
        version = version or archive.newest(target.url)
    if version is None:
        return {}
    kept = archive.version(target.url, target.copy) if target.copy else None
    if kept and (note := _why_keep_old_copy(archive, kept, target.copy_length, inspection, has_lasted)):
        return {"copy_note": note, "links": target.links}
    return {"copy": version.number, "copy_length": inspection.length, "copy_note": ""}


def _why_keep_old_copy(
    archive: Archive, kept: Version, kept_length: int, inspection: Inspection, has_lasted: bool
) -> str:
    assert inspection.capture
    is_page_now, was_page = inspection.gist is not None, kept.media_type in HTML_TYPES
    if (kept.media_type == PDF and inspection.capture.media_type != PDF) or (is_page_now and not was_page):
        return _OTHER_KIND
    # Servers say "back soon", or greet with their default page, in more ways than any list could hold.
    if inspection.length < _A_FEW_LINES and kept_length > max(2 * _A_FEW_LINES, 4 * inspection.length):
        return _SHRUNK
    if inspection.gist and not has_lasted:
        with suppress(LrnError):  # a damaged copy is not worth keeping
            if looks_like_notice(inspection.gist, _gist_of(archive, kept)):
                return MAYBE_NOTICE
    return ""


def _events(job: Job, row: dict[str, Any]) -> Iterator[tuple[EventKind, str]]:
    target = job.target
    if row["state"] != target.state and row["state"] in OUT:
        yield EventKind(row["state"]), row["reason"]
    if row["state"] is Health.UNKNOWN and target.state != Health.UNKNOWN:
        yield EventKind.BARRED, row["reason"]
    if row["state"] is Health.UP and target.state in OUT:
        yield EventKind.BACK, ""
    if row["moved_to"] and row["moved_to"] != target.moved_to:
        yield EventKind.MOVED, row["moved_to"]
    if target.checksum and row["checksum"] and row["changed"] != target.changed:
        yield EventKind.CHANGED, ""
