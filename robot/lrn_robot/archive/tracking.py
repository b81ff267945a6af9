"""`lrn track`: subscriptions and their news. One has a row for its page, and one for each linked page."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, case, delete, func, insert, or_, select, update

from lrn_core import environment, limits
from lrn_core.data import database as data
from lrn_core.data.places import key_of
from lrn_core.data.schema import AnyRow, events, followers, targets
from lrn_core.durations import as_iso
from lrn_core.errors import LrnError
from lrn_core.settings.values import is_email
from lrn_robot.archive.scheduling import reschedule, schedule


class Options(NamedTuple):
    """What a person asks of a subscription. The fields are columns of `followers`."""

    every: float = 86400.0
    depth: int = 0
    priority: int = 0
    archives: bool = True
    emails: bool = False
    trusted: str = ""  # the origin that its person named, which may be a private one


def subscribe(connection: Connection, person: str, url: str, changes: Mapping[str, Any], now: float) -> None:
    """Adds a subscription or changes its `Options`, keeping what was seen. Needs an `alone` transaction."""
    root = key_of(url)
    row = _subscription(connection, person, root)
    before = Options(*(getattr(row, field) for field in Options._fields)) if row else None
    options = (before or Options())._replace(**changes)
    if options.emails and not is_email(person):
        raise LrnError(f"{person} is not an email address", "To be emailed, follow the page under yours.")
    if before:
        depth = case((followers.c.key == root, options.depth), else_=followers.c.depth)
        values = options._asdict() | {"depth": depth}
        connection.execute(update(followers).where(_rows_of(person, root)).values(values))
    else:
        own = {"person": person, "root": root, "key": root, "seen": now, "told": 0}
        connection.execute(insert(followers), own | options._asdict())
    if options != before:
        schedule(connection, [url])
    sync_linked_pages(connection, person, root, now)


def sync_linked_pages(connection: Connection, person: str, root: int, now: float) -> None:
    """Brings a subscription's rows into line with the links that its pages had when last seen."""
    own = _subscription(connection, person, root)
    assert own
    its_rows = _rows_of(person, root)
    known = {row.key: row.depth for row in connection.execute(select(followers).where(its_rows))}
    urls, depths, unread = _linked_pages(connection, root, own.depth)
    template: dict[str, Any] = own._asdict() | {"seen": now, "told": 0}
    if fresh := [template | {"key": key, "depth": depths[key]} for key in urls if key not in known]:
        connection.execute(insert(followers), fresh)
    if gone := known.keys() - urls.keys():
        connection.execute(delete(followers).where(its_rows, followers.c.key.in_(gone)))
    for key, depth in depths.items():
        if known.get(key, depth) != depth:
            connection.execute(update(followers).where(its_rows, followers.c.key == key).values(depth=depth))
    is_linked = targets.c.key.in_(urls)
    watched = set(connection.scalars(select(targets.c.key).where(is_linked, targets.c.due.is_not(None))))
    # A page whose links have never been wanted must be read again; one that was tried for them need not.
    deepened = {key for key in unread if not known.get(key)}
    schedule(connection, [url for key, url in urls.items() if key not in watched or key in deepened])
    reschedule(connection, is_linked, own.every)


def _linked_pages(
    connection: Connection, root: int, depth: int
) -> tuple[dict[int, str], dict[int, int], set[int]]:
    """Returns, by key, each page's URL and the depth left there; and the pages whose links are not known."""
    urls = {root: connection.scalar(select(targets.c.url).where(targets.c.key == root)) or ""}
    depths, waiting, unread = {root: depth}, deque([root]), set()
    while waiting and depths[key := waiting.popleft()]:
        links = connection.scalar(select(targets.c.links).where(targets.c.key == key))
        if links is None:
            unread.add(key)
        for url in (links or "").split():
            if (linked := key_of(url)) not in urls and len(urls) < limits.FOLLOWED_PAGES:
                urls[linked], depths[linked] = url, depths[key] - 1
                waiting.append(linked)
    return urls, depths, unread


def _subscription(connection: Connection, person: str, root: int) -> AnyRow | None:
    query = select(followers).where(_rows_of(person, root), followers.c.key == root)
    return connection.execute(query).first()


def _rows_of(person: str, root: int) -> ColumnElement[bool]:
    return (followers.c.person == person) & (followers.c.root == root)


def report(connection: Connection, person: str, everything: bool, now: float) -> list[dict[str, Any]]:
    """Returns a person's pages, by priority and then by latest news, and marks the news as told."""
    theirs = followers.c.person == person
    is_unseen = (events.c.key == followers.c.key) & (events.c.at > followers.c.seen)
    unseen = select(events).join(followers, is_unseen).where(theirs)
    news = defaultdict(list)
    for event in connection.execute(unseen.distinct().order_by(events.c.id)):
        news[event.key].append({"at": as_iso(event.at), "event": event.kind, "detail": event.detail})
    has_news = select(events.c.id).where(is_unseen).exists()
    connection.execute(update(followers).where(theirs, has_news).values(told=now))

    facts = (targets.c.url, targets.c.state, targets.c.reason, targets.c.checked)
    query = select(followers, *facts).join(targets, targets.c.key == followers.c.key).where(theirs)
    # Of a page's several subscriptions, that with the highest priority comes last and speaks for it.
    query = query.order_by(followers.c.priority, followers.c.root == followers.c.key)
    rows = {row.key: row for row in connection.execute(query)}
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
    pages.sort(key=lambda page: page["news"][-1]["at"] if page["news"] else "", reverse=True)
    return sorted(pages, key=lambda page: page["priority"], reverse=True)


def last_seen(connection: Connection, person: str, url: str) -> float | None:
    theirs = (followers.c.person == person) & (followers.c.key == key_of(url))
    seen: float | None = connection.scalar(select(func.max(followers.c.seen)).where(theirs))
    return seen


def mark_seen(connection: Connection, person: str, url: str | None, now: float, with_linked: bool) -> int:
    """Marks one page, or all, as seen, and returns how many. Checks that had slowed down speed up again."""
    which = [followers.c.person == person]
    if url:
        which.append(or_(followers.c.key == key_of(url), (followers.c.root == key_of(url)) & with_linked))
    of_those_pages = followers.c.key.in_(select(followers.c.key).where(*which).correlate(None))
    for every in connection.scalars(select(followers.c.every).where(of_those_pages).distinct()).all():
        pages = select(followers.c.key).where(of_those_pages, followers.c.every == every)
        reschedule(connection, targets.c.key.in_(pages), every)
    return connection.execute(update(followers).where(*which).values(seen=now)).rowcount


class Tracker:
    """One person's subscriptions. Each method is one transaction."""

    def __init__(self, directory: Path, person: str | None = None) -> None:
        self._directory = directory
        self.person = " ".join((person or environment.user()).split()).lower()

    def track(self, url: str, wishes: Mapping[str, Any]) -> None:
        with self._writing(may_create=True) as (connection, now):
            subscribe(connection, self.person, url, wishes, now)

    def stop(self, url: str) -> None:
        with self._writing() as (connection, _):
            removed = connection.execute(delete(followers).where(_rows_of(self.person, key_of(url))))
            self._require(removed.rowcount, url)

    def mark_seen(self, url: str | None, with_linked: bool = True) -> int:
        with self._writing() as (connection, now):
            return self._require(mark_seen(connection, self.person, url, now, with_linked), url)

    def report(self, everything: bool) -> list[dict[str, Any]]:
        with self._writing() as (connection, now):
            return report(connection, self.person, everything, now)

    def _require(self, pages: int, url: str | None) -> int:
        if not pages:
            fix = "`lrn track --all` lists what they do."
            raise LrnError(f"{self.person} does not follow {url or 'anything'}", fix)
        return pages

    @contextmanager
    def _writing(self, may_create: bool = False) -> Iterator[tuple[Connection, float]]:
        if not may_create and not data.exists(self._directory):
            raise LrnError("nothing is tracked here", "Start with `lrn track URL`.", file=self._directory)
        with data.Database(self._directory) as database, database.writing(alone=True) as connection:
            yield connection, database.now()
