"""Targets as authors paste them from a browser's address bar."""

import re
from urllib.parse import parse_qs, unquote, urlsplit

from lrn_core import environment
from lrn_core.addresses.paths import is_web_url
from lrn_core.addresses.urls import join
from lrn_core.settings.model import Settings

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_CONSOLE_VIEW = re.compile(r"/view/[\w-]{16,}/[^/]+/")


def as_own(written: str, name: str, settings: Settings) -> str:
    """Returns the name or place that an address of this very site means; anything else as it is.

    Raises ValueError for an address that must not be published.
    """
    written = (is_web_url(written) and join(written, written)) or written  # as a browser would spell it
    parts = urlsplit(written)
    if _CONSOLE_VIEW.match(parts.path):
        raise ValueError("that is an address of the console, which readers cannot open")
    if parts.password:
        raise ValueError("that address holds a password, which would be published")
    if not is_web_url(written) and not written.startswith("/"):
        return written
    mounts = (settings.lrn, f"{environment.prefix()}/{name}")
    lrn = next((rest for mount in mounts if mount and (rest := _below(written, mount)) is not None), None)
    if lrn is not None:
        [by_query, *_] = parse_qs(parts.query).get("name", [""])
        return by_query or _with_fragment(unquote(lrn).rstrip("/") or "./", parts.fragment)
    place = _below(written, settings.hosted_at) if settings.hosted_at and not parts.query else None
    return written if place is None else _with_fragment(place or "./", parts.fragment)


def _below(address: str, folder: str) -> str | None:
    """Returns the rest of the address's path. A `folder` that names no host is on this machine."""
    asked, own = urlsplit(address), urlsplit(folder)
    is_own_host = asked.netloc.lower() in ("", own.netloc) or (
        not own.netloc and asked.hostname in _THIS_MACHINE
    )
    start = own.path.rstrip("/") + "/"
    return (
        asked.path[len(start) :]
        if is_own_host and f"{asked.path}/".lower().startswith(start.lower())
        else None
    )


def _with_fragment(path: str, fragment: str) -> str:
    return f"{path}#{fragment}" if fragment else path
