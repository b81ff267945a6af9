"""What a check changes in the database, and which of that is news."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, update

from lrn_core.data.archive import Archive
from lrn_core.data.health import OUT, Health, Sign, next_health
from lrn_core.data.schema import events, targets
from lrn_core.media import PDF
from lrn_robot.watching.inspecting import Sight
from lrn_robot.watching.leases import Job

_UPDATE = update(targets).where(targets.c.key == bindparam("which"))
_KEPT = ("since", "reason", "moved_to", "etag", "last_modified", "checksum", "changed", "copy", "copy_note")


class Happening(StrEnum):
    """The gravest first."""

    LOST = "lost"
    DOWN = "down"
    BACK = "back"
    MOVED = "moved"
    CHANGED = "changed"


class Event(NamedTuple):
    url: str
    kind: Happening
    detail: str


class Checked(NamedTuple):
    job: Job
    sight: Sight


def record(connection: Connection, checks: Sequence[Checked], now: float) -> list[Event]:
    """Within a transaction that is `alone`."""
    archive, rows, news = Archive(connection), [], []
    for job, sight in checks:
        row = _advanced(job, sight, now)
        if sight.sign is Sign.GOOD or sight.is_withdrawn:
            row |= _copy(archive, job, sight, now)
        rows.append({**row, "which": job.target.key})
        news += [(job.target.key, Event(job.target.url, *happening)) for happening in _news(job, row)]
    if rows:
        connection.execute(_UPDATE, rows)
    if news:
        connection.execute(
            insert(events), [{"key": k, "at": now, "kind": e.kind, "detail": e.detail} for k, e in news]
        )
    return [event for _, event in news]


def _advanced(job: Job, sight: Sight, now: float) -> dict[str, Any]:
    target, terms = job
    before = Health(target.state)
    health = next_health(before, sight.sign, has_lasted=now - (target.since or now) >= terms.lost_after)
    row: dict[str, Any] = {column: getattr(target, column) for column in _KEPT}
    row |= {"state": health, "checked": now}
    if health is not before and health is not Health.LOST:  # a lost link's outage began when it went down
        row["since"] = now
    if sight.sign is not Sign.NOTHING or health not in OUT:  # readers are still told why it is down
        row["reason"] = sight.reason
    if sight.sign is Sign.GOOD:
        row["moved_to"] = sight.moved_to
    if sight.baseline is not None:
        row |= sight.baseline._asdict()
        row["changed"] = target.changed if sight.baseline.checksum == target.checksum else now
    unchanged_for = now - (row["changed"] or now) if health is Health.UP else 0.0
    return row | {"due": now + max(terms.wait(health, unchanged_for), sight.wait)}


def _copy(archive: Archive, job: Job, sight: Sight, now: float) -> dict[str, Any]:
    target, capture = job.target, sight.capture
    if sight.baseline is None:
        return {}
    if capture is None:
        return {
            "copy": None if sight.is_withdrawn else target.copy,
            "copy_note": sight.copy_note or sight.reason,
        }
    if target.copy and sight.baseline.checksum == target.checksum and not target.copy_note:
        return {}
    kept = archive.version(target.url, target.copy) if target.copy else None
    if kept and kept.media_type == PDF and capture.media_type != PDF:
        return {"copy_note": "it is no longer a PDF, so the last one is kept"}
    return {"copy": archive.add(target.url, capture, now).number, "copy_note": ""}


def _news(job: Job, row: dict[str, Any]) -> Iterator[tuple[Happening, str]]:
    target = job.target
    if row["state"] != target.state and row["state"] in OUT:
        yield Happening(row["state"]), row["reason"]
    if row["state"] is Health.UP and target.state in OUT:
        yield Happening.BACK, ""
    if row["moved_to"] and row["moved_to"] != target.moved_to:
        yield Happening.MOVED, row["moved_to"]
    if target.checksum and row["checksum"] and row["checksum"] != target.checksum:
        yield Happening.CHANGED, ""
