"""The one HTTP client. The checker, the watcher and the spiders all ask through it."""

import base64
import io
import itertools
import logging
import time
import urllib.request
import urllib.response
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from email.message import Message
from functools import lru_cache
from http import HTTPStatus
from http.cookiejar import CookieJar
from typing import NamedTuple, Self
from urllib.parse import unquote_to_bytes

import ada_url
import httpcore2
from httpcore2 import Response
from requests.structures import CaseInsensitiveDict
from werkzeug.http import parse_options_header

from lrn_core import environment, limits
from lrn_core.addresses.paths import is_page, is_web_url, quote_target
from lrn_core.addresses.urls import join
from lrn_core.html.parsing import parseable_length
from lrn_core.media import HTML_TYPES, is_xml
from lrn_robot.net.decoding import ACCEPTED_ENCODINGS, Body, read_body
from lrn_robot.net.policy import PERMANENT_REDIRECTS, REDIRECTS, USER_AGENT, Pace, origin_of, seconds_to_wait
from lrn_robot.net.transport import Connections, Deadline
from lrn_robot.net.verdicts import NOT_A_URL, NOT_REACHED, Condition, EndlessRedirectsError, FetchError

logger = logging.getLogger(__name__)

_HEADERS = {"User-Agent": USER_AGENT, "Accept": "*/*", "Accept-Encoding": ACCEPTED_ENCODINGS}
_ORIGINS_KEPT_OPEN = 4
_SMALL_BODY = 64 * 1024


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
        """Names the limit that cut a body of which `size` bytes were wanted."""
        return f"{limits.FETCHED_ELEMENTS:,} elements" if self.is_dense else f"{size // limits.MEGABYTE} MB"

    @property
    def is_redirect(self) -> bool:
        return self.status in REDIRECTS and "Location" in self.headers

    @property
    def leads_to(self) -> str | None:
        """Where a redirect leads, if that is a URL."""
        # Headers arrive as Latin-1; browsers pass a Location's bytes on as they are.
        return join(self.url, quote_target(self.headers["Location"].replace("\\", "/").encode("latin-1")))


#: How many bytes are wanted of a body of some media type.
SizeLimit = Callable[[str], int]
_Admit = Callable[[str], None]


class _Request(NamedTuple):
    size_limit: SizeLimit
    headers: Mapping[str, str]
    allows_partial: bool  # whether the start of a body that is too large is of use


class Client:
    """An HTTP client for one thread, which keeps connections open.

    It reaches a private, loopback or link-local address only at an origin that the author named.
    """

    def __init__(self, trusted: Iterable[str], pace: Pace | None = None) -> None:
        self.trust(trusted)
        self.was_reached: bool | None = None  # any host at all; None until the network was tried
        self._pace = pace
        self._open: dict[tuple[str, bool], Connections] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        while self._open:
            _, connections = self._open.popitem()
            connections.close()

    def trust(self, urls: Iterable[str]) -> None:
        """Replaces the origins that may be private."""
        self._trusted = _origins(tuple(urls))

    def get(self, url: str, limit: int, headers: Mapping[str, str] | None = None) -> Reply:
        """Follows redirects, and returns a whole body of at most `limit` bytes."""
        request = _Request(lambda media_type: limit, headers or {}, allows_partial=False)
        reply = self._follow(url, request, limits.DOWNLOAD_SECONDS)
        if reply.status == HTTPStatus.OK and not reply.is_whole:
            raise FetchError(f"its answer is larger than the limit of {reply.limit_passed(limit)}")
        return reply

    def look(
        self,
        url: str,
        size_limit: SizeLimit,
        headers: Mapping[str, str] | None = None,
        admit: _Admit | None = None,
    ) -> Reply:
        """Fetches a URL or its start, following redirects. `admit` may refuse any URL on the way."""
        request = _Request(size_limit, headers or {}, allows_partial=True)
        return self._follow(url, request, limits.PAGE_SECONDS, admit)

    def ask_once(self, url: str, size_limit: SizeLimit, headers: Mapping[str, str], seconds: float) -> Reply:
        """Makes one request, and follows no redirect. A body that is not whole is of no use."""
        deadline = Deadline(time.monotonic() + seconds, seconds)
        return self._ask(url, _Request(size_limit, headers, allows_partial=False), deadline, CookieJar())

    def _follow(self, url: str, request: _Request, seconds: float, admit: _Admit | None = None) -> Reply:
        cookies = CookieJar()
        moved_to, is_permanent, seconds_left = "", True, seconds
        for _ in range(limits.REDIRECTS + 1):
            if admit:
                admit(url)
            deadline = Deadline(time.monotonic() + seconds_left, seconds)
            reply = self._ask(url, request, deadline, cookies)
            if not reply.is_redirect:
                return reply._replace(moved_to=moved_to)
            seconds_left = deadline.at - time.monotonic()
            if not (url := reply.leads_to or ""):
                raise FetchError(NOT_A_URL.reason, NOT_A_URL.condition)
            if not is_web_url(url):
                raise FetchError(f"it redirects to {url}, which is not on the web", Condition.UNKNOWN)
            is_permanent = is_permanent and reply.status in PERMANENT_REDIRECTS
            moved_to = url if is_permanent else moved_to
        raise EndlessRedirectsError(f"it redirects more than {limits.REDIRECTS} times", Condition.UNUSABLE)

    def _ask(self, url: str, request: _Request, deadline: Deadline, cookies: CookieJar) -> Reply:
        try:
            parts = ada_url.URL(url)
        except ValueError:
            raise FetchError("its address cannot be asked for", Condition.UNKNOWN) from None
        target = parts.pathname + parts.search
        shown = parts.origin + target  # without a password
        if self._pace:
            self._pace.wait(parts.host)
        headers = {"Host": parts.host, **_HEADERS, **_credentials(parts, cookies), **request.headers}
        try:
            with self._connections(parts.origin).get(target, headers, deadline) as response:
                logger.info("GET %s: %s", shown, response.status)
                self.was_reached = True
                _keep_cookies(cookies, parts, response)
                return _read(url, response, request)
        except FetchError as error:
            logger.info("GET %s: %s", shown, error)
            if error.verdict.condition is not Condition.UNKNOWN:
                self.was_reached = self.was_reached or error.verdict.condition not in NOT_REACHED
            raise

    def _connections(self, origin: str) -> Connections:
        key = origin, origin in self._trusted or environment.allow_private()
        connections = self._open.pop(key, None) or Connections(*key)
        if len(self._open) >= _ORIGINS_KEPT_OPEN:
            self._open.pop(next(iter(self._open))).close()
        self._open[key] = connections
        return connections


def with_retries(fetch: Callable[[], Reply]) -> Reply:
    """Asks again while the answer is one that may pass, after the pause that the server wants."""
    for attempt in itertools.count():
        reply = fetch()
        seconds = seconds_to_wait(reply.status, reply.headers.get("Retry-After"), attempt)
        if seconds is None:
            break
        time.sleep(seconds)
    return reply


@lru_cache  # a watcher sets them anew for each URL
def _origins(urls: tuple[str, ...]) -> set[str]:
    return set(map(origin_of, urls))


def _credentials(url: ada_url.URL, cookies: CookieJar) -> dict[str, str]:
    """Returns the headers for the login in a URL, and for the cookies that earlier redirects set."""
    headers = {}
    if url.username or url.password:
        login = unquote_to_bytes(f"{url.username}:{url.password}")
        headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
    if len(cookies):
        cookies.add_cookie_header(request := urllib.request.Request(url.origin + url.pathname))
        headers.update(request.header_items())
    return headers


def _keep_cookies(cookies: CookieJar, url: ada_url.URL, response: Response) -> None:
    if response.status in REDIRECTS:
        message = Message()
        for name, value in response.headers:
            message[name.decode("latin-1")] = value.decode("latin-1")
        answer = urllib.response.addinfourl(io.BytesIO(), message, url.href)
        cookies.extract_cookies(answer, urllib.request.Request(url.origin + url.pathname))  # type: ignore[arg-type]


def _read(url: str, response: Response, request: _Request) -> Reply:
    headers = _headers_of(response)
    media_type, options = parse_options_header(headers.get("Content-Type"))
    media_type = media_type.lower()
    if response.status < HTTPStatus.MULTIPLE_CHOICES:
        limit = request.size_limit(media_type)
    else:  # a 503 may really be a challenge to robots
        limit = _SMALL_BODY if response.status == HTTPStatus.SERVICE_UNAVAILABLE else 0
    data, is_whole = _body_of(response, headers, limit, request.allows_partial)
    may_be_parsed = media_type in (*HTML_TYPES, "") or is_xml(media_type) or is_page(url)
    end = parseable_length(data) if may_be_parsed else len(data)
    reply = Reply(url, response.status, headers, media_type, options.get("charset"), data[:end], is_whole)
    return reply._replace(is_whole=False, is_dense=True) if end < len(data) else reply


def _headers_of(response: Response) -> Mapping[str, str]:
    """Joins the values of a repeated header. One that is repeated word for word counts once."""
    values: dict[str, dict[str, None]] = {}
    for name, value in response.headers:
        values.setdefault(name.decode("latin-1").lower(), {})[value.decode("latin-1")] = None
    if response.status in REDIRECTS and len(values.get("location", ())) > 1:
        raise FetchError("it redirects to several addresses at once", Condition.UNKNOWN)
    return CaseInsensitiveDict({name: ", ".join(distinct) for name, distinct in values.items()})


def _body_of(response: Response, headers: Mapping[str, str], limit: int, allows_partial: bool) -> Body:
    declared = headers.get("Content-Length", "")
    length = int(declared) if declared.isdecimal() else None
    if limit and (allows_partial or length is None or length <= limit):
        return read_body(response.iter_stream(), headers.get("Content-Encoding", ""), limit)
    is_small = length is not None and length <= _SMALL_BODY and "Transfer-Encoding" not in headers
    if is_small or response.status == HTTPStatus.NOT_MODIFIED:
        with suppress(httpcore2.NetworkError, httpcore2.ProtocolError, httpcore2.TimeoutException):
            response.read()  # a body that is left unread costs the connection
    return Body(b"", is_whole=False)
