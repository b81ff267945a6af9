"""The threads that do the asking. They never touch the database."""

import time
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, Queue, SimpleQueue
from threading import Event, Thread
from typing import NamedTuple

from lrn_core import limits
from lrn_core.data.health import CheckOutcome
from lrn_robot.archive.inspecting import Baseline, Inspection, inspect
from lrn_robot.archive.leases import Job
from lrn_robot.archive.recording import ON_PROBATION, UNWANTED, Checked
from lrn_robot.net.client import Client
from lrn_robot.net.policy import Pace
from lrn_robot.net.robotstxt import Gate, fetch_robots
from lrn_robot.net.verdicts import FetchError
from lrn_robot.net.visits import Visit

_GATHERING_SECONDS = 0.1


class Visited(NamedTuple):
    """The end of one host's jobs."""

    host: str
    was_reached: bool | None
    unreached: list[Checked]  # held back, in case the fault is our own network's


class _Errand(NamedTuple):
    host: str
    jobs: list[Job]
    is_called_off: Event


class Fetchers:
    def __init__(self) -> None:
        self._pace = Pace()
        self._errands: SimpleQueue[_Errand | None] = SimpleQueue()
        self._results: Queue[Checked | Visited | Exception] = Queue(maxsize=4 * limits.HOSTS_AT_ONCE)
        self._threads = 0
        self.busy: dict[str, Event] = {}

    @property
    def room(self) -> int:
        """Some hosts wait in line, so that no thread waits for the database."""
        return 2 * limits.HOSTS_AT_ONCE - len(self.busy)

    def send(self, host: str, jobs: list[Job]) -> None:
        self.busy[host] = Event()
        self._errands.put(_Errand(host, jobs, self.busy[host]))
        if self._threads < min(len(self.busy), limits.HOSTS_AT_ONCE):
            self._threads += 1
            Thread(target=self._work, daemon=True).start()

    def call_off(self, host: str) -> None:
        self.busy[host].set()

    def gather(self) -> Iterator[Checked | Visited]:
        """What comes in within a moment."""
        deadline = time.monotonic() + _GATHERING_SECONDS
        with suppress(Empty):
            for _ in range(self._results.maxsize):
                result = self._results.get(timeout=max(0.0, deadline - time.monotonic()))
                if isinstance(result, Exception):
                    raise result
                if isinstance(result, Visited):
                    del self.busy[result.host]
                yield result

    def dismiss(self) -> None:
        for host in self.busy:
            self.call_off(host)
        for _ in range(self._threads):
            self._errands.put(None)

    def can_reach(self, job: Job) -> bool:
        with Client(job.terms.trusted, self._pace) as client, suppress(FetchError):
            fetch_robots(job.target.url, client, is_patient=False)
        return bool(client.was_reached)

    def _work(self) -> None:
        while errand := self._errands.get():
            try:
                self._results.put(self._visit(errand))
            except Exception as error:  # for the main thread to raise
                self._results.put(error)

    def _visit(self, errand: _Errand) -> Visited:
        unreached = []
        with Client((), self._pace) as client:
            gate = Gate(client, is_patient=False)
            visit = Visit(client, gate, is_routine=True)
            for job in errand.jobs:
                if errand.is_called_off.is_set():
                    break
                client.trust(job.terms.trusted)
                gate.allowed_before = (job.target.url, job.target.found_at) if job.target.found_at else ()
                inspection = _inspect(visit, job)
                if inspection.is_unreached and not client.was_reached:
                    unreached.append(Checked(job, inspection))
                else:
                    self._results.put(Checked(job, inspection))
        return Visited(errand.host, client.was_reached, unreached)


def _inspect(visit: Visit, job: Job) -> Inspection:
    target, terms = job
    # A 304 would leave us without what is now wanted of the page.
    lacks = (
        (terms.follows_links and target.links is None)
        or (terms.archives and target.copy_note in (UNWANTED, ON_PROBATION))
        or (terms.is_tracked and not target.checksum)
    )
    validators = () if lacks else (target.etag, target.last_modified)
    try:
        baseline = Baseline(target.checksum, target.title, target.found_at, *validators)
        return inspect(visit, target.url, baseline, terms)
    except Exception as error:  # one page that defeats a library must not stop every run at the same place
        return Inspection(CheckOutcome.NOTHING, f"its answer could not be examined ({type(error).__name__})")
