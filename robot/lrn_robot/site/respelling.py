"""A link to another place, in the style of the one that was written."""

import re
from itertools import takewhile
from operator import eq
from urllib.parse import quote, unquote

from lrn_core.addresses.paths import is_url
from lrn_core.addresses.urls import join
from lrn_core.settings.model import Habits

_ORIGIN = re.compile(r"(?:[a-z][a-z0-9+.-]*:)?[/\\]{2}[^/\\?#]*", re.IGNORECASE)
_PATH_AND_REST = re.compile(r"([^?#]*)(.*)", re.DOTALL)


def in_manner_of(asked: str, reached: str, file: str, habits: Habits) -> str:
    """How to ask for `file`, for someone who asked for `reached` as `asked`: without `index.html`, say."""
    folder, slash, leaf = file.rpartition("/")
    if asked == reached or asked.endswith(f"/{reached.rpartition('/')[2]}"):
        return file
    if reached == f"{asked}.html" and leaf not in habits.index:
        return file.removesuffix(".html")
    if leaf in habits.index:
        return folder + slash if asked.endswith("/") or not asked else folder
    return file


def respell(written: str, base: str, url: str) -> str:
    """`written`, changed so that from `base` it leads to `url`'s path. Its query and fragment stay."""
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
    """A relative link as it must read from `new_base`, even if it climbs out of the site."""
    above = "/-" * written.count("..")
    deep, new_deep = (_ORIGIN.sub(lambda origin: origin[0] + above, url, count=1) for url in (base, new_base))
    url = join(deep, written)
    return written if url is None or url == join(new_deep, written) else respell(written, new_deep, url)


def _segments(url: str) -> list[str]:
    return [unquote(segment) for segment in re.split("[?#]", url)[0].split("/")[3:]]
