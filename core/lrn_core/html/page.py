"""The one reading of a page: its title, sections, anchors and links."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from turbohtml import Document

from lrn_core.addresses.urls import join
from lrn_core.html import scanning
from lrn_core.html.labels import tidy
from lrn_core.html.links import Link, read_links
from lrn_core.html.outline import outline
from lrn_core.html.outside import OutsideLink, is_flagged, outside_links
from lrn_core.html.parsing import parse
from lrn_core.html.section import Section

GENERATOR = "WebLinker export of "

_UNREAD = "script, style, svg, select, textarea, iframe, noembed, noframes"
_NOINDEX = re.compile(r"(?:^|[\s,;])noindex\b|(?:^|,)\s*none\b", re.IGNORECASE)
_STUB_WORDS = 100
_STUB_DELAY = re.compile(r"\s*[01](?!\d)")


class Mark(NamedTuple):
    """A short name that the page asks for."""

    name: str
    fragment: str
    line: int


@dataclass(slots=True)
class Page:
    title: str
    charset: str
    base: str  # of `<base href>`
    sections: list[Section]  # in order; the first is the page itself
    ids: frozenset[str]
    links: list[Link]
    outside: list[OutsideLink]
    is_flagged: bool | None  # for the protection of its outside links
    is_noindex: bool  # it asks to be left out of search engines, as drafts do
    marks: list[Mark]
    redirect: str | None  # where it leads, if it is a redirect stub
    exported_by: str | None  # the infostructure, if `lrn export` wrote it


def read_page(data: bytes, charset: str | None = None, in_full: bool = True) -> Page:
    """Only a build needs it `in_full`, with sections and outside links, which take most of the time."""
    document = parse(data, charset)
    links = read_links(document)
    document.remove("template")
    ids = ids_of(document)
    outside = outside_links(document) if in_full else []
    marks = _marks(document, ids)
    title = title_of(document)
    base = document.select_one("base[href]")
    exported = document.select_one(f'meta[name="generator"][content^="{GENERATOR}"]')
    fragments = {mark.fragment for mark in marks}
    sections = outline(document.remove(_UNREAD), title, fragments) if in_full else []
    return Page(
        title=title or (sections[0].heading if sections else ""),
        charset=document.encoding or "utf-8",
        base=(base.attr("href") or "") if base else "",
        sections=sections,
        ids=frozenset(ids),
        links=links,
        outside=outside,
        is_flagged=is_flagged(document),
        is_noindex=_is_noindex(document),
        marks=marks,
        redirect=redirect_of(document),
        exported_by=(exported.attr("content") or "").removeprefix(GENERATOR) if exported else None,
    )


def title_of(document: Document) -> str:
    element = document.select_one("title:not(svg title)")
    return tidy(element.text) if element else ""


def base_url(document: Document, url: str) -> str:
    """What the links of the page at `url` count from."""
    base = document.select_one("base[href]")
    return url if base is None else join(url, base.attr("href") or "") or url


def ids_of(document: Document) -> list[str]:
    """All that a fragment can reach."""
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
    """A page that refreshes slowly, or only without scripts, is a stub if it has little else to say."""
    meta = document.select_one('meta[http-equiv="refresh" i]')
    content = (meta.attr("content") or "") if meta else ""
    url = next((span.url for span in scanning.refresh(content)), None)
    if meta is None or not url:
        return None
    if _STUB_DELAY.match(content) and not meta.closest("noscript"):
        return url
    return url if len(document.remove(_UNREAD).text.split()) < _STUB_WORDS else None
