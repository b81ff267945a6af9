"""Connecting to a host as a browser would, and keeping to a deadline however slowly it answers."""

import errno
import socket
import ssl
import time
from collections.abc import Iterable
from typing import Any

import httpcore2

from lrn_robot.net.private import addresses_of, is_public_address
from lrn_robot.net.verdicts import Condition, NoConnectionError, PrivateHostError

_NO_ROUTE = (errno.ENETUNREACH, errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)  # as to IPv6, from many machines
# OpenSSL's codes: not yet valid, expired, self-signed, revoked, for another name, for another IP address.
# A browser may get past the others: it knows more roots, and fetches a missing link of the chain.
_REFUSED_BY_BROWSERS = (9, 10, 18, 23, 62, 64)
_SPEAKS_NO_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE")


class Sockets(httpcore2.NetworkBackend):
    """Makes the connections of one pool, for one thread."""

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
    ) -> httpcore2.NetworkStream:
        """Tries each address in turn. It connects to the very address that was judged."""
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
        raise NoConnectionError(
            "the connection failed", Condition.NO_SERVER if is_refused else Condition.UNREACHABLE
        )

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


class _Stream(httpcore2.NetworkStream):
    def __init__(self, stream: httpcore2.NetworkStream, sockets: Sockets) -> None:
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
    ) -> httpcore2.NetworkStream:
        name = (server_hostname or "").removesuffix(".")
        try:
            stream = self._stream.start_tls(ssl_context, name, self._sockets.time_left(timeout))
        except httpcore2.ConnectError as error:
            raise _why_insecure(error.__cause__, name) from None
        return _Stream(stream, self._sockets)


def _why_insecure(cause: BaseException | None, host: str) -> NoConnectionError:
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
