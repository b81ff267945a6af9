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
from lrn_core.html.gist import read_gist
from lrn_core.media import HTML_TYPES, PDF
from lrn_robot.archive.inspecting import Baseline, Inspection, may_stand_in
from lrn_robot.archive.leases import Job
from lrn_robot.archive.subscriptions import spread

UNWANTED = "nobody asked for one"
ON_PROBATION = "it may be a notice in place of the page, so the last copy is kept for now"
_OTHER_KIND = "it is no longer the same kind of file, so the last one is kept"
_SHRUNK = "it has shrunk to a few lines, so the last full one is kept"
_PASSED_OVER = (ON_PROBATION, _OTHER_KIND, _SHRUNK)

_UPDATE = update(targets).where(targets.c.key == bindparam("which"))
_KEPT = (
    *Baseline._fields,
    "since",
    "reason",
    "moved_to",
    "changed",
    "links",
    "copy",
    "copy_length",
    "copy_note",
)
_A_FEW_LINES = 400  # characters


class EventKind(StrEnum):
    """The gravest first."""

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
    """Within a transaction that is `alone`."""
    archive, rows, news, unchanged, relinked = Archive(connection), [], [], [], []
    # All at once: after each statement, this thread has to queue behind the whole crew for its turn.
    added = archive.add_all(dict(_new_captures(checks)), now)
    for job, inspection in checks:
        row = _advanced(job, inspection, now, _says_the_same(archive, job, inspection))
        if inspection.sign is CheckOutcome.GOOD:
            row |= _copy(archive, job, inspection, added.get(job.target.url), now - (row["changed"] or now))
            if row["copy"] and row["copy"] == job.target.copy and not row["copy_note"]:
                unchanged.append((job.target.url, row["copy"]))
        if row["links"] != job.target.links:
            relinked.append(job.target.key)
        rows.append({**row, "which": job.target.key})
        news += [(job.target.key, Event(job.target.url, *happening)) for happening in _news(job, row)]
    if rows:
        connection.execute(_UPDATE, rows)
    archive.confirm(unchanged, now)
    if relinked:
        subscriptions = select(followers.c.person, followers.c.root).where(
            followers.c.key.in_(relinked), followers.c.depth > 0
        )
        for person, root in connection.execute(subscriptions.distinct()).all():
            spread(connection, person, root, now)
    if news:
        connection.execute(
            insert(events), [{"key": k, "at": now, "kind": e.kind, "detail": e.detail} for k, e in news]
        )
    return [event for _, event in news]


def _says_the_same(archive: Archive, job: Job, inspection: Inspection) -> bool:
    """The copy has the last word, since the checksum may be from a WebLinker that read pages otherwise."""
    target = job.target
    if inspection.baseline is None or inspection.baseline.checksum == target.checksum:
        return True
    kept = (
        archive.version(target.url, target.copy)
        if inspection.gist and target.copy and not target.copy_note
        else None
    )
    with suppress(LrnError):  # a damaged copy says nothing
        if kept and inspection.gist:
            return (
                read_gist(archive.read(kept), kept.charset or None).everything == inspection.gist.everything
            )
    return False


def _advanced(job: Job, inspection: Inspection, now: float, is_same: bool) -> dict[str, Any]:
    target, terms = job
    before = Health(target.state)
    health = next_health(before, inspection.sign, has_lasted=now - (target.since or now) >= terms.lost_after)
    row: dict[str, Any] = {column: getattr(target, column) for column in _KEPT}
    row |= {"state": health, "checked": now}
    if health is not before and health is not Health.LOST:  # a lost link's outage began when it went down
        row["since"] = now
    # Readers must still be told why it is down.
    if inspection.sign not in (CheckOutcome.NOTHING, CheckOutcome.FORBIDDEN) or health not in OUT:
        row["reason"] = inspection.reason
    if inspection.sign is CheckOutcome.GOOD:
        row["moved_to"] = inspection.moved_to
    if inspection.baseline is not None:
        row |= inspection.baseline._asdict()
        row["links"] = (
            None if inspection.links is None else "\n".join(inspection.links[: limits.FOLLOWED_PAGES])
        )
        row["changed"] = target.changed if is_same else now
    unchanged_for = now - (row["changed"] or now) if health is Health.UP else 0.0
    return row | {"due": now + max(terms.wait(health, unchanged_for), inspection.wait)}


def _new_captures(checks: Sequence[Checked]) -> Iterator[tuple[str, Capture]]:
    for (target, terms), inspection in checks:
        if inspection.capture and inspection.baseline and terms.archives:
            is_same = inspection.baseline.checksum == target.checksum
            if not (is_same and target.copy and target.copy_note in ("", *_PASSED_OVER)):
                yield target.url, inspection.capture


def _copy(
    archive: Archive, job: Job, inspection: Inspection, version: Version | None, age: float
) -> dict[str, Any]:
    """Chooses the version that readers get in an outage. `age` is how long the page has been as it is."""
    target, capture = job.target, inspection.capture
    if inspection.baseline is None:
        return {}
    if capture is None:
        return {
            "copy": None if inspection.is_withdrawn else target.copy,
            "copy_note": inspection.copy_note or inspection.reason,
        }
    if not job.terms.archives:
        return {"copy_note": UNWANTED}
    has_lasted = age >= job.terms.lost_after
    if target.copy_note == ON_PROBATION and has_lasted:
        version = version or archive.newest(target.url)
    if version is None:
        return {}
    kept = archive.version(target.url, target.copy) if target.copy else None
    if kept and (note := _why_passed_over(archive, kept, target.copy_length, inspection, has_lasted)):
        return {"copy_note": note, "links": target.links}
    return {"copy": version.number, "copy_length": inspection.length, "copy_note": ""}


def _why_passed_over(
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
            if may_stand_in(inspection.gist, read_gist(archive.read(kept), kept.charset or None)):
                return ON_PROBATION
    return ""


def _news(job: Job, row: dict[str, Any]) -> Iterator[tuple[EventKind, str]]:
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
