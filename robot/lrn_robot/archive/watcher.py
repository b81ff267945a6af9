"""One worker: it leases hosts, hands them to its crew, and records what comes back."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from lrn_core import limits
from lrn_core.data.database import Database, DatabaseError
from lrn_robot.archive.fetchers import Fetchers, Visited
from lrn_robot.archive.leases import Leases
from lrn_robot.archive.recording import Checked, Event, record
from lrn_robot.net.verdicts import HOSTS_TO_BLAME_OURSELVES, is_own_network_down

_MOST_IN_DOUBT = 100


class NetworkDownError(Exception):
    """No host at all can be reached, so nothing was recorded of those."""


class Watcher:
    def __init__(self, database: Database, tell: Callable[[Event], None]) -> None:
        self._database = database
        self._tell = tell
        self._fetchers = Fetchers()
        self._in_doubt: dict[str, list[Checked]] = {}  # hosts not reached since the last one that was
        self._has_reached = False  # since it was last idle
        self._renewed = 0.0
        self.leases = Leases(database)
        self.totals: Counter[str] = Counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._fetchers.dismiss()
        with suppress(DatabaseError), self._database.writing(alone=True) as connection:  # they expire anyway
            self.leases.give_back(connection, self._held)

    @property
    def is_busy(self) -> bool:
        return bool(self._held)

    @property
    def _held(self) -> list[str]:
        return [*self._fetchers.busy, *self._in_doubt]

    def step(self, horizon: float) -> None:
        """A moment's work on what was due by `horizon`."""
        if self._fetchers.room > 0:
            for host, jobs in self.leases.take(self._fetchers.room, horizon, self._held).items():
                self._fetchers.send(host, jobs)
        if self._in_doubt and (not self._fetchers.busy or len(self._in_doubt) >= _MOST_IN_DOUBT):
            self._blame_hosts_or_ourselves()
            self._commit(*self._settle_doubts())
        if not self.is_busy:
            self._has_reached = False
            return
        checks, finished, has_reached = [], [], False
        for result in self._fetchers.gather():
            if not isinstance(result, Visited):
                checks.append(result)
            elif result.was_reached is False:
                self._in_doubt[result.host] = result.unreached
            else:
                checks += result.unreached
                finished.append(result.host)
                has_reached = has_reached or bool(result.was_reached)
        if has_reached:
            self._has_reached = True
            doubted, hosts = self._settle_doubts()
            checks, finished = checks + doubted, finished + hosts
        self._commit(checks, finished)

    def _settle_doubts(self) -> tuple[list[Checked], list[str]]:
        doubts, self._in_doubt = self._in_doubt, {}
        return [check for checks in doubts.values() for check in checks], list(doubts)

    def _blame_hosts_or_ourselves(self) -> None:
        """Between two full rounds only broken links are due, so hosts that were up are asked too."""
        if self._has_reached and len(self._in_doubt) < HOSTS_TO_BLAME_OURSELVES:
            return
        reached = [False] * len(self._in_doubt)
        witnesses = self.leases.witnesses(self._held, HOSTS_TO_BLAME_OURSELVES)
        for witness in witnesses:
            reached.append(self._fetchers.can_reach(witness))
            self._commit([], [])
            if reached[-1]:
                return
        if is_own_network_down(reached) and (witnesses or not self._has_reached):
            raise NetworkDownError(len(reached))

    def _commit(self, checks: list[Checked], finished: list[str]) -> None:
        if not checks and not finished and time.monotonic() - self._renewed < limits.LEASE_SECONDS / 5:
            return
        self._renewed = time.monotonic()
        with self._database.writing(alone=True) as connection:
            # A worker that stalled may have been taken for dead. Its results would then be told twice.
            held = self.leases.renew(connection, [*self._held, *finished])
            checks = [check for check in checks if check.job.target.host in held]
            events = record(connection, checks, self._database.now())
            if finished:
                self.leases.give_back(connection, finished)
        for host in self._fetchers.busy.keys() - held:
            self._fetchers.call_off(host)
        self.totals["checked"] += len(checks)
        for event in events:
            self.totals[event.kind] += 1
            self._tell(event)
