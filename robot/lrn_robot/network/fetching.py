"""Single fetches, under the outbound rule."""

import itertools
import logging
import os
import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import ada_url
import requests
import urllib3
from requests_hardened.ip_filter import InvalidIPAddress
from requests_hardened.ip_filter_adapter import IPFilterAdapter

from lrn_core import environment, limits
from lrn_core.addresses import is_web_url
from lrn_robot.network.policy import REDIRECTS, USER_AGENT, seconds_to_wait

logging.getLogger("requests_hardened").addHandler(logging.NullHandler())  # a refusal is raised anyway


class FetchError(Exception):
    """No usable answer came. The text says why, in a few words."""


class Reply(NamedTuple):
    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Otherwise requests reads a redirect's whole body, of any size, even when told not to follow."""


class Fetcher:
    """Reaches a private, loopback or link-local address only at an origin that the author named."""

    def __init__(self, trusted: Iterable[str]) -> None:
        self._trusted = {ada_url.URL(url).origin for url in trusted}

    def get(self, url: str, limit: int, headers: Mapping[str, str] | None = None) -> Reply:
        for _ in range(limits.REDIRECTS + 1):
            reply = self._get_once(url, limit, headers or {})
            if reply.status not in REDIRECTS or "Location" not in reply.headers:
                return reply
            try:
                url = ada_url.join_url(url, reply.headers["Location"])
            except ValueError:
                raise FetchError("it redirects to something that is not a URL") from None
            if not is_web_url(url):
                raise FetchError(f"it redirects to {url}, which is not on the web")
        raise FetchError(f"it redirects more than {limits.REDIRECTS} times")

    def get_patiently(self, url: str, limit: int) -> Reply:
        for attempt in itertools.count():
            reply = self.get(url, limit)
            seconds = seconds_to_wait(reply.status, reply.headers.get("Retry-After"), attempt)
            if seconds is None:
                break
            time.sleep(seconds)
        return reply

    def _get_once(self, url: str, limit: int, headers: Mapping[str, str]) -> Reply:
        try:
            with (
                self._session(url) as session,
                session.get(
                    url,
                    headers={"User-Agent": USER_AGENT, **headers},
                    stream=True,
                    timeout=limits.SILENCE_SECONDS,
                    verify=os.environ.get("SSL_CERT_FILE") or True,
                ) as response,
            ):
                body = _read(response, limit) if response.status_code == 200 else b""
                return Reply(url, response.status_code, response.headers, body)
        except InvalidIPAddress:
            cause = "is a private address that the settings do not name (LRN_ALLOW_PRIVATE=1 allows it)"
            raise FetchError(f"{ada_url.URL(url).origin} {cause}") from None
        except requests.exceptions.SSLError:
            raise FetchError("its certificate could not be verified") from None
        except (requests.Timeout, urllib3.exceptions.TimeoutError):
            raise FetchError(f"it was silent for {limits.SILENCE_SECONDS} s") from None
        except requests.ConnectionError:
            raise FetchError("the connection failed") from None
        except (requests.RequestException, urllib3.exceptions.HTTPError):
            raise FetchError("its answer was cut short or garbled") from None

    def _session(self, url: str) -> requests.Session:
        session = _Session()
        if ada_url.URL(url).origin not in self._trusted and not environment.allow_private():
            session.mount("http://", IPFilterAdapter(is_https_proto=False))
            session.mount("https://", IPFilterAdapter(is_https_proto=True))
        return session


def _read(response: requests.Response, limit: int) -> bytes:
    deadline = time.monotonic() + limits.DOWNLOAD_SECONDS
    body = bytearray()
    while piece := response.raw.read1(64 * 1024, decode_content=True):
        body += piece
        if len(body) > limit:
            raise FetchError(f"its answer is larger than the limit of {limit // limits.MEGABYTE} MB")
        if time.monotonic() > deadline:
            raise FetchError(f"its answer took more than {limits.DOWNLOAD_SECONDS} s")
    return bytes(body)
