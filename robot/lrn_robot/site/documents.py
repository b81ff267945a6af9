"""One file of a site, with its links resolved."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import unquote

from lrn_core.addresses.paths import TEXT_DIRECTIVE
from lrn_core.addresses.urls import join
from lrn_core.html.links import Link, Use, read_links, read_style
from lrn_core.html.page import ids_of, read_page
from lrn_core.html.parsing import parse
from lrn_core.html.section import Role, Section

XML_CHARSET = "utf-8"


class Form(StrEnum):
    PAGE = "page"
    STYLE = "style"
    DRAWING = "drawing"  # an SVG file, whose parts pages may use
    FILE = "file"


class Heading(NamedTuple):
    text: str
    fragment: str
    level: int  # 1 for the page's own


class Aim(NamedTuple):
    """Where a link points."""

    link: Link
    url: str | None  # without the fragment; None if it does not parse
    fragment: str  # as written, without a text directive


@dataclass(slots=True)
class Document:
    name: str  # its path below the root, or its URL
    url: str
    form: Form
    links: list[Link] = field(default_factory=list)
    ids: frozenset[str] = frozenset()
    title: str = ""
    base: str = ""  # of `<base href>`, as written
    redirect: str | None = None  # where it leads, if it is a redirect stub
    headings: list[Heading] = field(default_factory=list)
    is_exported: bool = False

    @property
    def base_url(self) -> str:
        return (join(self.url, self.base) or self.url).partition("#")[0] if self.base else self.url

    def aims(self, only: Iterable[Link] | None = None) -> Iterator[Aim]:
        base = self.base_url
        folder = join(base, ".") or base  # pages of one folder share their look-ups
        for link in self.links if only is None else only:
            address, mark, fragment = link.url.partition("#")
            if not address:
                if not mark or (link.use is Use.LOADED and link.tag != "use"):
                    continue  # in CSS, that is a part of whichever page is styled
                url: str | None = self.url if link.tag == "use" else base
            else:
                url = join(base if address[0] == "?" else folder, f"{address}#")
                url = url and url[:-1]  # the mark kept a space before it from being trimmed
            yield Aim(link, url, fragment.partition(TEXT_DIRECTIVE)[0])


def has_fragment(ids: frozenset[str], fragment: str) -> bool:
    """As HTML selects the indicated part: as it is in the URL, then decoded, then the top."""
    if not fragment or fragment in ids:
        return True
    encoded = (join("about:blank", f"#{fragment}") or "").partition("#")[2]
    return encoded in ids or unquote(encoded) in ids or unquote(encoded).lower() == "top"


def is_script_route(fragment: str) -> bool:
    return fragment.startswith(("/", "!"))


def read_document(
    name: str, url: str, form: Form, data: bytes, charset: str | None = None, with_headings: bool = False
) -> Document:
    if form is Form.STYLE:
        return Document(name, url, form, read_style(data, charset))
    if form is Form.DRAWING:
        drawing = parse(data, charset or XML_CHARSET)
        return Document(name, url, form, read_links(drawing), frozenset(ids_of(drawing)))
    if form is Form.FILE:
        return Document(name, url, form)
    page = read_page(data, charset, in_full=with_headings)
    document = Document(name, url, form, page.links, page.ids, page.title, page.base)
    document.redirect = join(document.base_url, page.redirect) if page.redirect else None
    document.headings = list(_headings(page.sections))
    document.is_exported = page.exported_by is not None
    return document


def _headings(sections: list[Section]) -> Iterator[Heading]:
    levels: list[int] = []
    for section in sections:
        is_heading = section.role in (Role.PAGE, Role.HEADING)
        levels.append((0 if section.parent is None else levels[section.parent]) + is_heading)
        if is_heading and section.heading and not section.is_furniture:
            yield Heading(section.heading, section.fragment or section.title_id, levels[-1])
