"""Connections to a host, direct or by proxy. A link must not lead the robot into a private network."""

import errno
import socket
import ssl
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes, urlsplit
from urllib.request import getproxies

import httpcore2
from httpcore2 import NetworkStream, Response
from requests.utils import select_proxy, should_bypass_proxies

from lrn_core import limits
from lrn_core.errors import LrnError
from lrn_robot.net.trust import trust_store
from lrn_robot.net.verdicts import (
    GARBLED,
    Condition,
    DroppedError,
    FetchError,
    NoConnectionError,
    PrivateHostError,
)

# An address in these stands for the IPv4 address in its last 32 bits.
_WRAPPED_IPV4 = [ip_network(network) for network in ("::/96", "::ffff:0:0/96", "64:ff9b::/96")]
_PRIVATE_DOMAINS = (".localhost", ".local", ".internal", ".home.arpa", ".lan", ".corp", ".intranet")
_NO_ROUTE = (errno.ENETUNREACH, errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)  # as to IPv6, from many machines
# OpenSSL's codes: not yet valid, expired, self-signed, revoked, for another name, for another IP address.
# A browser may get past the others: it knows more roots, and fetches a missing link of the chain.
_REFUSED_BY_BROWSERS = (9, 10, 18, 23, 62, 64)
_SPEAKS_NO_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE")
_DEFAULT_PORTS = {"http": 80, "https": 443}
_PROXY_REFUSALS = ("403", "407")


def addresses_of(host: str) -> list[str]:
    """Returns a host's IP addresses, in the order that the system prefers. Raises `socket.gaierror`."""
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address) for *_, (address, *_) in found))


def is_public_address(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        if any(address in network for network in _WRAPPED_IPV4):
            address = IPv4Address(address.packed[-4:])
        elif address.sixtofour:
            address = address.sixtofour
        elif address.is_site_local:
            return False
    return address.is_global and not address.is_multicast


def seems_public(host: str) -> bool:
    """Says whether a host that a proxy will resolve looks public. This machine may have no outside DNS."""
    try:
        return all(map(is_public_address, addresses_of(host)))
    except (socket.gaierror, UnicodeError):
        name = host.rstrip(".")
        return "." in name and not name.endswith(_PRIVATE_DOMAINS)


class Sockets(httpcore2.NetworkBackend):
    """The maker of one pool's connections. It keeps to a deadline, however slowly a host answers."""

    def __init__(self, may_be_private: bool) -> None:
        self._may_be_private = may_be_private
        self.deadline = 0.0  # by `time.monotonic()`. A socket's timeout starts again with each byte

    def is_late(self) -> bool:
        return time.monotonic() >= self.deadline

    def time_left(self, timeout: float | None) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise httpcore2.ReadTimeout
        return min(left, timeout or left)

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> NetworkStream:
        """Connects to the first address that works, as a browser would, and only to those judged allowed."""
        addresses, failures = self._allowed_addresses(host), []
        for tried, address in enumerate(addresses):
            share = self.time_left(None) / (len(addresses) - tried)
            try:
                stream = httpcore2.SyncBackend().connect_tcp(address, port, min(share, timeout or share))
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout) as error:
                failures.append(getattr(error.__cause__, "errno", None))
            else:
                return _Stream(stream, self)
        is_refused = set(failures).difference(_NO_ROUTE) == {errno.ECONNREFUSED}
        condition = Condition.NO_SERVER if is_refused else Condition.UNREACHABLE
        raise NoConnectionError("the connection failed", condition)

    def _allowed_addresses(self, host: str) -> list[str]:
        try:
            addresses = addresses_of(host)
        except UnicodeError:
            raise NoConnectionError("its host's name is malformed", Condition.NO_SERVER) from None
        except socket.gaierror as error:
            condition = Condition.UNREACHABLE if error.errno == socket.EAI_AGAIN else Condition.NO_SERVER
            raise NoConnectionError("its host's name could not be resolved", condition) from None
        allowed = addresses if self._may_be_private else list(filter(is_public_address, addresses))
        if not allowed:
            raise PrivateHostError(host)
        return allowed


class _Stream(NetworkStream):
    def __init__(self, stream: NetworkStream, sockets: Sockets) -> None:
        self._stream = stream
        self._sockets = sockets

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, self._sockets.time_left(timeout))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, self._sockets.time_left(timeout))

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> NetworkStream:
        name = (server_hostname or "").removesuffix(".")
        try:
            stream = self._stream.start_tls(ssl_context, name, self._sockets.time_left(timeout))
        except httpcore2.ConnectError as error:
            raise _tls_error(error.__cause__, name) from None
        return _Stream(stream, self._sockets)


def _tls_error(cause: BaseException | None, host: str) -> NoConnectionError:
    if isinstance(cause, ssl.SSLCertVerificationError):
        # OpenSSL matches no wildcard to a name with an underscore; browsers do.
        is_certain = cause.verify_code in _REFUSED_BY_BROWSERS and "_" not in host
        reason = f"its certificate could not be verified: {cause.verify_message}"
        return NoConnectionError(reason, Condition.UNUSABLE if is_certain else Condition.UNKNOWN)
    if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError):
        condition = Condition.UNUSABLE if cause.reason in _SPEAKS_NO_TLS else Condition.UNKNOWN
    else:
        condition = Condition.FAILING
    return NoConnectionError("no secure connection could be made", condition)


class Deadline(NamedTuple):
    at: float  # by `time.monotonic()`
    seconds: float  # that were allowed in all


class Connections:
    """The pool of connections to one origin."""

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
    def get(self, target: str, headers: Mapping[str, str], deadline: Deadline) -> Iterator[Response]:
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
        reason = "its answer breaks the rules of HTTP, which a browser may forgive"
        return FetchError(reason, Condition.UNKNOWN)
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
    context = trust_store() if parts.scheme == "https" else None
    return httpcore2.Proxy(address, login if parts.username else None, ssl_context=context)
