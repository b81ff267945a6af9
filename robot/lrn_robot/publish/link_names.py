"""One name for each protected URL."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from urllib.parse import urlsplit

from lrn_core import limits
from lrn_core.names.record import Kind, Record, Records, State

PREFIX = "~/"

_LONGEST = 48
_WORD = re.compile(r"[a-z0-9]+")
_NOISE = re.compile(r"^www\.|%[0-9a-f]{2}|(/index)?\.(s?html?|php|aspx?)$")


def names_for(url: str) -> Iterator[str]:
    """From the URL alone, so that two branches agree. Each is the way out if the one before is taken."""
    parts = urlsplit(url)
    words = "-".join(_WORD.findall(_NOISE.sub(" ", f"{parts.hostname}{parts.path}".lower())))
    digest = hashlib.sha256(url.encode()).hexdigest()
    # A cut makes many addresses read alike, which a longer ending makes up for.
    for length in range(4 if len(words) <= _LONGEST and not parts.query else 8, len(digest), 4):
        yield f"{PREFIX}{words[:_LONGEST].rstrip('-')}-{digest[:length]}"


def by_original(records: Records) -> dict[str, Record]:
    """The URL that a name was published for finds it, wherever it has been bound since."""
    return {record.original: record for record in records.values() if record.kind is Kind.LINK}


def with_link_names(
    records: Records,
    users: Mapping[str, set[str]],
    today: str,
    frozen: bool,
    is_private: Callable[[str], bool],
) -> Records:
    """`users` has the pages that link to each URL. A name that none uses now may be in print, so it stays."""
    known = by_original(records)
    result = dict(records)
    for url in sorted(known.keys() | (set() if frozen else users.keys())):
        record = known.get(url)
        if record is None:
            name = next(name for name in names_for(url) if name not in result)
            record = Record(name, Kind.LINK, State.LIVE, url, since=today)
        pages = sorted(users.get(url, ()))
        if not pages and record.pages and all(map(is_private, record.pages)):
            continue  # its pages are what keeps it private
        listed = tuple(pages[: limits.PAGES_LISTED])
        result[record.name] = record._replace(pages=listed, more_pages=len(pages) - len(listed))
    return result
