"""Asking one host about its pages, one request at a time, and judging what it says."""

import itertools
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from http import HTTPStatus
from multiprocessing.pool import ThreadPool
from typing import NamedTuple, TypeVar

import ada_url

from lrn_core import limits
from lrn_core.html.gist import Gist, read_gist
from lrn_core.media import HTML_TYPES
from lrn_robot.net import soft_errors, verdicts
from lrn_robot.net.client import Client, Reply, SizeLimit, with_retries
from lrn_robot.net.policy import ACCEPT, Pace, is_transient, seconds_asked
from lrn_robot.net.robotstxt import Gate
from lrn_robot.net.verdicts import GOOD, Condition, DroppedError, FetchError, ForbiddenError, Verdict
from lrn_robot.support.findings import Progress

_FAILURES_BEFORE_PROBE = 3
_LONGEST_HOST = 300  # DNS allows 253 characters
_SAYS_NOT_FOUND = Verdict(Condition.FALSE, "it answers 200, but says that the page was not found (soft 404)")
_SAME_ANSWER = "its site gives the same answer for a made-up address (soft 404)"
SAME_FOR_ANY_ADDRESS = Verdict(Condition.FALSE, _SAME_ANSWER)
_Result = TypeVar("_Result")


class Observation(NamedTuple):
    """The answer to one request, and the verdict on it."""

    verdict: Verdict
    reply: Reply | None = None
    gist: Gist | None = None
    is_forbidden: bool = False  # by robots.txt


def only_pages(media_type: str) -> int:
    """Returns how many bytes to read of a media type: none, unless it is HTML."""
    return limits.OUTSIDE_PAGE_BYTES if media_type in HTML_TYPES else 0


def host_of(url: str) -> str:
    """Returns the host and port of a normalised URL, cut to a length that a database can index."""
    _scheme, _, authority, *_ = url.split("/", 3)
    _login, _, host = authority.rpartition("@")
    return host[:_LONGEST_HOST]


def made_up_address(folder: str) -> str:
    """Returns a URL that cannot exist, to learn what a site says about those."""
    return f"{folder}{secrets.token_hex(8)}.html"


def visit_hosts(
    urls: Collection[str],
    trusted: list[str],
    work: Callable[[Client, list[str], Callable[[], None]], _Result],
    label: str,
    progress: Progress,
) -> tuple[list[_Result], bool]:
    """Calls `work` with each host's URLs, for many hosts at a time. It calls back once for each URL.

    Returns the results, and whether this machine's network seems to be down.
    """
    by_host = defaultdict(list)
    for url in urls:
        by_host[host_of(url)].append(url)
    pace, done = Pace(), itertools.count()

    def visit(its_urls: list[str]) -> tuple[_Result, bool | None]:
        with Client(trusted, pace) as client:
            return work(client, its_urls, lambda: progress(label, next(done), len(urls))), client.was_reached

    with ThreadPool(max(1, min(len(by_host), limits.HOSTS_AT_ONCE))) as pool:
        visits = pool.map(visit, sorted(by_host.values(), key=len, reverse=True), chunksize=1)
    reached = [was_reached for _, was_reached in visits if was_reached is not None]
    return [result for result, _ in visits], verdicts.is_own_network_down(reached)


class Visit:
    """A series of requests to one host, and the verdicts on its answers."""

    def __init__(self, client: Client, gate: Gate | None = None, is_routine: bool = False) -> None:
        """Starts a visit, which heeds robots.txt if it has a `gate`. A routine one never retries."""
        self._client = client
        self._admit = gate.admit if gate else None
        self._is_routine = is_routine
        self._asked_pause = 0.0
        self._failures = 0
        self._host_verdict: Verdict | None = None
        self._made_up: dict[str, tuple[str, Observation]] = {}

    def look(
        self, url: str, size_limit: SizeLimit = only_pages, conditions: Mapping[str, str] | None = None
    ) -> Observation:
        """Fetches a URL. A host that has stopped answering, or keeps answering 429, is asked no more."""
        if self._host_verdict:
            return Observation(self._host_verdict)
        observation = self._ask(url, size_limit, conditions)
        is_silent = observation.reply is None and observation.verdict.condition is not Condition.UNKNOWN
        is_refusing = (
            observation.reply is not None and observation.reply.status == HTTPStatus.TOO_MANY_REQUESTS
        )
        self._failures = self._failures + 1 if is_silent or is_refusing else 0
        if self._failures == _FAILURES_BEFORE_PROBE:
            self._failures = 0
            if self._ask(ada_url.join_url(url, "/")).verdict == observation.verdict:
                self._host_verdict = observation.verdict
        return observation

    def look_closely(self, url: str) -> Observation:
        """Fetches a URL, and also judges whether an answer of 200 is really that page."""
        observation = self.look(url)
        is_good = observation.verdict == GOOD
        return observation._replace(verdict=self.judge_content(url, observation)) if is_good else observation

    def judge_content(self, url: str, observation: Observation, former_title: str = "") -> Verdict:
        """Returns the verdict on whether an answer of 200 is really the page that was asked for."""
        reply, gist = observation.reply, observation.gist
        assert reply
        if soft_errors.is_parked(url, reply, gist):
            return Verdict(Condition.FALSE, "its domain is parked or for sale")
        if gist and soft_errors.is_titled_not_found(gist, former_title):
            return _SAYS_NOT_FOUND
        if soft_errors.is_login(url, reply, gist):
            return Verdict(Condition.UNKNOWN, "it asks for a login")
        if soft_errors.is_home(url):
            return GOOD
        is_own_host = host_of(reply.url).removeprefix("www.") == host_of(url).removeprefix("www.")
        if soft_errors.is_home(reply.url) and (is_own_host or self._is_catch_all(url, observation)):
            return Verdict(Condition.FALSE, "it redirects to the home page")
        if gist and self._is_catch_all(url, observation):
            return _SAYS_NOT_FOUND if soft_errors.says_not_found(gist) else SAME_FOR_ANY_ADDRESS
        return GOOD

    def _is_catch_all(self, url: str, observation: Observation) -> bool:
        # Once a host is enough, unless one part of it seems to have an error page of its own.
        says_not_found = observation.gist and soft_errors.says_not_found(observation.gist)
        folder = ada_url.join_url(url, "." if says_not_found else "/")
        if folder not in self._made_up:
            made_up = made_up_address(folder)
            self._made_up[folder] = made_up, self._ask(made_up)._replace(reply=None)
        made_up, other = self._made_up[folder]
        if not observation.gist or not other.gist or other.verdict != GOOD:
            return False
        return soft_errors.is_same_answer(url, observation.gist, made_up, other.gist)

    def _ask(
        self, url: str, size_limit: SizeLimit = only_pages, conditions: Mapping[str, str] | None = None
    ) -> Observation:
        headers = {"Accept": ACCEPT, **(conditions or {})}

        def fetch() -> Reply:
            with suppress(DroppedError):
                return self._client.look(url, size_limit, headers, self._admit)
            return self._client.look(url, size_limit, headers, self._admit)

        time.sleep(self._asked_pause)
        try:
            reply = fetch() if self._is_routine else with_retries(fetch)
        except FetchError as error:
            return Observation(error.verdict, is_forbidden=isinstance(error, ForbiddenError))
        # A longer wait may be meant for this one page; if the next is refused too, the host is left alone.
        asked = seconds_asked(reply.headers.get("Retry-After")) if is_transient(reply.status) else None
        self._asked_pause = (asked or 0.0) if (asked or 0.0) <= limits.ROUTINE_PAUSE_SECONDS else 1.0
        start = reply.body[: limits.OUTSIDE_PAGE_BYTES]  # reading takes many times a page's size
        gist = read_gist(start, reply.charset) if reply.media_type in HTML_TYPES and start else None
        if soft_errors.is_challenge(reply, gist):
            return Observation(Verdict(Condition.UNKNOWN, "it challenges robots"), reply)
        return Observation(verdicts.of_status(reply.status), reply, gist)
