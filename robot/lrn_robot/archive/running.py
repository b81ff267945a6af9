"""`lrn watch`, once or for ever: a worker, and the loops that drive it."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from lrn_core import limits
from lrn_core.data.database import Database, DatabaseError
from lrn_core.data.health import CheckOutcome
from lrn_core.errors import LrnError
from lrn_robot.archive.digests import write_digests
from lrn_robot.archive.fetchers import Fetchers, Visited
from lrn_robot.archive.outbox import Outbox
from lrn_robot.archive.recording import Checked, Event, record
from lrn_robot.archive.registration import Registrar
from lrn_robot.archive.scheduling import Leases
from lrn_robot.net.verdicts import HOSTS_TO_TEST_NETWORK, is_own_network_down
from lrn_robot.support.findings import Progress

_CONCLUSIVE = (CheckOutcome.GOOD, CheckOutcome.GONE)
_MOST_UNREACHED = 100
_RENEWALS_PER_LEASE = 5
_IDLE_SECONDS = 0.5
_IDLE_ONCE_SECONDS = 0.1
_REFRESH_SECONDS = 1.0
_AFTER_FAILURE_SECONDS = 10
_WITHOUT_NETWORK_SECONDS = 50


class NetworkDownError(Exception):
    """No host at all can be reached, so the failures were not recorded."""


class Watcher:
    """One worker: it leases hosts, hands them to its fetchers, and records what comes back."""

    def __init__(self, database: Database, listener: "Listener") -> None:
        self._database = database
        self._listener = listener
        self._fetchers = Fetchers(database)
        self._unreached: dict[str, list[Checked]] = {}  # hosts not reached since the last one that was
        self._has_reached = False  # since it was last idle
        self._renewed = 0.0
        self.leases = Leases(database)
        self.totals: Counter[str] = Counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._fetchers.shut_down()
        with suppress(DatabaseError), self._database.writing(alone=True) as connection:  # they expire anyway
            self.leases.release(connection, self._held)

    @property
    def is_busy(self) -> bool:
        return bool(self._held)

    @property
    def _held(self) -> list[str]:
        return [*self._fetchers.busy, *self._unreached]

    def step(self, due_by: float) -> None:
        """Does a moment's work on the URLs that are due by then."""
        if self._fetchers.free_slots > 0:
            for host, jobs in self.leases.take(self._fetchers.free_slots, due_by, self._held).items():
                self._fetchers.submit(host, jobs)
        if self._unreached and (not self._fetchers.busy or len(self._unreached) >= _MOST_UNREACHED):
            self._raise_if_network_is_down()
            self._commit(*self._take_unreached())
        if not self.is_busy:
            self._has_reached = False
            return
        checks, finished, has_reached = [], [], False
        for result in self._fetchers.gather():
            if not isinstance(result, Visited):
                checks.append(result)
            elif result.was_reached is False:
                self._unreached[result.host] = result.unreached
            else:
                checks += result.unreached
                finished.append(result.host)
                has_reached = has_reached or bool(result.was_reached)
        if has_reached:
            self._has_reached = True
            held_back, hosts = self._take_unreached()
            checks, finished = checks + held_back, finished + hosts
        self._commit(checks, finished)

    def _take_unreached(self) -> tuple[list[Checked], list[str]]:
        by_host, self._unreached = self._unreached, {}
        return [check for checks in by_host.values() for check in checks], list(by_host)

    def _raise_if_network_is_down(self) -> None:
        """Tries hosts that were up too, since between two full rounds only broken links are due."""
        if self._has_reached and len(self._unreached) < HOSTS_TO_TEST_NETWORK:
            return
        reached = [False] * len(self._unreached)
        probes = self.leases.probes(self._held, HOSTS_TO_TEST_NETWORK)
        for probe in probes:
            reached.append(self._fetchers.can_reach(probe))
            self._commit([], [])
            if reached[-1]:
                return
        if is_own_network_down(reached) and (probes or not self._has_reached):
            cause = f"none of {len(reached)} hosts could be reached"
            raise NetworkDownError(f"{cause}: our own network seems down, so their links keep their state.")

    def _commit(self, checks: list[Checked], finished: list[str]) -> None:
        is_renewal_due = time.monotonic() - self._renewed >= limits.LEASE_SECONDS / _RENEWALS_PER_LEASE
        if not (checks or finished or is_renewal_due):
            return
        self._renewed = time.monotonic()
        with self._database.writing(alone=True) as connection:
            # A worker that stalled may have been taken for dead. Its results would then be told twice.
            held = self.leases.renew(connection, [*self._held, *finished])
            checks = [check for check in checks if check.job.target.host in held]
            events = record(connection, checks, self._database.now())
            if finished:
                self.leases.release(connection, finished)
        for host in self._fetchers.busy.keys() - held:
            self._fetchers.cancel(host)
        self.totals["checked"] += len(checks)
        for event in events:
            self.totals[event.kind] += 1
            self._listener.event(event)
        told = {event.url for event in events}
        for job, inspection in checks:
            if inspection.outcome not in _CONCLUSIVE and job.target.url not in told:
                self.totals["unread"] += 1
                self._listener.unread(job.target.url, inspection.reason)


class Listener(NamedTuple):
    """The callbacks through which a watch tells what happens."""

    event: Callable[[Event], None]
    warning: Callable[[str], None]
    error: Callable[[LrnError], None]
    progress: Progress
    #: Called with a URL and a reason, when a check learnt nothing of the page and so made no news.
    unread: Callable[[str, str], None] = lambda url, reason: None


def watch_once(directory: Path, everything: bool, listener: Listener) -> Counter[str]:
    """Checks what is due, or `everything`, and sends the digests. Returns counts of what happened."""
    with Database(directory) as database:
        outbox = Outbox(database)
        for error in Registrar(database, directory).refresh():
            listener.error(error)
        with Watcher(database, listener) as watcher:
            if everything:
                watcher.leases.sweep()
            due_by = database.now()
            try:
                while watcher.is_busy or watcher.leases.is_work_left(due_by):
                    watcher.step(due_by)
                    listener.progress("Checking", watcher.totals["checked"], None)
                    time.sleep(0 if watcher.is_busy else _IDLE_ONCE_SECONDS)
            except NetworkDownError as down:
                listener.warning(str(down))
        write_digests(database, outbox)
        return watcher.totals + Counter(sent=outbox.deliver(listener.warning))


def watch_for_ever(directory: Path, everything: bool, listener: Listener) -> None:
    """Checks URLs as they fall due. It outlasts a database or a network that goes away."""
    with Database(directory) as database:
        outbox, registrar = Outbox(database), Registrar(database, directory)
        while True:
            try:
                with Watcher(database, listener) as watcher:
                    if everything:
                        watcher.leases.sweep()
                        everything = False
                    _keep_watch(database, watcher, registrar, outbox, listener)
            except DatabaseError as error:
                listener.warning(f"{error} Trying again.")
            except NetworkDownError as down:
                listener.warning(str(down))
                with suppress(DatabaseError):  # the mail server may be nearer than the web
                    write_digests(database, outbox)
                    outbox.deliver(listener.warning)
                time.sleep(_WITHOUT_NETWORK_SECONDS)
            time.sleep(_AFTER_FAILURE_SECONDS)


def _keep_watch(
    database: Database, watcher: Watcher, registrar: Registrar, outbox: Outbox, listener: Listener
) -> None:
    """Sends digests whenever the work runs out, and at intervals, so that no slow host holds news back."""
    registered, reported, checks_reported = 0.0, time.monotonic(), -1
    while True:
        if time.monotonic() - registered > _REFRESH_SECONDS:
            for error in registrar.refresh():
                listener.error(error)
            registered = time.monotonic()
        watcher.step(database.now())
        has_news = not watcher.is_busy and checks_reported != watcher.totals["checked"]
        is_done = has_news and not watcher.leases.is_work_left(database.now())
        if is_done or time.monotonic() - reported > limits.DIGEST_SECONDS:
            write_digests(database, outbox)
            outbox.deliver(listener.warning)
            reported, checks_reported = time.monotonic(), watcher.totals["checked"]
        time.sleep(0 if watcher.is_busy else _IDLE_SECONDS)
