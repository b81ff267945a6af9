"""Protected links: which outside links get a link name, and how a page spells them."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from html import escape
from itertools import islice
from typing import NamedTuple
from urllib.parse import urlsplit

from lrn_core import limits
from lrn_core.addresses.paths import is_web_url, quote_target, without_fragment, without_query
from lrn_core.addresses.urls import NOWHERE, join, schemeless
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.html.editing import Editor, Tag
from lrn_core.html.outside import ORIGINAL, SELECTOR, OutsideLink
from lrn_core.html.page import Page
from lrn_core.names.record import Kind, Record, Records, State
from lrn_core.settings.model import Settings
from lrn_core.visibility.patterns import Patterns
from lrn_robot.publish.peers import sibling_lrns
from lrn_robot.site.scope import matcher
from lrn_robot.site.survey import Survey

PREFIX = "~/"

_LONGEST = 48
_WORD = re.compile(r"[a-z0-9]+")
_NOISE = re.compile(r"^www\.|%[0-9a-f]{2}|(/index)?\.(s?html?|php|aspx?)$")
_SCRIPT = re.compile(r"/cgi-bin/|\.cgi(/|$)", re.IGNORECASE)


def names_for(url: str) -> Iterator[str]:
    """Yields names for a URL, each in case the last is taken. Two branches get the same."""
    parts = urlsplit(url)
    words = "-".join(_WORD.findall(_NOISE.sub(" ", f"{parts.hostname}{parts.path}".lower())))
    digest = hashlib.sha256(url.encode()).hexdigest()
    # A cut makes many addresses read alike, which a longer ending makes up for.
    for length in range(4 if len(words) <= _LONGEST and not parts.query else 8, len(digest), 4):
        yield f"{PREFIX}{words[:_LONGEST].rstrip('-')}-{digest[:length]}"


def by_original(records: Records) -> dict[str, Record]:
    """Returns the link names by the URL that each was published for."""
    return {record.original: record for record in records.values() if record.kind is Kind.LINK}


def with_link_names(
    records: Records,
    users: Mapping[str, set[str]],
    today: str,
    frozen: bool,
    is_private: Callable[[str], bool],
) -> Records:
    """Returns the table with a name for each URL in `users`. Unused ones stay: they may be in print."""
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


class Markup(NamedTuple):
    href: str
    original: str | None  # `data-originalurl`


class Protection:
    def __init__(self, infostructure: Infostructure, settings: Settings, records: Records) -> None:
        self._infostructure = infostructure
        self._settings = settings
        self._records = records
        self._named = by_original(records)
        self._flagged = Patterns(settings.protect)
        self._scripts = [matcher(pattern) for pattern in settings.protect_scripts]

    @cached_property
    def _not_outside(self) -> tuple[str, ...]:
        settings = self._settings
        links = [link for link in settings.links.values() if not link.is_inventory]  # those have no LRNs
        peers = [url for link in links for url in (link.folder, *link.was)]
        own = [
            settings.hosted_at,
            settings.host.root,
            settings.lrn,
            *sibling_lrns(self._infostructure.directory),
        ]
        return tuple(schemeless(url).rstrip("/") + "/" for url in (*own, *peers) if url and is_web_url(url))

    def users(self, survey: Survey) -> dict[str, set[str]]:
        """Returns the pages that use each URL that is to have a link name."""
        users = defaultdict(set)
        for path, page in (survey.pages | survey.unnamed_pages).items():
            for link in page.outside:
                if url := self._to_protect(path, page, link):
                    self._require_lrn(path)
                    users[url].add(path)
        return users

    def changes(self, path: str, page: Page) -> Iterator[tuple[OutsideLink, Markup]]:
        """Yields each outside link of a page whose markup must change, with the new markup."""
        for link in page.outside:
            if (markup := self._markup(path, page, link)) != (link.href, link.original):
                yield link, markup

    def _markup(self, path: str, page: Page, link: OutsideLink) -> Markup:
        meant = self._meant(link)
        record = self._named.get(self._to_protect(path, page, link) or "")
        if record and record.state is not State.GONE:
            _, mark, fragment = (join(NOWHERE, meant) or "").partition("#")
            return Markup(f"{quote_target(self._settings.lrn or '')}/{record.name}{mark}{fragment}", meant)
        is_stale = meant != link.href or (not link.is_robust and _address(link.original or "") in self._named)
        return Markup(meant, None if is_stale else link.original)

    def _meant(self, link: OutsideLink) -> str:
        """Returns a link as its author would have it, with any edit of theirs to its `href`."""
        address, mark, fragment = link.href.partition("#")
        name = PREFIX + address.rstrip("/").split(f"/{PREFIX}")[-1]
        if link.original is None or f"/{PREFIX}" not in address:
            return link.href
        record, url = self._records.get(name), _address(link.original)
        if record and record.kind is Kind.LINK and record.original != url:
            return record.original + mark + fragment
        if not record and not (url and name in islice(names_for(url), 3)):
            return link.href
        if "".join((join(NOWHERE, link.original) or "").partition("#")[1:]) == mark + fragment:
            return link.original
        return without_fragment(link.original) + mark + fragment

    def _to_protect(self, path: str, page: Page, link: OutsideLink) -> str | None:
        is_flagged = path in self._flagged if page.is_flagged is None else page.is_flagged
        if link.is_robust or not (is_flagged if link.wish is None else link.wish):
            return None
        url = _address(self._meant(link))
        parts = urlsplit(url)
        # A password would be published in the table.
        if (
            not url
            or "@" in parts.netloc
            or f"{schemeless(without_query(url))}/".startswith(self._not_outside)
        ):
            return None
        is_script = parts.query or _SCRIPT.search(parts.path)
        return url if not is_script or link.wish or any(matches(url) for matches in self._scripts) else None

    def _require_lrn(self, path: str) -> None:
        settings = self._settings
        if not settings.lrn or (settings.hosted_at and not is_web_url(settings.lrn)):
            cause = f"the outside links of {path} are to be protected, but their names have no address"
            fix = f"Set `lrn:` to the public URL, such as https://example.org/lrn/{self._infostructure.name}."
            line = settings.line_of("lrn") or settings.line_of("protect")
            raise LrnError(cause, fix, file=self._infostructure.settings_file, line=line)


def _address(link: str) -> str:
    """Returns the URL of a link to another site, or else nothing."""
    url = without_fragment(join(NOWHERE, link) or "")
    return url if is_web_url(url) and not url.startswith(NOWHERE) else ""


def apply(data: bytes, charset: str, changes: Mapping[OutsideLink, Markup]) -> tuple[bytes, int]:
    """Returns a page with the new markup, and the number of links that changed."""
    editor, changed = Editor(data, charset), 0
    for tag in editor.tags(SELECTOR):
        link = OutsideLink.of(tag.element)
        if link and link in changes:
            _set(editor, tag, link, changes[link])
            changed += 1
    return editor.result(), changed


def _set(editor: Editor, tag: Tag, link: OutsideLink, markup: Markup) -> None:
    """Changes one link. Its old value stays under a new name, so that it can come back exactly."""
    href, original = tag.place.attrs["href"], tag.place.attrs.get(ORIGINAL)
    name_end = href.start_offset + len("href")
    are_neighbours = original and editor.text[href.end_offset : original.start_offset].isspace()
    if original is None and markup.original == link.href:
        editor.splice(name_end, name_end, f'="{escape(markup.href)}" {ORIGINAL}')
    elif original and are_neighbours and markup == (link.original, None):
        editor.splice(name_end, original.start_offset + len(ORIGINAL), "")
    else:
        if markup.href != link.href:
            editor.set_attribute(tag, "href", markup.href, after="href")
        if markup.original is None:
            editor.remove_attribute(tag, ORIGINAL)
        elif markup.original != link.original:
            editor.set_attribute(tag, ORIGINAL, markup.original, after="href")
