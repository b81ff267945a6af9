"""On what terms a URL is watched, when it is next due, and which worker checks it."""

import json
import secrets
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple, Self

from sqlalchemy import ColumnElement, Connection, bindparam, case, func, or_, select, update

from lrn_core import limits
from lrn_core.addresses.paths import without_fragment
from lrn_core.data.database import Database, upsert
from lrn_core.data.health import Health
from lrn_core.data.places import key_of
from lrn_core.data.schema import AnyRow, followers, hosts, infostructures, targets, uses
from lrn_core.durations import seconds_of
from lrn_core.settings.model import Settings, Watch
from lrn_robot.net.policy import origin_of
from lrn_robot.net.visits import host_of

_BACK_OFF = 4  # a link may wait this fraction of the time for which it has not changed
_SLOWDOWN = 4  # of checks, while no follower has looked at the last change
_SLACK = 0.02  # or an hourly cron job would find an hourly check not quite due
FIRST_DUE = select(func.min(targets.c.due)).where(targets.c.host == hosts.c.host).scalar_subquery()
_JOBS_PER_LEASE = 200
_SWEEPING = -1.0  # as a host's due time

_IS_DUE = (targets.c.host == bindparam("host")) & (targets.c.due <= bindparam("due_by"))
_DUE = select(targets).where(_IS_DUE).order_by(targets.c.due).limit(_JOBS_PER_LEASE)


class WatchTerms(NamedTuple):
    """How often a URL is checked, in seconds, and what is wanted of it."""

    every: float
    broken_every: float
    lost_after: float
    back_off_to: float
    trusted: tuple[str, ...] = ()
    owners: tuple[str, ...] = ()
    archives: bool = True
    follows_links: bool = False
    is_tracked: bool = False  # someone wants to hear of changes, in whatever kind of file

    @classmethod
    def of(cls, settings: Settings) -> Self:
        watch = settings.watch
        times = (watch.every, watch.broken_every, watch.lost_after, watch.back_off_to or watch.every)
        every, broken_every, lost_after, back_off_to = map(seconds_of, times)
        trusted = tuple(sorted(set(map(origin_of, settings.named_urls))))
        return cls(every, broken_every, lost_after, max(every, back_off_to), trusted, tuple(settings.owner))

    @classmethod
    def of_followers(cls, rows: Sequence[AnyRow]) -> Self:
        """Returns the terms that satisfy all of a page's followers."""
        every = min(row.every for row in rows)
        if all(row.told > row.seen for row in rows):  # finding another change would tell them nothing
            every *= _SLOWDOWN
        return cls(every, every, seconds_of(Watch().lost_after), every)._replace(
            trusted=tuple(row.trusted for row in rows),
            archives=any(row.archives for row in rows),
            follows_links=any(row.depth for row in rows),
            is_tracked=True,
        )

    @classmethod
    def strictest(cls, several: Sequence["WatchTerms"]) -> Self:
        shortest = map(min, zip(*(terms.intervals for terms in several), strict=True))
        return cls(*shortest)._replace(
            trusted=tuple(origin for terms in several for origin in terms.trusted),
            archives=any(terms.archives for terms in several),
            follows_links=any(terms.follows_links for terms in several),
            is_tracked=any(terms.is_tracked for terms in several),
        )

    @classmethod
    @lru_cache
    def loads(cls, text: str) -> Self:
        terms = cls(**json.loads(text))
        return terms._replace(trusted=tuple(terms.trusted), owners=tuple(terms.owners))

    @property
    def intervals(self) -> tuple[float, ...]:
        return self.every, self.broken_every, self.lost_after, self.back_off_to

    def dumps(self) -> str:
        return json.dumps(self._asdict())

    def next_check_in(self, health: Health, unchanged_for: float = 0.0) -> float:
        if health in (Health.SUSPECT, Health.DOWN):
            seconds = min(self.every, self.broken_every)
        else:
            seconds = max(self.every, min(self.back_off_to, unchanged_for / _BACK_OFF))
        return seconds * (1 - _SLACK)


def schedule(connection: Connection, urls: Collection[str]) -> None:
    """Makes URLs due now. What is known of one that was watched before is kept."""
    addresses = sorted(set(map(without_fragment, urls)))
    new = {"due": 0, "state": Health.UNKNOWN}
    rows = [{"key": key_of(url), "url": url, "host": host_of(url), **new} for url in addresses]
    host_rows = [{"host": host, "due": 0} for host in sorted(set(map(host_of, addresses)))]
    upsert(connection, hosts, host_rows, "due")
    upsert(connection, targets, rows, "due")


def reschedule(connection: Connection, which: ColumnElement[bool], seconds: float) -> None:
    """Makes targets due no later than `seconds` after their last check."""
    sooner = targets.c.checked + seconds
    if connection.execute(update(targets).where(which, targets.c.due > sooner).values(due=sooner)).rowcount:
        theirs = hosts.c.host.in_(select(targets.c.host).where(which).correlate(None))
        connection.execute(update(hosts).where(theirs, hosts.c.due > FIRST_DUE).values(due=FIRST_DUE))


class Job(NamedTuple):
    """One URL to check: its row of `targets`, and the terms on which it is watched."""

    target: AnyRow
    terms: WatchTerms


class Leases:
    """One worker's leases on hosts. A lease expires unless it is renewed, so that others can take over."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._worker_id = secrets.token_hex(8)
        self._is_mine = hosts.c.lessee == self._worker_id

    def sweep(self) -> None:
        """Makes every URL due now, unless another worker has just done that: then this one joins in."""
        with self._database.writing(alone=True) as connection:
            # With locks, to wait for a lease that another worker is just taking.
            leases = select(hosts.c.leased_until).where(hosts.c.due == _SWEEPING).with_for_update()
            if all((until or 0) <= self._database.now() for until in connection.scalars(leases)):
                watched = update(hosts).where(hosts.c.due.is_not(None))
                connection.execute(watched.values(due=_SWEEPING, is_swept=True))

    def take(self, limit: int, due_by: float, excluding: Collection[str]) -> dict[str, list[Job]]:
        """Leases up to `limit` free hosts that have URLs due by then, and returns the jobs of each."""
        now = self._database.now()
        is_free = or_(hosts.c.lessee.is_(None), hosts.c.leased_until < now) & hosts.c.host.not_in(excluding)
        query = select(hosts).where(hosts.c.due <= due_by, is_free).order_by(hosts.c.due).limit(limit)
        with self._database.writing() as connection:
            taken = connection.execute(query.with_for_update(skip_locked=True)).all()
            if not taken:
                return {}
            names = [row.host for row in taken]
            until = now + limits.LEASE_SECONDS
            lease = {"lessee": self._worker_id, "leased_until": until, "is_swept": False}
            connection.execute(update(hosts).where(hosts.c.host.in_(names)).values(lease))
            if swept := [row.host for row in taken if row.is_swept]:
                later = update(targets).where(targets.c.host.in_(swept), targets.c.due > 0)
                connection.execute(later.values(due=0))
            return {host: _jobs(connection, host, due_by) for host in names}

    def renew(self, connection: Connection, held: Collection[str]) -> set[str]:
        """Extends leases, and returns the hosts that stay this worker's until the transaction ends."""
        until = self._database.now() + limits.LEASE_SECONDS
        renewal = update(hosts).where(self._is_mine, hosts.c.host.in_(held)).values(leased_until=until)
        return set(connection.scalars(renewal.returning(hosts.c.host)))

    def release(self, connection: Connection, finished: Collection[str]) -> None:
        # A sweep lasts while its targets, which it made due at 0, are not all done.
        is_unfinished = hosts.c.is_swept | ((hosts.c.due == _SWEEPING) & (FIRST_DUE == 0))
        due = case((is_unfinished, _SWEEPING), else_=FIRST_DUE)
        mine = update(hosts).where(self._is_mine, hosts.c.host.in_(finished))
        connection.execute(mine.values(lessee=None, leased_until=None, due=due))

    def is_work_left(self, due_by: float) -> bool:
        """Says whether any host is due, even one that another worker has: that worker may die."""
        with self._database.reading() as connection:
            return connection.scalar(select(hosts.c.host).where(hosts.c.due <= due_by).limit(1)) is not None

    def probes(self, excluding: Collection[str], limit: int) -> list[Job]:
        """Returns a job on each of some hosts that were up, with which to test our own network."""
        is_up = (targets.c.host == hosts.c.host) & (targets.c.state == Health.UP) & targets.c.due.is_not(None)
        one = select(targets.c.key).where(is_up).limit(1).scalar_subquery()
        query = select(one).where(hosts.c.host.not_in(excluding), one.is_not(None)).select_from(hosts)
        with self._database.reading() as connection:
            keys = connection.scalars(query.limit(limit)).all()
            rows = connection.execute(select(targets).where(targets.c.key.in_(keys))).all()
            terms = _terms(connection, keys)
        return [Job(row, WatchTerms.strictest(terms[row.key])) for row in rows if row.key in terms]


def _jobs(connection: Connection, host: str, due_by: float) -> list[Job]:
    rows = connection.execute(_DUE, {"host": host, "due_by": due_by}).all()
    terms = _terms(connection, [row.key for row in rows])
    if unwanted := [row.key for row in rows if row.key not in terms]:
        connection.execute(update(targets).where(targets.c.key.in_(unwanted)).values(due=None))
    return [Job(row, WatchTerms.strictest(terms[row.key])) for row in rows if row.key in terms]


def _terms(connection: Connection, keys: Collection[int]) -> dict[int, list[WatchTerms]]:
    query = select(uses.c.key, infostructures.c.terms).where(infostructures.c.name == uses.c.infostructure)
    terms = defaultdict(list)
    for key, text in connection.execute(query.where(uses.c.key.in_(keys))):
        terms[key].append(WatchTerms.loads(text))
    following = select(followers).where(followers.c.key.in_(keys)).order_by(followers.c.key)
    for key, rows in groupby(connection.execute(following), lambda row: row.key):
        terms[key].append(WatchTerms.of_followers(list(rows)))
    return terms
