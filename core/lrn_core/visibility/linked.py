"""Which files of unusual kinds a site's pages link to."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lrn_core import limits
from lrn_core.addresses.paths import quote_name, without_query
from lrn_core.addresses.urls import NOWHERE
from lrn_core.html.links import Use
from lrn_core.html.page import Form, read_page

_NEVER_ESCAPED = re.compile(r"[\w.-]*$", re.ASCII)
_NAMES_WORTH_SEARCHING = 50  # beyond which parsing a page is quicker


def linked_among(unusual: Collection[str], usual: Collection[str], root: Path, site: str | None) -> set[str]:
    """Returns the `unusual` paths that the `usual` pages and styles lead to, in one step or several."""
    names = {ending.group().encode() for path in unusual if (ending := _NEVER_ESCAPED.search(path))}
    hints = names if len(names) <= _NAMES_WORTH_SEARCHING else {b""}
    linked: set[str] = set()
    waiting = list(usual) if unusual else []
    while waiting:
        path = waiting.pop()
        data = _text_with_links(root, path)
        if data and (b"\0" in data[:4] or any(hint in data for hint in hints)):  # UTF-16 hides the names
            found = {target for target in _targets(path, data, site or NOWHERE) if target in unusual} - linked
            linked |= found
            waiting += found
    return linked


def _text_with_links(root: Path, path: str) -> bytes:
    if Form.of(path) is Form.FILE:
        return b""
    try:
        return (root / path).read_bytes() if (root / path).stat().st_size <= limits.PAGE_BYTES else b""
    except OSError:
        return b""


def _targets(path: str, data: bytes, site: str) -> Iterator[str]:
    page = read_page(data, url=site + quote_name(path), form=Form.of(path))
    urls = (url or "" for link, url, _ in page.resolved_links() if link.use is not Use.MENTIONED)
    for url in set(map(without_query, urls)):
        if url.startswith(site):
            yield unquote(url.removeprefix(site))
        elif site.startswith(NOWHERE):  # a full URL may be the site's own, at the root or a folder below
            from_root = unquote(urlsplit(url).path).lstrip("/")
            _, _, from_folder = from_root.partition("/")
            yield from (from_root, from_folder)
