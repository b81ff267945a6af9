"""robots.txt, as RFC 9309 has it."""

import re
import string
import time
from collections.abc import Collection, Iterator
from typing import NamedTuple
from urllib.parse import quote

import ada_url

from lrn_core import limits
from lrn_robot.net.client import Client, Reply, with_retries
from lrn_robot.net.policy import PRODUCT, is_transient, origin_of
from lrn_robot.net.verdicts import (
    Condition,
    EndlessRedirectsError,
    FetchError,
    ForbiddenError,
    NoConnectionError,
    PrivateHostError,
)

_PRODUCT_TOKEN = re.compile(r"\*(?!\S)|[A-Za-z_-]*")
_ESCAPE = re.compile("%[0-9A-Fa-f]{2}")
_SECONDS = re.compile(r"\d{1,9}(\.\d*)?|\.\d+", re.ASCII)
_UNRESERVED = string.ascii_letters + string.digits + "-._~"


class _Rule(NamedTuple):
    """An Allow or Disallow line. The greatest wins: the longest, and of two as long the one that allows."""

    length: int
    allows: bool
    pieces: list[str]  # between the wildcards

    @classmethod
    def of(cls, pattern: str, allows: bool) -> "_Rule":
        whole = pattern.removesuffix("$") if pattern.endswith("$") else f"{pattern}*"
        return cls(len(_normalised(pattern)), allows, [_normalised(piece) for piece in whole.split("*")])

    def matches(self, path: str) -> bool:
        """Says whether the pattern matches. Taking each piece at its first place never needs backtracking."""
        first, *others = self.pieces
        if not others or not path.startswith(first):
            return path == first
        *middle, last = others
        position = len(first)
        for piece in middle:
            if (position := path.find(piece, position)) < 0:
                return False
            position += len(piece)
        return path.endswith(last, position)


class Robots:
    """What one robots.txt asks of this robot."""

    def __init__(self, text: str) -> None:
        lines = _lines_for_us(text)
        rules = [_Rule.of(value, key == "allow") for key, value in lines if key != "crawl-delay" and value]
        self._rules = sorted(rules, reverse=True)
        delays = [float(value) for key, value in lines if key == "crawl-delay" and _SECONDS.fullmatch(value)]
        self.delay = max(delays, default=0.0)
        self.sitemaps = [value for key, value in _fields(text) if key == "sitemap"]

    def allow(self, url: str) -> bool:
        if not self._rules:
            return True
        parts = ada_url.URL(url)
        path = _normalised(parts.pathname + parts.search)
        answers = (rule.allows for rule in self._rules if rule.matches(path))
        return path == "/robots.txt" or next(answers, True)


def _lines_for_us(text: str) -> list[tuple[str, str]]:
    """Returns the lines of the groups that name this robot or, if there are none, of those for `*`."""
    groups: dict[str, list[tuple[str, str]]] = {}
    agents: set[str] = set()
    has_rules = False
    for key, value in _fields(text):
        if key == "user-agent":
            if has_rules:
                agents, has_rules = set(), False
            token = _PRODUCT_TOKEN.match(value)
            if token and (agent := token.group().lower()) in (PRODUCT.lower(), "*"):
                agents.add(agent)
                groups.setdefault(agent, [])
        elif key in ("allow", "disallow", "crawl-delay"):
            has_rules = True
            for agent in agents:
                groups[agent].append((key, value))
    return groups.get(PRODUCT.lower(), groups.get("*", []))


def _fields(text: str) -> Iterator[tuple[str, str]]:
    for line in text.splitlines():
        content, _, _ = line.partition("#")
        key, _, value = content.partition(":")
        yield key.strip().lower(), value.strip()


def _normalised(path: str) -> str:
    """Gives one spelling to the paths that section 2.2.2 takes for the same."""

    def respell(escape: re.Match[str]) -> str:
        character = chr(int(escape.group().lstrip("%"), 16))
        return character if character in f"{_UNRESERVED}*$" else escape.group().upper()

    return _ESCAPE.sub(respell, quote(path, safe="%/?:@!$&()*+,;=[]"))


def fetch_robots(url: str, client: Client, is_patient: bool = True) -> str:
    """Returns the robots.txt of a URL's site. A missing one allows everything; a failing one is an error."""

    def fetch() -> Reply:
        return client.look(ada_url.join_url(url, "/robots.txt"), lambda media_type: limits.ROBOTS_BYTES)

    try:
        reply = with_retries(fetch) if is_patient else fetch()
    except EndlessRedirectsError:
        return ""
    if is_transient(reply.status):
        raise FetchError(f"its robots.txt answers {reply.status}")
    return reply.body.decode("utf-8-sig", "replace")


class Gate:
    """A filter that reads each site's robots.txt once, and admits only the requests that it allows."""

    def __init__(self, client: Client, is_patient: bool = True) -> None:
        self._client = client
        self._is_patient = is_patient
        self._robots: dict[str, Robots | FetchError] = {}
        #: While a site's rules cannot be read, what they last allowed still holds (section 2.4).
        self.allowed_before: Collection[str] = ()

    def admit(self, url: str) -> None:
        """Waits as long as the site asks, or raises the `FetchError` that says why `url` is not asked for."""
        origin = origin_of(url)
        robots = self._robots.get(origin) or self._read(origin)
        if isinstance(robots, Robots):
            if not robots.allow(url):
                raise ForbiddenError
            time.sleep(min(robots.delay, limits.RETRY_AFTER_SECONDS))
        elif isinstance(robots, NoConnectionError) and robots.origin == origin:
            raise robots.with_traceback(None)
        elif url not in self.allowed_before:
            raise FetchError(f"its site's robots.txt could not be read ({robots})", Condition.UNKNOWN)

    def sitemaps_of(self, url: str) -> list[str]:
        robots = self._robots.get(origin_of(url)) or self._read(origin_of(url))
        return robots.sitemaps if isinstance(robots, Robots) else []

    def _read(self, origin: str) -> Robots | FetchError:
        try:
            self._robots[origin] = Robots(fetch_robots(origin, self._client, self._is_patient))
        except PrivateHostError as error:
            return error  # another link's settings may name that host
        except FetchError as error:
            self._robots[origin] = error
        return self._robots[origin]
