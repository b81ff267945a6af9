"""Running a spider in a child process."""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import NamedTuple

from lrn_core.errors import LrnError
from lrn_robot.net.client import Client
from lrn_robot.net.robotstxt import fetch_robots
from lrn_robot.net.verdicts import FetchError


class Finished(NamedTuple):
    stopped_because: str


class Crashed(NamedTuple):
    cause: str


def rules_for_crawling(url: str, reassurance: str = "") -> str:
    """The robots.txt of an address that the author named."""
    try:
        with Client(trusted=[url]) as client:
            return fetch_robots(url, client)
    except FetchError as error:
        fix = f"{reassurance} Check the address and its server.".lstrip()
        raise LrnError(f"cannot crawl {url}: {error}", fix) from None


def run_spider(module: str, order: object, url: str, delay: float, fix: str) -> Iterator[object]:
    """The messages of the spider in `module`. `fix` is what to tell the author if it does not finish."""
    command = [sys.executable, "-P", "-m", module]
    with (
        TemporaryFile() as complaints,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=complaints) as child,
    ):
        assert child.stdin
        assert child.stdout
        try:
            with child.stdin:
                pickle.dump((order, delay), child.stdin)
            while not isinstance(message := pickle.load(child.stdout), Finished):
                if isinstance(message, Crashed):
                    raise LrnError(f"the crawl of {url} could not go on: {message.cause}")
                yield message
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            complaints.seek(0)
            last_words = complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise LrnError(f"the spider ended early: {last_words or 'it was killed'}", fix) from None
        finally:
            child.kill()
    if message.stopped_because:
        raise LrnError(f"stopped crawling {url}: {message.stopped_because}", fix)
