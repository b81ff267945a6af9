"""`lrn watch`, once or for ever."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lrn_core import limits
from lrn_core.data.database import Database, DatabaseError
from lrn_core.errors import LrnError
from lrn_robot.archive.digests import write_digests
from lrn_robot.archive.enrolling import Enroller
from lrn_robot.archive.outbox import Outbox
from lrn_robot.archive.recording import Event
from lrn_robot.archive.watcher import NetworkDownError, Watcher
from lrn_robot.support.findings import Progress

_IDLE_SECONDS = 0.5
_AFTER_FAILURE_SECONDS = 10
_WITHOUT_NETWORK_SECONDS = 50


class Listener(NamedTuple):
    event: Callable[[Event], None]
    warning: Callable[[str], None]
    error: Callable[[LrnError], None]
    progress: Progress


def watch_once(directory: Path, everything: bool, listener: Listener) -> Counter[str]:
    with Database(directory) as database:
        post = Outbox(database)
        for error in Enroller(database, directory).refresh():
            listener.error(error)
        with Watcher(database, listener.event) as watcher:
            if everything:
                watcher.leases.sweep()
            horizon = database.now()
            try:
                while watcher.is_busy or watcher.leases.is_work_left(horizon):
                    watcher.step(horizon)
                    listener.progress("Checking", watcher.totals["checked"], None)
                    time.sleep(0 if watcher.is_busy else _IDLE_SECONDS / 5)
            except NetworkDownError as down:
                listener.warning(_about_network(down))
        write_digests(database, post)
        return watcher.totals + Counter(sent=post.deliver(listener.warning))


def watch_for_ever(directory: Path, everything: bool, listener: Listener) -> None:
    """It outlasts a database or a network that goes away."""
    with Database(directory) as database:
        post, enroller = Outbox(database), Enroller(database, directory)
        while True:
            try:
                with Watcher(database, listener.event) as watcher:
                    if everything:
                        watcher.leases.sweep()
                        everything = False
                    _keep_watch(database, watcher, enroller, post, listener)
            except DatabaseError as error:
                listener.warning(f"{error} Trying again.")
            except NetworkDownError as down:
                listener.warning(_about_network(down))
                with suppress(DatabaseError):  # the mail server may be nearer than the web
                    write_digests(database, post)
                    post.deliver(listener.warning)
                time.sleep(_WITHOUT_NETWORK_SECONDS)
            time.sleep(_AFTER_FAILURE_SECONDS)


def _keep_watch(
    database: Database, watcher: Watcher, enroller: Enroller, post: Outbox, listener: Listener
) -> None:
    """A run lasts until there is nothing to do; but neither a slow host nor endless work holds news back."""
    enrolled, reported, told_of = 0.0, time.monotonic(), -1
    while True:
        if time.monotonic() - enrolled > 2 * _IDLE_SECONDS:
            for error in enroller.refresh():
                listener.error(error)
            enrolled = time.monotonic()
        watcher.step(database.now())
        is_over = not watcher.is_busy and told_of != watcher.totals["checked"]
        if (is_over and not watcher.leases.is_work_left(database.now())) or (
            time.monotonic() - reported > limits.DIGEST_SECONDS
        ):
            write_digests(database, post)
            post.deliver(listener.warning)
            reported, told_of = time.monotonic(), watcher.totals["checked"]
        time.sleep(0 if watcher.is_busy else _IDLE_SECONDS)


def _about_network(down: NetworkDownError) -> str:
    return (
        f"none of {down} hosts could be reached: our own network seems down, so their links keep their state."
    )
