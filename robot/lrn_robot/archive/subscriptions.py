"""People who follow pages. A subscription has a row for its page, and one for each that it leads to."""

from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, case, delete, insert, select, update

from lrn_core import limits
from lrn_core.data.places import key_of
from lrn_core.data.schema import AnyRow, followers, targets
from lrn_core.errors import LrnError
from lrn_core.settings.model import is_email
from lrn_robot.archive.scheduling import reschedule, schedule


class Wishes(NamedTuple):
    every: float = 86400.0
    depth: int = 0
    priority: int = 0
    archives: bool = True
    emails: bool = False
    trusted: str = ""  # the origin that its person named, which may be a private one


def subscribe(connection: Connection, person: str, url: str, changes: Mapping[str, Any], now: float) -> None:
    """Or changes some of the `Wishes`; what has been seen stays so. Within a transaction that is `alone`."""
    root = key_of(url)
    row = _subscription(connection, person, root)
    before = Wishes(*(getattr(row, field) for field in Wishes._fields)) if row else None
    wishes = (before or Wishes())._replace(**changes)
    if wishes.emails and not is_email(person):
        raise LrnError(f"{person} is not an email address", "To be emailed, follow the page under yours.")
    if before:
        depth = case((followers.c.key == root, wishes.depth), else_=followers.c.depth)
        connection.execute(
            update(followers).where(_of(person, root)).values(wishes._asdict() | {"depth": depth})
        )
    else:
        own = {"person": person, "root": root, "key": root, "seen": now, "told": 0}
        connection.execute(insert(followers), own | wishes._asdict())
    if wishes != before:
        schedule(connection, [url])
    spread(connection, person, root, now)


def unsubscribe(connection: Connection, person: str, url: str) -> bool:
    return bool(connection.execute(delete(followers).where(_of(person, key_of(url)))).rowcount)


def spread(connection: Connection, person: str, root: int, now: float) -> None:
    """Brings a subscription's rows into line with the links that its pages had when last seen."""
    own = _subscription(connection, person, root)
    assert own
    known = {row.key: row.depth for row in connection.execute(select(followers).where(_of(person, root)))}
    reached, unread = _reached(connection, root, own.depth)
    template: dict[str, Any] = own._asdict() | {"seen": now, "told": 0}
    if fresh := [
        template | {"key": key, "depth": depth} for key, (_, depth) in reached.items() if key not in known
    ]:
        connection.execute(insert(followers), fresh)
    if gone := known.keys() - reached.keys():
        connection.execute(delete(followers).where(_of(person, root), followers.c.key.in_(gone)))
    for key, (_, depth) in reached.items():
        if known.get(key, depth) != depth:
            connection.execute(
                update(followers).where(_of(person, root), followers.c.key == key).values(depth=depth)
            )
    watched = set(
        connection.scalars(
            select(targets.c.key).where(targets.c.key.in_(reached), targets.c.due.is_not(None))
        )
    )
    # A page whose links have never been wanted must be read again; one that was tried for them need not.
    deepened = {key for key in unread if not known.get(key)}
    schedule(connection, [url for key, (url, _) in reached.items() if key not in watched or key in deepened])
    reschedule(connection, targets.c.key.in_(reached), own.every)


def _reached(connection: Connection, root: int, depth: int) -> tuple[dict[int, tuple[str, int]], set[int]]:
    """Each page with its URL and the depth that is left there, and those whose links are not known."""
    reached = {root: (connection.scalar(select(targets.c.url).where(targets.c.key == root)) or "", depth)}
    waiting, unread = deque([root]), set()
    while waiting and (left := reached[key := waiting.popleft()][1]):
        links = connection.scalar(select(targets.c.links).where(targets.c.key == key))
        unread.update([key] if links is None else [])
        for url in (links or "").split():
            if key_of(url) not in reached and len(reached) < limits.FOLLOWED_PAGES:
                reached[key_of(url)] = url, left - 1
                waiting.append(key_of(url))
    return reached, unread


def _subscription(connection: Connection, person: str, root: int) -> AnyRow | None:
    return connection.execute(select(followers).where(_of(person, root), followers.c.key == root)).first()


def _of(person: str, root: int) -> ColumnElement[bool]:
    return (followers.c.person == person) & (followers.c.root == root)
