"""Keeping a sitemap in step with pages that move or go. No other byte of it changes."""

import re
from collections import Counter
from collections.abc import Callable
from html import escape, unescape
from urllib.parse import unquote

from lrn_core.addresses.host import ANY_HOST
from lrn_core.addresses.paths import INDEX, quote_name, without_index

_ENTRY = re.compile(r"<url>(?:(?!<url>).)*?</url>\s*", re.DOTALL)
_LOCATION = re.compile(r"<loc>\s*(?:<!\[CDATA\[)?([^<\s\]]+)")
_URL = re.compile(r"""(?<=[>"\[\s])https?://[^<>"\s\]]+""")

#: For the path of a file: where it is now, or None if it is gone.
Fate = Callable[[str], str | None]


def is_sitemap(path: str) -> bool:
    return re.search(r"(?:^|/)sitemap[^/]*\.xml$", path, re.IGNORECASE) is not None


def in_step(sitemap: bytes, site: str | None, is_known: Callable[[str], bool], fate_of: Fate) -> bytes:
    """Returns a sitemap brought up to date. `is_known` says whether a path is or was the site's."""
    text = sitemap.decode(errors="surrogateescape")
    listed = set(_LOCATION.findall(text))
    root = site if site and any(url.startswith(site) for url in listed) else _root_of(listed, is_known)

    def now(written: str) -> str | None:
        asked = unquote(unescape(written.removeprefix(root))) if root and written.startswith(root) else None
        path = None if asked is None else _file_for(asked, is_known)
        new = path and fate_of(path)
        if asked is None or path is None or new == path:
            return written
        address = new and ANY_HOST.address_like(asked, path, new)
        if address is None:
            return None
        return root + escape(quote_name(address if asked.endswith(INDEX) else without_index(address)))

    def renewed(entry: re.Match[str]) -> str:
        location = _LOCATION.search(entry.group())
        if location and (new := now(location.group(1))) != location.group(1):
            if new is None or new in listed:
                return ""
            listed.add(new)
        return _URL.sub(lambda url: now(url.group()) or url.group(), entry.group())

    return _ENTRY.sub(renewed, text).encode(errors="surrogateescape")


def _file_for(asked: str, is_known: Callable[[str], bool]) -> str | None:
    return next(filter(is_known, ANY_HOST.files_meant_by(asked)), None)


def _root_of(urls: set[str], is_known: Callable[[str], bool]) -> str:
    """Finds the start below which most of the addresses are files of the site."""
    votes: Counter[str] = Counter()
    for url in urls:
        ends = [end + 1 for end, character in enumerate(url) if character == "/"][2:]
        votes.update(url[:end] for end in ends if _file_for(unquote(unescape(url[end:])), is_known))
    return max(votes, key=lambda root: (votes[root], -len(root)), default="")
