"""Connections for `requests` that keep to a deadline, however slowly a server drips its answer."""

import http.client
import io
import time
from contextvars import ContextVar
from functools import cache
from typing import Any
from urllib.request import getproxies

import requests
from requests.adapters import HTTPAdapter
from requests_hardened.ip_filter_adapter import IPFilterAdapter
from urllib3.connection import HTTPConnection, HTTPSConnection

from lrn_core import limits

#: By `time.monotonic()`. A socket's timeout starts again with each byte, so it bounds nothing.
deadline: ContextVar[float] = ContextVar("deadline")


class _TimedReader(io.RawIOBase):
    def __init__(self, raw: io.RawIOBase) -> None:
        self._raw = raw

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        if time.monotonic() > deadline.get():
            raise TimeoutError
        return self._raw.readinto(buffer)

    def close(self) -> None:
        self._raw.close()
        super().close()


class _TimedResponse(http.client.HTTPResponse):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fp = io.BufferedReader(_TimedReader(self.fp.detach()))

    def _read_status(self) -> tuple[str, int, str]:
        """http.client takes 103 Early Hints for the answer. There is no public hook; a test holds this."""
        version, status, reason = super()._read_status()  # type: ignore[misc]
        return version, http.client.CONTINUE if status in (102, 103) else status, reason


class _Connection(HTTPConnection):
    response_class = _TimedResponse


class _SecureConnection(HTTPSConnection):
    response_class = _TimedResponse


class _Timed(HTTPAdapter):
    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*arguments, **options)
        pool.ConnectionCls = _SecureConnection if pool.scheme == "https" else _Connection
        return pool


class _TimedAndPublic(_Timed, IPFilterAdapter):
    pass


class Connections:
    """Those to one origin.

    Not a Session, which would read a redirect's whole body, of any size, and hand the passwords in
    ~/.netrc to whoever a page links to.
    """

    def __init__(self, origin: str, may_be_private: bool) -> None:
        self._proxies = requests.utils.get_environ_proxies(origin) if _has_proxies() else {}
        is_secure = origin.startswith("https:")
        self._adapter = _Timed() if may_be_private else _TimedAndPublic(is_https_proto=is_secure)

    def send(self, request: requests.PreparedRequest, verify: str | bool) -> requests.Response:
        return self._adapter.send(
            request, stream=True, timeout=limits.SILENCE_SECONDS, verify=verify, proxies=self._proxies
        )

    def close(self) -> None:
        self._adapter.close()


@cache
def _has_proxies() -> bool:
    return bool(getproxies())
