"""`lrn links`: each watched name, with what the database knows of its target."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

from sqlalchemy import select

from lrn_core.addresses.paths import is_web_url
from lrn_core.data import database as data
from lrn_core.data.health import Health
from lrn_core.data.places import key_of
from lrn_core.data.schema import AnyRow, events, targets, versions
from lrn_core.durations import as_iso
from lrn_core.home import Infostructure
from lrn_core.lookup.opening import open_table
from lrn_core.names.record import Record
from lrn_robot.names.history import past_of
from lrn_robot.support.memory import batches

_Known = dict[int, AnyRow]


def overview(infostructure: Infostructure, name: str | None = None) -> Iterator[dict[str, Any]]:
    """Yields each watched name, or just `name`, with its target's health and history."""
    directory = infostructure.directory
    table = open_table(infostructure)
    candidates = table if name is None else [table.get(name)]
    watched = (record for record in candidates if record and record.is_watched)
    with data.Database(directory) if data.exists(directory) else nullcontext() as database:
        for records in batches(watched):
            known, history = _look_up(database, [key_of(r.target) for r in records]) if database else ({}, {})
            for record in records:
                key = key_of(record.target)
                yield _describe(record, known.get(key)) | {"history": history.get(key, [])}


def former_targets(infostructure: Infostructure, name: str) -> list[dict[str, Any]]:
    """Returns what is known of each URL that a name used to lead to, the latest first."""
    record = open_table(infostructure).get(name)
    if record is None or not data.exists(infostructure.directory):
        return []
    past = [record.original, *(stage.target for stage in past_of(infostructure, record))]
    urls = {key_of(url): url for url in reversed(past) if is_web_url(url)}
    urls.pop(key_of(record.target), None)
    with data.Database(infostructure.directory) as database:
        known, history = _look_up(database, list(urls))
    return [
        _describe(record._replace(target=url), known.get(key)) | {"history": history.get(key, [])}
        for key, url in urls.items()
    ]


def _look_up(database: data.Database, keys: list[int]) -> tuple[_Known, dict[int, list[dict[str, str]]]]:
    is_copy = (versions.c.key == targets.c.key) & (versions.c.number == targets.c.copy)
    query = select(targets, versions.c.taken).outerjoin(versions, is_copy).where(targets.c.key.in_(keys))
    history = defaultdict(list)
    with database.reading() as connection:
        for event in connection.execute(select(events).where(events.c.key.in_(keys)).order_by(events.c.id)):
            history[event.key].append({"at": as_iso(event.at), "event": event.kind, "detail": event.detail})
        return {row.key: row for row in connection.execute(query)}, history


def _describe(record: Record, target: AnyRow | None) -> dict[str, Any]:
    def fact(column: str) -> Any:
        return getattr(target, column, None)

    return {
        "name": record.name,
        "target": record.target,
        "original": record.original,
        "state": Health(fact("state") or Health.UNKNOWN),
        "reason": fact("reason") if fact("checked") else "it has not been checked yet",
        **{column: as_iso(fact(column)) for column in ("since", "checked", "changed", "due")},
        "moved_to": fact("moved_to") or "",
        "fix": fact("proposal") or "",
        "sure": bool(fact("is_proposal_sure")),
        "copy": as_iso(fact("taken")),
        "copy_note": fact("copy_note") or "",
        "pages": list(record.pages),
        "more_pages": record.more_pages,
    }
