"""Single fetches, under the outbound rule."""

import itertools
import logging
import os
import socket
import ssl
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple, Self

import ada_url
import requests
import urllib3
from requests_hardened.ip_filter import InvalidIPAddress
from werkzeug.http import parse_options_header

from lrn_core import environment, limits
from lrn_core.addresses import is_web_url, quote_target
from lrn_core.html.density import affordable_length
from lrn_core.media import HTML_TYPES
from lrn_robot.net import transport
from lrn_robot.net.decoding import GARBLED, read_body
from lrn_robot.net.pacing import Pace
from lrn_robot.net.policy import PERMANENT_REDIRECTS, REDIRECTS, USER_AGENT, origin_of, seconds_to_wait
from lrn_robot.net.verdicts import NOT_A_URL, Condition, Verdict

logging.getLogger("requests_hardened").addHandler(logging.NullHandler())  # a refusal is raised anyway

_HEADERS = {**requests.utils.default_headers(), "User-Agent": USER_AGENT}
_ORIGINS_KEPT_OPEN = 4
_ERROR_PAGE_BYTES = 64 * 1024
_UNKNOWN_ISSUER = (20, 21)  # OpenSSL's codes. A browser fetches a missing link of the chain by itself


class FetchError(Exception):
    """No usable answer came. The text says why, in a few words."""

    def __init__(self, reason: str, condition: Condition = Condition.FAILING) -> None:
        super().__init__(reason)
        self.verdict = Verdict(condition, reason)


class DroppedError(FetchError):
    """The server hung up, as it may at any time on a connection that was kept open."""


class Reply(NamedTuple):
    url: str
    status: int
    headers: Mapping[str, str]
    media_type: str
    charset: str | None
    body: bytes
    is_whole: bool
    moved_to: str = ""  # as far as permanent redirects led
    is_dense: bool = False  # it was cut for its elements, not for its bytes

    def limit_passed(self, size: int) -> str:
        """In words, for a body that is not whole, of which `size` bytes were wanted."""
        return f"{limits.FETCHED_ELEMENTS:,} elements" if self.is_dense else f"{size // limits.MEGABYTE} MB"


#: How many bytes are wanted of a body of some media type.
SizeLimit = Callable[[str], int]


class Client:
    """Reaches a private, loopback or link-local address only at an origin that the author named.

    It keeps connections open, and is for one thread.
    """

    def __init__(self, trusted: Iterable[str], pace: Pace | None = None) -> None:
        self.trust(trusted)
        self._pace = pace
        self._open: dict[tuple[str, bool], transport.Connections] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def trust(self, urls: Iterable[str]) -> None:
        """In place of those that were trusted before."""
        self._trusted = _origins(tuple(urls))

    def get(
        self, url: str, limit: int, headers: Mapping[str, str] | None = None, seconds: float | None = None
    ) -> Reply:
        reply = self.look(url, lambda media_type: limit, headers, seconds)
        if reply.status == 200 and not reply.is_whole:
            raise FetchError(f"its answer is larger than the limit of {reply.limit_passed(limit)}")
        return reply

    def look(
        self,
        url: str,
        size_limit: SizeLimit,
        headers: Mapping[str, str] | None = None,
        seconds: float | None = None,
    ) -> Reply:
        """Follows redirects, with the cookies that they set. The body may be only the beginning."""
        seconds = seconds or limits.DOWNLOAD_SECONDS
        transport.deadline.set(time.monotonic() + seconds)
        cookies = requests.cookies.RequestsCookieJar()
        moved_to, is_permanent = "", True
        for _ in range(limits.REDIRECTS + 1):
            try:
                reply = self._ask(url, size_limit, headers or {}, cookies)
            except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
                raise _explained(error, url, seconds) from None
            if reply.status not in REDIRECTS or "Location" not in reply.headers:
                return reply._replace(moved_to=moved_to)
            url = _onward(url, reply.headers["Location"])
            is_permanent = is_permanent and reply.status in PERMANENT_REDIRECTS
            moved_to = url if is_permanent else moved_to
        raise FetchError(f"it redirects more than {limits.REDIRECTS} times", Condition.UNUSABLE)

    def _ask(
        self,
        url: str,
        size_limit: SizeLimit,
        headers: Mapping[str, str],
        cookies: requests.cookies.RequestsCookieJar,
    ) -> Reply:
        origin = origin_of(url)
        if self._pace:
            self._pace.wait(origin.partition("://")[2])
        connections = self._connections(origin)
        request = requests.Request("GET", url, {**_HEADERS, **headers}, cookies=cookies).prepare()
        verify = os.environ.get("SSL_CERT_FILE") or os.environ.get("REQUESTS_CA_BUNDLE") or True
        with connections.send(request, verify) as response:
            if "Set-Cookie" in response.headers:
                cookies.update(response.cookies)
            status = response.status_code
            media_type, charset = content_type(response.headers.get("Content-Type"))
            # Only a 503 may be a challenge in disguise; a 304 is read so that its connection is kept.
            limit = size_limit(media_type) if status < 300 else _ERROR_PAGE_BYTES * (status in (304, 503))
            body = read_body(response.raw, limit) if limit else b""
        kept = body[:limit]
        end = affordable_length(kept) if media_type in HTML_TYPES else len(kept)
        is_whole, is_dense = limit > 0 and end == len(body), end < len(kept)
        return Reply(url, status, response.headers, media_type, charset, kept[:end], is_whole, "", is_dense)

    def _connections(self, origin: str) -> transport.Connections:
        key = origin, origin in self._trusted or environment.allow_private()
        connections = self._open.pop(key, None) or transport.Connections(*key)
        if len(self._open) >= _ORIGINS_KEPT_OPEN:
            self._open.pop(next(iter(self._open))).close()
        self._open[key] = connections
        return connections


@lru_cache
def _origins(urls: tuple[str, ...]) -> set[str]:
    return set(map(origin_of, urls))


def with_retries(fetch: Callable[[], Reply]) -> Reply:
    """Asks again while the answer is one that may pass, after the pause that the server wants."""
    for attempt in itertools.count():
        reply = fetch()
        seconds = seconds_to_wait(reply.status, reply.headers.get("Retry-After"), attempt)
        if seconds is None:
            break
        time.sleep(seconds)
    return reply


def content_type(header: str | None) -> tuple[str, str | None]:
    media_type, options = parse_options_header(header)
    return media_type.lower(), options.get("charset")


def _onward(url: str, location: str) -> str:
    try:
        # Headers arrive as Latin-1; browsers pass a Location's bytes on as they are.
        onward = ada_url.join_url(url, quote_target(location.replace("\\", "/").encode("latin-1")))
    except ValueError:
        raise FetchError(NOT_A_URL.reason, NOT_A_URL.condition) from None
    if not is_web_url(onward):
        raise FetchError(f"it redirects to {onward}, which is not on the web", Condition.UNKNOWN)
    return onward


def _explained(error: Exception, url: str, seconds: float) -> FetchError:
    causes = list(_causes(error))

    def found(*kinds: type[BaseException]) -> BaseException | None:
        return next((cause for cause in causes if isinstance(cause, kinds)), None)

    if isinstance(error, InvalidIPAddress):
        cause = "is a private address that the settings do not name (LRN_ALLOW_PRIVATE=1 allows it)"
        return FetchError(f"{ada_url.URL(url).origin} {cause}", Condition.UNKNOWN)
    if isinstance(refusal := found(ssl.SSLCertVerificationError), ssl.SSLCertVerificationError):
        condition = Condition.UNKNOWN if refusal.verify_code in _UNKNOWN_ISSUER else Condition.UNUSABLE
        return FetchError(f"its certificate could not be verified: {refusal.verify_message}", condition)
    if isinstance(error, requests.exceptions.SSLError):
        return FetchError("no secure connection could be made", Condition.UNUSABLE)
    if isinstance(unresolved := found(socket.gaierror), socket.gaierror):
        condition = Condition.UNREACHABLE if unresolved.errno == socket.EAI_AGAIN else Condition.NO_SERVER
        return FetchError("its host's name could not be resolved", condition)
    if found(urllib3.exceptions.ConnectTimeoutError, urllib3.exceptions.ProxyError):  # any failure to connect
        is_refused = found(ConnectionRefusedError) and not found(urllib3.exceptions.ProxyError)
        return FetchError(
            "the connection failed", Condition.NO_SERVER if is_refused else Condition.UNREACHABLE
        )
    if time.monotonic() > transport.deadline.get():
        return FetchError(f"its answer took more than {seconds:g} s")
    if found(TimeoutError):
        return FetchError(f"it was silent for {limits.SILENCE_SECONDS:g} s")
    if isinstance(error, ValueError):
        return FetchError("its address cannot be asked for", Condition.UNKNOWN)
    if isinstance(error, requests.ConnectionError):
        return DroppedError("the connection failed")
    return FetchError(GARBLED)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
