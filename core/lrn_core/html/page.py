"""The one reading of a page: its title, sections, anchors and links."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from turbohtml import Document

from lrn_core.html.labels import tidy
from lrn_core.html.outline import outline
from lrn_core.html.parsing import parse
from lrn_core.html.section import Section

GENERATOR = "WebLinker export of "
LOGICAL_LINKS = "a[urn], a[data-urn], area[urn], area[data-urn]"

_UNREAD = "script, style, svg, select, textarea, iframe, noembed, noframes"
_STUB_WORDS = 100
_STUB_DELAY = re.compile(r"\s*[01](?!\d)")


class Link(NamedTuple):
    url: str  # as written
    tag: str
    line: int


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
    ids: frozenset[str]  # all that a fragment can reach
    links: list[Link]
    marks: list[Mark]
    has_logical_links: bool
    redirect: str | None  # where it leads, if it is a redirect stub
    exported_by: str | None  # the infostructure, if `lrn export` wrote it


def read_page(data: bytes, charset: str | None = None) -> Page:
    document = parse(data, charset).remove("template")
    links = [
        Link(link.url, link.element.tag, link.element.source_line or 0)
        for link in document.links()
        if link.element.tag != "base"
    ]
    ids = [element.attr("id") or "" for element in document.select("[id]")]
    ids += [element.attr("name") or "" for element in document.select("a[name]")]
    marks = _marks(document, ids)
    title_element = document.select_one("title:not(svg title)")
    title = tidy(title_element.text) if title_element else ""
    base = document.select_one("base[href]")
    exported = document.select_one(f'meta[name="generator"][content^="{GENERATOR}"]')
    has_logical_links = document.select_one(LOGICAL_LINKS) is not None
    sections = outline(document.remove(_UNREAD), title, {mark.fragment for mark in marks})
    return Page(
        title=title or sections[0].heading,
        charset=document.encoding or "utf-8",
        base=(base.attr("href") or "") if base else "",
        sections=sections,
        ids=frozenset(filter(None, ids)),
        links=links,
        marks=marks,
        has_logical_links=has_logical_links,
        redirect=_redirect(document, sections),
        exported_by=(exported.attr("content") or "").removeprefix(GENERATOR) if exported else None,
    )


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


def _redirect(document: Document, sections: list[Section]) -> str | None:
    """A page that refreshes slowly, or only without scripts, is a stub if it has little else to say."""
    meta = document.select_one('meta[http-equiv="refresh" i]')
    url = next((link.url for link in meta.links()), None) if meta else None
    if meta is None or not url:
        return None
    if _STUB_DELAY.match(meta.attr("content") or "") and not meta.closest("noscript"):
        return url
    words = sum(len(block.text.split()) for section in sections for block in section.blocks)
    return url if words < _STUB_WORDS else None
