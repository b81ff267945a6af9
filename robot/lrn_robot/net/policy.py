"""How the robot behaves on the network: its name, retries, and pauses between requests."""

import re
import time
from collections.abc import Iterable
from email.utils import mktime_tz, parsedate_tz
from functools import lru_cache
from http import HTTPStatus
from threading import Lock

import ada_url

from lrn_core import __version__, limits
from lrn_core.addresses.paths import is_web_url

PRODUCT = "WebLinker"
USER_AGENT = f"{PRODUCT}/{__version__}"

ACCEPT = "text/html,*/*;q=0.8"

REDIRECTS = (301, 302, 303, 307, 308)
PERMANENT_REDIRECTS = (301, 308)
ABSENT = (404, 410)
_HOSTS_REMEMBERED = 10_000
_RETRY_SECONDS = 0.25


def is_transient(status: int) -> bool:
    """Says whether asking again later may give another answer."""
    return status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS) or status >= 500


def seconds_to_wait(status: int, retry_after: str | None, attempt: int) -> float | None:
    """Returns how long to wait before asking again, or None to give up (RFC 9110, section 10.2.3)."""
    if not is_transient(status) or attempt >= limits.RETRIES:
        return None
    seconds = seconds_asked(retry_after)
    if seconds is None:
        seconds = 2.0**attempt if status == HTTPStatus.TOO_MANY_REQUESTS else _RETRY_SECONDS
    return seconds if seconds <= limits.RETRY_AFTER_SECONDS else None


def seconds_asked(retry_after: str | None) -> float | None:
    """Returns the wait that a `Retry-After` header asks for, as seconds or as a date."""
    value = (retry_after or "").strip()
    if value.isascii() and value.isdigit():
        return float(value)
    try:
        date = parsedate_tz(value)
        return max(0.0, mktime_tz(date) - time.time()) if date else None
    except (ValueError, OverflowError):
        return None


def forbids_archiving(header: str, metas: Iterable[tuple[str, str]]) -> bool:
    """Says whether `X-Robots-Tag` or a `<meta>` says `noarchive`, to all robots or to this one."""
    said = [(name.strip(), word) for name, content in metas for word in re.split(r"[\s,]+", content)]
    for directive in header.split(","):  # repeated headers arrive joined, so a name counts for one word only
        name, _, word = directive.rpartition(":")
        said.append((name.strip() or "robots", word.strip()))
    ours = ("robots", PRODUCT.lower())
    return any(name.lower() in ours and word.lower() == "noarchive" for name, word in said)


@lru_cache(maxsize=1024)
def origin_of(url: str) -> str:
    return ada_url.URL(url).origin if is_web_url(url) else ""


class Pace:
    """A rate limiter that keeps a pause between requests to one host. Threads may share it."""

    def __init__(self) -> None:
        self._free_at: dict[str, float] = {}
        self._lock = Lock()

    def wait(self, host: str) -> None:
        with self._lock:
            now = time.monotonic()
            if len(self._free_at) > _HOSTS_REMEMBERED:
                self._free_at = {other: at for other, at in self._free_at.items() if at > now}
            turn = max(now, self._free_at.get(host, now))
            self._free_at[host] = turn + limits.HOST_PAUSE_SECONDS
        time.sleep(turn - now)
