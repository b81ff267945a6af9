"""The threads that make the requests. They never touch the database."""

import time
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, Queue, SimpleQueue
from threading import Event, Thread
from typing import NamedTuple

from lrn_core import limits
from lrn_core.data.database import Database
from lrn_core.data.health import CheckOutcome
from lrn_robot.archive.inspecting import Baseline, Inspection, inspect
from lrn_robot.archive.proposals import has_just_died, with_proposals
from lrn_robot.archive.recording import MAYBE_NOTICE, UNWANTED, Checked
from lrn_robot.archive.scheduling import Job
from lrn_robot.net.client import Client
from lrn_robot.net.policy import Pace
from lrn_robot.net.robotstxt import Gate, fetch_robots
from lrn_robot.net.verdicts import FetchError
from lrn_robot.net.visits import Visit

_GATHERING_SECONDS = 0.1


class Visited(NamedTuple):
    """The signal that all of one host's jobs are done."""

    host: str
    was_reached: bool | None
    unreached: list[Checked]  # held back, in case the fault is our own network's


class _HostTask(NamedTuple):
    host: str
    jobs: list[Job]
    is_cancelled: Event


class Fetchers:
    """A pool of threads, each of which checks one host's URLs at a time."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._pace = Pace()
        self._tasks: SimpleQueue[_HostTask | None] = SimpleQueue()
        self._results: Queue[Checked | Visited | Exception] = Queue(maxsize=4 * limits.HOSTS_AT_ONCE)
        self._threads = 0
        self.busy: dict[str, Event] = {}

    @property
    def free_slots(self) -> int:
        """How many more hosts it can take. Some wait in line, so that no thread waits for the database."""
        return 2 * limits.HOSTS_AT_ONCE - len(self.busy)

    def submit(self, host: str, jobs: list[Job]) -> None:
        self.busy[host] = Event()
        self._tasks.put(_HostTask(host, jobs, self.busy[host]))
        if self._threads < min(len(self.busy), limits.HOSTS_AT_ONCE):
            self._threads += 1
            Thread(target=self._work, daemon=True).start()

    def cancel(self, host: str) -> None:
        self.busy[host].set()

    def gather(self) -> Iterator[Checked | Visited]:
        """Yields the results that come in within a moment."""
        deadline = time.monotonic() + _GATHERING_SECONDS
        with suppress(Empty):
            for _ in range(self._results.maxsize):
                result = self._results.get(timeout=max(0.0, deadline - time.monotonic()))
                if isinstance(result, Exception):
                    raise result
                if isinstance(result, Visited):
                    del self.busy[result.host]
                yield result

    def shut_down(self) -> None:
        for host in self.busy:
            self.cancel(host)
        for _ in range(self._threads):
            self._tasks.put(None)

    def can_reach(self, job: Job) -> bool:
        with Client(job.terms.trusted, self._pace) as client, suppress(FetchError):
            fetch_robots(job.target.url, client, is_patient=False)
        return bool(client.was_reached)

    def _work(self) -> None:
        while task := self._tasks.get():
            try:
                self._results.put(self._visit(task))
            except Exception as error:  # for the main thread to raise
                self._results.put(error)

    def _visit(self, task: _HostTask) -> Visited:
        unreached, dead = [], []
        with Client((), self._pace) as client:
            gate = Gate(client, is_patient=False)
            visit = Visit(client, gate, is_routine=True)
            for job in task.jobs:
                if task.is_cancelled.is_set():
                    break
                client.trust(job.terms.trusted)
                gate.allowed_before = (job.target.url, job.target.found_at) if job.target.found_at else ()
                check = Checked(job, _inspect(visit, job))
                if check.inspection.is_unreached and not client.was_reached:
                    unreached.append(check)
                elif has_just_died(check):
                    dead.append(check)
                else:
                    self._results.put(check)
            with suppress(Exception):  # a page that defeats the search must not hide the news of these
                dead = with_proposals(dead, client, self._database) if dead else []
            for check in dead:
                self._results.put(check)
        return Visited(task.host, client.was_reached, unreached)


def _inspect(visit: Visit, job: Job) -> Inspection:
    target, terms = job
    # A 304 would leave us without what is now wanted of the page.
    needs_body = (
        (terms.follows_links and target.links is None)
        or (terms.archives and target.copy_note in (UNWANTED, MAYBE_NOTICE))
        or (terms.is_tracked and not target.checksum)
    )
    validators = () if needs_body else (target.etag, target.last_modified)
    try:
        baseline = Baseline(target.checksum, target.title, target.found_at, *validators)
        return inspect(visit, target.url, baseline, terms)
    except Exception as error:  # one page that defeats a library must not stop every run at the same place
        return Inspection(CheckOutcome.NOTHING, f"its answer could not be examined ({type(error).__name__})")
