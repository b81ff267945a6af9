"""One request and its answer, straight to a host or through the environment's proxy."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import unquote_to_bytes, urlsplit
from urllib.request import getproxies

import httpcore2
from requests.utils import select_proxy, should_bypass_proxies

from lrn_core import limits
from lrn_core.errors import LrnError
from lrn_robot.net.private import seems_public
from lrn_robot.net.sockets import Sockets
from lrn_robot.net.trust import trust_store
from lrn_robot.net.verdicts import (
    GARBLED,
    Condition,
    DroppedError,
    FetchError,
    NoConnectionError,
    PrivateHostError,
)

_DEFAULT_PORTS = {"http": 80, "https": 443}
_PROXY_REFUSALS = ("403", "407")


class Deadline(NamedTuple):
    at: float  # by `time.monotonic()`
    seconds: float  # that were allowed in all


class Connections:
    """Those to one origin."""

    def __init__(self, origin: str, may_be_private: bool) -> None:
        parts = urlsplit(origin)
        self._origin = origin
        self._scheme, self._host, self._port = parts.scheme, parts.hostname or "", parts.port
        self._proxy = _proxy_for(origin)
        # The proxy is the user's own, and resolves the name itself.
        self._is_barred = bool(self._proxy) and not may_be_private and not seems_public(self._host)
        self._sockets = Sockets(may_be_private or bool(self._proxy))
        self._pool = httpcore2.ConnectionPool(
            trust_store() if parts.scheme == "https" else None, self._proxy, network_backend=self._sockets
        )

    @contextmanager
    def get(
        self, target: str, headers: Mapping[str, str], deadline: Deadline
    ) -> Iterator[httpcore2.Response]:
        """Sends a request for a path and query. Failures, also in reading the body, are `FetchError`s."""
        self._sockets.deadline = deadline.at
        host = f"[{self._host}]" if self._proxy and ":" in self._host else self._host
        url = httpcore2.URL(scheme=self._scheme, host=host, port=self._port, target=target)
        timeouts = dict.fromkeys(("connect", "read", "write"), limits.SILENCE_SECONDS)
        fields = [(name, value.encode("latin-1")) for name, value in headers.items()]
        has_begun = False
        try:
            if self._is_barred:
                raise PrivateHostError(self._host)
            with self._pool.stream("GET", url, headers=fields, extensions={"timeout": timeouts}) as response:
                has_begun = True
                yield response
        except NoConnectionError as error:
            raise self._unconnected(error) from None
        except httpcore2.ProxyError as error:
            condition = Condition.UNKNOWN if str(error).startswith(_PROXY_REFUSALS) else Condition.UNREACHABLE
            raise self._unconnected(NoConnectionError(f"the proxy answers {error}", condition)) from None
        except httpcore2.TimeoutException:
            raise self._timed_out(deadline) from None
        except (httpcore2.NetworkError, httpcore2.ProtocolError) as error:
            raise DroppedError(GARBLED) if has_begun else _unanswered(error) from None

    def close(self) -> None:
        self._pool.close()

    def _unconnected(self, error: NoConnectionError) -> NoConnectionError:
        if self._proxy and error.verdict.condition is Condition.NO_SERVER:
            error = NoConnectionError("the proxy cannot be reached", Condition.UNREACHABLE)
        error.origin = self._origin
        return error

    def _timed_out(self, deadline: Deadline) -> FetchError:
        if self._sockets.is_late():
            return FetchError(f"its answer took more than {deadline.seconds:g} s")
        return FetchError(f"it was silent for {limits.SILENCE_SECONDS:g} s")


def _unanswered(error: Exception) -> FetchError:
    if isinstance(error, httpcore2.LocalProtocolError):
        return FetchError("its address cannot be asked for", Condition.UNKNOWN)
    if isinstance(error, httpcore2.RemoteProtocolError) and error.__cause__:  # the parser's complaint
        return FetchError(
            "its answer breaks the rules of HTTP, which a browser may forgive", Condition.UNKNOWN
        )
    return DroppedError("the connection failed")


def _proxy_for(origin: str) -> httpcore2.Proxy | None:
    url = select_proxy(origin, getproxies())
    if not url or should_bypass_proxies(origin, None):
        return None
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        port = parts.port or _DEFAULT_PORTS[parts.scheme]
        address = httpcore2.URL(scheme=parts.scheme, host=parts.hostname or "", port=port, target="/")
    except (KeyError, TypeError, ValueError):
        fix = "Write HTTP_PROXY, HTTPS_PROXY and ALL_PROXY as http://HOST:PORT, or unset them."
        raise LrnError("the environment names a proxy that is not an HTTP proxy's address", fix) from None
    login = unquote_to_bytes(parts.username or ""), unquote_to_bytes(parts.password or "")
    return httpcore2.Proxy(
        address,
        login if parts.username else None,
        ssl_context=trust_store() if parts.scheme == "https" else None,
    )
