"""The one model of a page: its title, links, ids and sections. A style sheet or drawing is one too."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple
from urllib.parse import unquote

from turbohtml import Document

from lrn_core.addresses.paths import TEXT_DIRECTIVE, is_page, without_fragment
from lrn_core.addresses.urls import NOWHERE, join
from lrn_core.html import scanning
from lrn_core.html.content import NAMING
from lrn_core.html.labels import tidy
from lrn_core.html.links import Link, Use, link_of_row, read_links, read_style
from lrn_core.html.outside import OutsideLink, is_flagged, outside_links
from lrn_core.html.parsing import parse
from lrn_core.html.section import Role, Section

GENERATOR = "WebLinker export of "
SANITISED = "user-content-"  # what code hosts put before an author's ids, and their scripts allow for

_NOINDEX = re.compile(r"(?:^|[\s,;])noindex\b|(?:^|,)\s*none\b", re.IGNORECASE)
_PLAIN = re.compile(r"[\w.:-]+", re.ASCII).fullmatch  # a fragment that is neither encoded nor decoded
_REFRESH = 'meta[http-equiv="refresh" i]'
_STUB_WORDS = 100
_STUB_DELAY = re.compile(r"\s*[01](?!\d)")


class Form(StrEnum):
    PAGE = "page"
    STYLE = "style"
    DRAWING = "drawing"  # an SVG file, whose parts pages may use
    FILE = "file"  # it holds no links

    @classmethod
    def of(cls, path: str) -> "Form":
        by_suffix = {".css": cls.STYLE, ".svg": cls.DRAWING}
        return cls.PAGE if is_page(path) else by_suffix.get(path[-4:].lower(), cls.FILE)


class Detail(Enum):
    """How much of a page to read. Sections take thirty times as long as the rest."""

    LINKS = auto()
    OUTLINE = auto()  # with its sections, but not their text
    TEXT = auto()  # all that a build needs, which is only one link to each file


class Heading(NamedTuple):
    text: str
    fragment: str
    level: int  # 1 for the page's own


class ResolvedLink(NamedTuple):
    link: Link
    url: str | None  # without the fragment; None if it does not parse
    fragment: str  # as written, without a text directive


class Mark(NamedTuple):
    """A short name that the page asks for."""

    name: str
    fragment: str
    line: int


@dataclass(slots=True)
class Page:
    url: str = NOWHERE
    form: Form = Form.PAGE
    name: str = ""  # in its site: a path below the root, or a URL
    title: str = ""
    charset: str = "utf-8"
    base: str = ""  # of `<base href>`, as written
    links: list[Link] = field(default_factory=list)
    ids: frozenset[str] = frozenset()
    sections: list[Section] = field(default_factory=list)  # in order; the first is the page itself
    outside: list[OutsideLink] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    is_blank: bool = False
    is_flagged: bool | None = None  # for the protection of its outside links
    is_noindex: bool = False  # it asks to be left out of search engines, as drafts do
    redirect: str | None = None  # the URL that it leads to, if it is a redirect stub
    exported_by: str | None = None  # the infostructure, if `lrn export` wrote it

    def __getstate__(self) -> dict[str, Any]:
        """Pickles the links as plain tuples, which is several times quicker."""
        return {name: getattr(self, name) for name in self.__slots__} | {"links": [*map(tuple, self.links)]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)
        self.links = [*map(link_of_row, self.links)]

    @property
    def base_url(self) -> str:
        """What its links count from."""
        return without_fragment(join(self.url, self.base) or self.url) if self.base else self.url

    @property
    def folder_url(self) -> str:
        """The folder that its links count from. Pages of one folder can share their look-ups."""
        base = self.base_url
        return join(base, ".") or base

    def resolved_links(self, only: Iterable[Link] | None = None) -> Iterator[ResolvedLink]:
        """Yields where each of its links leads, or each of `only`."""
        base, folder = self.base_url, self.folder_url
        for link in self.links if only is None else only:
            address, mark, fragment = link.url.partition("#")
            if not address:
                if not mark or (link.use is Use.LOADED and link.tag != "use"):
                    continue  # in CSS, that is a part of whichever page is styled
                url: str | None = self.url if link.tag == "use" else base
            else:
                url = join(base if address.startswith("?") else folder, f"{address}#")
                url = url and url.removesuffix("#")  # which kept a space before it from being trimmed
            element_id, _, _ = fragment.partition(TEXT_DIRECTIVE)
            yield ResolvedLink(link, url, element_id)

    def headings(self) -> Iterator[Heading]:
        """Yields the headings of the content, each with its depth in the outline."""
        levels: list[int] = []
        for section in self.sections:
            level = 0 if section.parent is None else levels[section.parent]
            is_heading = section.role in (Role.PAGE, Role.HEADING)
            levels.append(level + 1 if is_heading else level)
            if is_heading and section.heading and not section.is_boilerplate:
                yield Heading(section.heading, section.fragment or section.title_id, level + 1)


def read_page(
    data: bytes,
    charset: str | None = None,
    detail: Detail = Detail.LINKS,
    url: str = NOWHERE,
    form: Form = Form.PAGE,
) -> Page:
    """Reads the file at `url`. `charset` is the one that its server declared, if any."""
    page = Page(url, form, is_blank=not data.strip())
    if form is Form.PAGE:
        _read_html(page, parse(data, charset), detail)
    elif form is Form.STYLE:
        page.links = read_style(data, charset)
    elif form is Form.DRAWING:
        from lrn_core.html.xml import read_drawing

        page.links, page.ids = read_drawing(data)
    return page


def _read_html(page: Page, document: Document, detail: Detail) -> None:
    page.links = read_links(document)
    document.remove("template")
    ids = ids_of(document)
    page.ids, page.marks = frozenset(ids), _marks(document, ids)
    page.title, page.base = title_of(document), base_href(document)
    page.charset = document.encoding or "utf-8"
    page.is_flagged, page.is_noindex = is_flagged(document), _is_noindex(document)
    if exported := document.select_one(f'meta[name="generator"][content^="{GENERATOR}"]'):
        page.exported_by = (exported.attr("content") or "").removeprefix(GENERATOR)
    if detail is Detail.TEXT:
        page.outside = outside_links(document)
        by_file = {
            (without_fragment(link.url), link.tag, link.use, link.logical): link for link in page.links
        }
        page.links = list(by_file.values())
    if detail is not Detail.LINKS:
        from lrn_core.html.outline import outline

        page.sections = outline(NAMING.visible(document), page.title, {mark.fragment for mark in page.marks})
        page.title = page.title or page.sections[0].heading
    if detail is Detail.OUTLINE:
        for section in page.sections:
            section.blocks, section.mentions = [], []
    if (written := redirect_of(document)) and (url := join(page.base_url, written)):
        # A page may reload itself to stay up to date, or to scroll.
        address, mark, _ = url.partition("#")
        page.redirect = None if address == page.url and (mark or not _is_instant(document)) else url


def has_fragment(ids: frozenset[str], fragment: str) -> bool:
    """Says whether a browser finds a fragment: as it is in the URL, then decoded, or as the top."""
    if not fragment or fragment in ids:
        return True
    if _PLAIN(fragment):
        return fragment.lower() == "top"
    _, _, encoded = (join("about:blank", f"#{fragment}") or "").partition("#")
    return encoded in ids or unquote(encoded) in ids or unquote(encoded).lower() == "top"


def is_script_route(fragment: str) -> bool:
    """Says whether a fragment is a single-page app's route, such as `#/about`."""
    return fragment.startswith(("/", "!"))


def title_of(document: Document) -> str:
    element = document.select_one("title:not(svg title)")
    return tidy(element.text) if element else ""


def base_href(document: Document) -> str:
    base = document.select_one("base[href]")
    return (base.attr("href") or "") if base else ""


def base_url(document: Document, url: str) -> str:
    """Returns what the links of the page at `url` count from."""
    return Page(url, base=base_href(document)).base_url


def ids_of(document: Document) -> list[str]:
    """Returns every id and anchor name that a fragment can reach."""
    ids = [element.attr("id") for element in document.select("[id]")]
    ids += [element.attr("name") for element in document.select("a[name]")]
    return [anchor for anchor in ids if anchor]


def _is_noindex(document: Document) -> bool:
    metas = document.select('meta[name="robots" i], meta[name="weblinker" i]')
    return any(_NOINDEX.search(meta.attr("content") or "") for meta in metas)


def _marks(document: Document, ids: list[str]) -> list[Mark]:
    metas = document.select('meta[name="WebLinkerPublic" i]')
    if not metas:
        return []
    spellings = {anchor.casefold(): anchor for anchor in reversed(ids)}
    exact = set(ids)
    return [
        Mark(name, name if name in exact else spellings.get(name.casefold(), ""), meta.source_line or 0)
        for meta in metas
        for written in (meta.attr("content") or meta.attr("contents") or "").split(",")
        if (name := written.strip().removeprefix("#"))
    ]


def redirect_of(document: Document) -> str | None:
    """Returns where a redirect stub leads, as written.

    A page that refreshes slowly, or only without scripts, is a stub if it has little else to say.
    """
    meta = document.select_one(_REFRESH)
    url = next((span.url for span in scanning.refresh(meta.attr("content") or "")), None) if meta else None
    if not url or _is_instant(document) or document.select_one("script[data-weblinker][data-to]"):
        return url
    return url if len(NAMING.visible(document).text.split()) < _STUB_WORDS else None


def _is_instant(document: Document) -> bool:
    meta = document.select_one(_REFRESH)
    return bool(meta and _STUB_DELAY.match(meta.attr("content") or "") and not meta.closest("noscript"))
