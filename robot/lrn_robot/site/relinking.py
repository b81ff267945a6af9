"""Changing links: spelling each in the style of the old one, and writing it into its file."""

import re
from collections.abc import Mapping
from itertools import takewhile
from operator import eq
from urllib.parse import quote, unquote

from lrn_core.addresses.paths import is_url, without_query
from lrn_core.addresses.urls import join
from lrn_core.errors import LrnError
from lrn_core.html.page import Form, Page, read_page
from lrn_core.html.relinking import relink_page, relink_style

_ORIGIN = re.compile(r"(?:[a-z][a-z0-9+.-]*:)?[/\\]{2}[^/\\?#]*", re.IGNORECASE)
_PATH_AND_REST = re.compile(r"([^?#]*)(.*)", re.DOTALL)


def respell(written: str, base: str, url: str) -> str:
    """Returns a link that leads from `base` to `url`'s path, with its query and fragment kept."""
    origin = match[0] if (match := _ORIGIN.match(written)) else ""
    parts = _PATH_AND_REST.match(written, len(origin))
    assert parts
    path, rest = parts.groups()
    spellings = {unquote(part): part for part in re.split(r"[/\\]", path)}
    target = _segments(url)
    if origin or path[:1] in ("/", "\\"):
        segments = ["", *target]
    else:
        here = _segments(base)[:-1]
        shared = sum(takewhile(bool, map(eq, here, target[:-1])))
        segments = [".."] * (len(here) - shared) + target[shared:]
    new = "/".join(spellings.get(segment) or quote(segment, safe="!$&*+;=@~") for segment in segments)
    if not new or is_url(new) or (path.startswith("./") and not new.startswith("../")):
        new = f"./{new}"
    return origin + new + rest


def rebase(written: str, base: str, new_base: str) -> str:
    """Returns a relative link as it must read from `new_base`, even if it climbs out of the site."""
    above = "/-" * written.count("..")
    deep, new_deep = (_ORIGIN.sub(lambda origin: origin[0] + above, url, count=1) for url in (base, new_base))
    url = join(deep, written)
    return written if url is None or url == join(new_deep, written) else respell(written, new_deep, url)


def _segments(url: str) -> list[str]:
    return [unquote(segment) for segment in without_query(url).split("/")[3:]]


def mended(page: Page, data: bytes, changes: Mapping[str, str], base: str | None = None) -> bytes:
    """Returns a file with its links changed, or refuses if one cannot be edited where it stands."""
    if page.form is Form.STYLE:
        result = relink_style(data, changes)
    else:
        result = relink_page(data, changes, base, "utf-8" if page.form is Form.DRAWING else None)
    after = read_page(result, url=page.url, form=page.form)
    if len(after.links) != len(page.links):
        raise LrnError("it changed while it was being read", "Try again.", file=page.name)
    for link, new in zip(page.links, after.links, strict=True):
        wanted = changes.get(link.url, link.url)
        if new.url != wanted and _decoded(page, new.url) != _decoded(page, wanted):
            cause = (
                f"the link {link.url} cannot be edited where it stands (within `srcdoc`, or in a stray tag)"
            )
            raise LrnError(cause, "Rewrite that markup first.", file=page.name, line=link.line)
    return result


def _decoded(page: Page, link: str) -> str:
    return unquote(join(page.url, link) or link)
