"""Sharing the work: a worker leases a host, and has to keep saying that it is alive."""

import secrets
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, case, or_, select, update

from lrn_core import limits
from lrn_core.data.database import Database
from lrn_core.data.health import Health
from lrn_core.data.schema import AnyRow, followers, hosts, infostructures, targets, uses
from lrn_robot.archive.scheduling import FIRST_DUE, WatchTerms

_JOBS_PER_LEASE = 200
_SWEEPING = -1.0  # as a host's due time

_DUE = (
    select(targets)
    .where(targets.c.host == bindparam("host"), targets.c.due <= bindparam("horizon"))
    .order_by(targets.c.due)
    .limit(_JOBS_PER_LEASE)
)


class Job(NamedTuple):
    target: AnyRow
    terms: WatchTerms


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._is_mine = hosts.c.lessee == (me := secrets.token_hex(8))
        self._me = me

    def sweep(self) -> None:
        """Makes everything due, unless another worker has just done that: then this one only joins in."""
        with self._database.writing(alone=True) as connection:
            # With locks, to wait for a lease that another worker is just taking.
            leases = select(hosts.c.leased_until).where(hosts.c.due == _SWEEPING).with_for_update()
            if all((until or 0) <= self._database.now() for until in connection.scalars(leases)):
                connection.execute(
                    update(hosts).where(hosts.c.due.is_not(None)).values(due=_SWEEPING, is_swept=True)
                )

    def take(self, most: int, horizon: float, besides: Collection[str]) -> dict[str, list[Job]]:
        """Hosts with something that was due by `horizon`."""
        now = self._database.now()
        is_free = or_(hosts.c.lessee.is_(None), hosts.c.leased_until < now) & hosts.c.host.not_in(besides)
        query = select(hosts).where(hosts.c.due <= horizon, is_free).order_by(hosts.c.due).limit(most)
        with self._database.writing() as connection:
            taken = connection.execute(query.with_for_update(skip_locked=True)).all()
            if not taken:
                return {}
            names = [row.host for row in taken]
            lease = {"lessee": self._me, "leased_until": now + limits.LEASE_SECONDS, "is_swept": False}
            connection.execute(update(hosts).where(hosts.c.host.in_(names)).values(lease))
            if swept := [row.host for row in taken if row.is_swept]:
                connection.execute(
                    update(targets).where(targets.c.host.in_(swept), targets.c.due > 0).values(due=0)
                )
            return {host: _jobs(connection, host, horizon) for host in names}

    def renew(self, connection: Connection, held: Collection[str]) -> set[str]:
        """Says which are still this worker's. They stay so until the transaction ends."""
        until = self._database.now() + limits.LEASE_SECONDS
        renewal = update(hosts).where(self._is_mine, hosts.c.host.in_(held)).values(leased_until=until)
        return set(connection.scalars(renewal.returning(hosts.c.host)))

    def give_back(self, connection: Connection, finished: Collection[str]) -> None:
        # A sweep lasts while its targets, which it made due at 0, are not all done.
        is_unfinished = hosts.c.is_swept | ((hosts.c.due == _SWEEPING) & (FIRST_DUE == 0))
        due = case((is_unfinished, _SWEEPING), else_=FIRST_DUE)
        mine = update(hosts).where(self._is_mine, hosts.c.host.in_(finished))
        connection.execute(mine.values(lessee=None, leased_until=None, due=due))

    def is_work_left(self, horizon: float) -> bool:
        """Also if other workers have it, since they may die."""
        with self._database.reading() as connection:
            return connection.scalar(select(hosts.c.host).where(hosts.c.due <= horizon).limit(1)) is not None

    def witnesses(self, besides: Collection[str], most: int) -> list[Job]:
        """A link on each of some other hosts that were up."""
        is_up = (targets.c.host == hosts.c.host) & (targets.c.state == Health.UP) & targets.c.due.is_not(None)
        one = select(targets.c.key).where(is_up).limit(1).scalar_subquery()
        query = (
            select(one).where(hosts.c.host.not_in(besides), one.is_not(None)).select_from(hosts).limit(most)
        )
        with self._database.reading() as connection:
            keys = connection.scalars(query).all()
            rows = connection.execute(select(targets).where(targets.c.key.in_(keys))).all()
            terms = _terms(connection, keys)
        return [Job(row, WatchTerms.strictest(terms[row.key])) for row in rows if row.key in terms]


def _jobs(connection: Connection, host: str, horizon: float) -> list[Job]:
    rows = connection.execute(_DUE, {"host": host, "horizon": horizon}).all()
    terms = _terms(connection, [row.key for row in rows])
    if unwanted := [row.key for row in rows if row.key not in terms]:
        connection.execute(update(targets).where(targets.c.key.in_(unwanted)).values(due=None))
    return [Job(row, WatchTerms.strictest(terms[row.key])) for row in rows if row.key in terms]


def _terms(connection: Connection, keys: Collection[int]) -> dict[int, list[WatchTerms]]:
    query = select(uses.c.key, infostructures.c.terms).join(
        infostructures, infostructures.c.name == uses.c.infostructure
    )
    terms = defaultdict(list)
    for key, text in connection.execute(query.where(uses.c.key.in_(keys))):
        terms[key].append(_parsed(text))
    following = select(followers).where(followers.c.key.in_(keys)).order_by(followers.c.key)
    for key, rows in groupby(connection.execute(following), lambda row: row.key):
        terms[key].append(WatchTerms.of_followers(list(rows)))
    return terms


_parsed = lru_cache(WatchTerms.loads)
