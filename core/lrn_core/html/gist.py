"""What another site's page says, less all that changes while the page does not."""

import re
from typing import NamedTuple

from turbohtml import Document

from lrn_core.addresses.paths import is_web_url
from lrn_core.html.content import WATCHING
from lrn_core.html.labels import tidy
from lrn_core.html.links import read_links
from lrn_core.html.page import Page, base_href, ids_of, title_of
from lrn_core.html.parsing import parse

_CLOCK = re.compile(
    r"(?:\d{4}-\d\d-\d\d[T ]|(?:\w{3},? )?(?:\d\d? \w{3,9}|\w{3,9} \d\d?,?)(?: \d{4},?)?(?: at)? )?"
    r"\d\d?:\d\d:\d\d(?:\.\d+)?(?: ?[AP]M)?|\d+ (?:second|minute|hour|day|week|month|year)s? ago",
    re.ASCII,
)
_CLOCK_HINTS = (re.compile(r":\d\d:\d\d(?:\.\d+)?(?: ?[AP]M)?"), re.compile(r" ago\b"))
_CLOCK_LENGTH = 60


class Gist(NamedTuple):
    """The parts of a page by which a watcher tells whether it has changed, or is an error page."""

    title: str
    heading: str
    text: str  # of its main content
    ids: frozenset[str]
    directives: list[tuple[str, str]]  # the name and content of each `<meta>`
    wants_password: bool

    @property
    def everything(self) -> str:
        return f"{self.title} {self.text}"


def read_gist(data: bytes, charset: str | None = None) -> Gist:
    document = parse(data, charset)
    title, ids = title_of(document), frozenset(ids_of(document))
    metas = [(meta.attr("name") or "", meta.attr("content") or "") for meta in document.select("meta[name]")]
    wants_password = document.select_one('input[type="password" i]') is not None
    heading = WATCHING.visible(document).select_one("h1")
    return Gist(
        title, tidy(heading.text) if heading else "", _main_text(document), ids, metas, wants_password
    )


def content_links(data: bytes, charset: str | None, url: str) -> list[str]:
    """Returns the other pages that a page's main content links to, in order."""
    document = parse(data, charset)
    page = Page(url, base=base_href(document))
    page.links = [link for link in read_links(WATCHING.main_content(document)) if link.tag == "a"]
    urls = dict.fromkeys(link.url or "" for link in page.resolved_links())
    return [other for other in urls if is_web_url(other) and other != url]


def _main_text(document: Document) -> str:
    return _without_clocks(" ".join(map(_evenly_spaced, WATCHING.main_content(document).stripped_strings)))


def _evenly_spaced(text: str) -> str:
    """Collapses white space. Splitting it all into words would be a quarter of a watcher's work."""
    text = text.replace("\n", " ")
    return text if text.isprintable() and "  " not in text else " ".join(text.split())


def _without_clocks(text: str) -> str:
    """Removes times of day. The whole pattern is slow, so it is tried only around what may end one."""
    pieces, done = [], 0
    for end in sorted(hint.end() for hints in _CLOCK_HINTS for hint in hints.finditer(text)):
        start, end = max(done, end - _CLOCK_LENGTH), max(done, end)
        pieces += [text[done:start], _CLOCK.sub("", text[start:end])]
        done = end
    return "".join([*pieces, text[done:]])
