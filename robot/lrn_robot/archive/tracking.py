"""`lrn track`: the pages that a person follows, and what is new on them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, func, or_, select, update

from lrn_core import environment
from lrn_core.data import database as data
from lrn_core.data.places import key_of
from lrn_core.data.schema import events, followers, targets
from lrn_core.durations import as_iso
from lrn_core.errors import LrnError
from lrn_robot.archive import subscriptions
from lrn_robot.archive.scheduling import reschedule


def report(connection: Connection, person: str, everything: bool, now: float) -> list[dict[str, Any]]:
    """The highest priority first, and then the latest news. The person has now been told."""
    theirs = followers.c.person == person
    unseen = (
        select(events)
        .join(followers, followers.c.key == events.c.key)
        .where(theirs, events.c.at > followers.c.seen)
    )
    news = defaultdict(list)
    for event in connection.execute(unseen.distinct().order_by(events.c.id)):
        news[event.key].append({"at": as_iso(event.at), "event": event.kind, "detail": event.detail})
    has_news = (
        select(events.c.id).where(events.c.key == followers.c.key, events.c.at > followers.c.seen).exists()
    )
    connection.execute(update(followers).where(theirs, has_news).values(told=now))

    facts = (targets.c.url, targets.c.state, targets.c.reason, targets.c.checked)
    query = select(followers, *facts).join(targets, targets.c.key == followers.c.key).where(theirs)
    # Of a page's several subscriptions, that with the highest priority comes last and speaks for it.
    rows = {
        row.key: row
        for row in connection.execute(
            query.order_by(followers.c.priority, followers.c.root == followers.c.key)
        )
    }
    pages = [
        {
            "url": row.url,
            "priority": row.priority,
            "state": row.state,
            "reason": row.reason,
            "seen": as_iso(row.seen),
            "checked": as_iso(row.checked),
            "via": rows[row.root].url if row.root != row.key else "",
            **{field: getattr(row, field) for field in ("every", "depth", "archives", "emails")},
            "news": news[row.key],
        }
        for row in sorted(rows.values(), key=lambda row: row.url)
        if everything or news[row.key]
    ]
    return sorted(
        pages,
        key=lambda page: (page["priority"], page["news"][-1]["at"] if page["news"] else ""),
        reverse=True,
    )


def last_seen(connection: Connection, person: str, url: str) -> float | None:
    theirs = (followers.c.person == person) & (followers.c.key == key_of(url))
    seen: float | None = connection.scalar(select(func.max(followers.c.seen)).where(theirs))
    return seen


def mark_seen(connection: Connection, person: str, url: str | None, now: float, with_linked: bool) -> int:
    """One page or all. Their checks, which may have slowed down, return to their pace."""
    which = [followers.c.person == person]
    if url:
        which.append(or_(followers.c.key == key_of(url), (followers.c.root == key_of(url)) & with_linked))
    of_those_pages = followers.c.key.in_(select(followers.c.key).where(*which).correlate(None))
    for every in connection.scalars(select(followers.c.every).where(of_those_pages).distinct()).all():
        pages = select(followers.c.key).where(of_those_pages, followers.c.every == every)
        reschedule(connection, targets.c.key.in_(pages), every)
    return connection.execute(update(followers).where(*which).values(seen=now)).rowcount


class Tracker:
    def __init__(self, directory: Path, person: str | None = None) -> None:
        self._directory = directory
        self.person = " ".join((person or environment.user()).split()).lower()

    def track(self, url: str, wishes: Mapping[str, Any]) -> None:
        with self._writing(may_start=True) as (connection, now):
            subscriptions.subscribe(connection, self.person, url, wishes, now)

    def stop(self, url: str) -> None:
        with self._writing() as (connection, _):
            self._require(subscriptions.unsubscribe(connection, self.person, url), url)

    def mark_seen(self, url: str | None) -> int:
        with self._writing() as (connection, now):
            return self._require(mark_seen(connection, self.person, url, now, with_linked=True), url)

    def report(self, everything: bool) -> list[dict[str, Any]]:
        with self._writing() as (connection, now):
            return report(connection, self.person, everything, now)

    def _require(self, pages: int, url: str | None) -> int:
        if not pages:
            fix = "`lrn track --all` lists what they do."
            raise LrnError(f"{self.person} does not follow {url or 'anything'}", fix)
        return pages

    @contextmanager
    def _writing(self, may_start: bool = False) -> Iterator[tuple[Connection, float]]:
        if not may_start and not data.exists(self._directory):
            raise LrnError("nothing is tracked here", "Start with `lrn track URL`.", file=self._directory)
        with data.Database(self._directory) as database, database.writing(alone=True) as connection:
            yield connection, database.now()
