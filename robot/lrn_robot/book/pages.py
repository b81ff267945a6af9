"""What a book's plan knows of each page. That is little, so that a book can have thousands of pages."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from sys import intern

import zstandard
from turbohtml import Document, Element

from lrn_core import limits
from lrn_core.html.content import BOILERPLATE
from lrn_core.html.labels import label
from lrn_core.html.parsing import parse
from lrn_robot.book.boilerplate import keep_landmarked_content, strip_boilerplate, titles_of
from lrn_robot.book.parsed import LISTS, Anchor, Directive, Ignores, ParsedPage, Rel, parse_page
from lrn_robot.book.sources import Fetcher, Resource

_SHORTEST_PHRASE = 20
_LENGTH_BITS = 24
# What a parsed page takes, as measured: the parser caches selectors for each tree.
_BYTES_FOR_A_TREE, _BYTES_FOR_A_BYTE = 170_000, 15


@dataclass(eq=False, slots=True)
class Item:
    """The list item or line that a link leads."""

    length: int  # of its text
    listing: int  # the same for the items of one list


@dataclass(eq=False, slots=True)
class Link:
    """A link on a page, less its markup: see `Anchor`."""

    url: str
    label: str
    line: int | None
    position: int  # among the page's links
    directive: Directive | None
    item: Item | None
    above: "Link | None"
    is_content: bool

    @property
    def ancestors(self) -> Iterator["Link"]:
        entry = self
        while entry.above:
            yield (entry := entry.above)


@dataclass(eq=False)
class BookPage:
    """A page that may go into a book, or a record of why it cannot."""

    url: str
    name: str
    title: str = ""
    heading: str | None = None  # the text of the one that is its title
    language: str = ""
    direction: str = ""
    ids: frozenset[str] = frozenset()
    links: list[Link] = field(default_factory=list)
    rels: dict[Rel, str] = field(default_factory=dict)
    phrases: Sequence[int] = ()  # of its whole body; see `phrase_length`
    titles: set[str] = field(default_factory=set)
    length: int = 0  # of its content's text, once that is known
    why_missing: str = ""
    why_omitted: str = ""
    is_page: bool = True
    is_read: bool = False
    source: "Source | None" = None

    def strip(self, common: set[str], titles: set[str]) -> ParsedPage:
        """Takes away its boilerplate, and returns what is left."""
        assert self.source
        parsed = self.source.edited(lambda page: strip_boilerplate(page, common, titles))
        self.heading = label(parsed.heading) if parsed.heading else None
        self.links, self.length = _links_of(parsed), len(parsed.body.text)
        return parsed

    def take_parsed(self) -> ParsedPage:
        """Hands over its markup, which can be done once."""
        source, self.source = self.source, None
        return source.parsed() if source else ParsedPage()


class Source:
    """A page's markup with the edits made to it."""

    def __init__(self, page: ParsedPage | Callable[[], ParsedPage]) -> None:
        """Takes a page to keep, or else a way to parse it again, after which the edits are repeated."""
        self._page = page
        self._edits: list[Callable[[ParsedPage], None]] = []

    def parsed(self) -> ParsedPage:
        if isinstance(self._page, ParsedPage):
            return self._page
        page = self._page()
        for edit in self._edits:
            edit(page)
        return page

    def edited(self, edit: Callable[[ParsedPage], None]) -> ParsedPage:
        edit(page := self.parsed())
        self._edits.append(edit)
        return page


class PageReader:
    """Reads the pages of one book. `drop` selects elements to remove."""

    def __init__(self, fetcher: Fetcher, drop: str, ignores: Ignores) -> None:
        self._fetcher, self._drop, self._ignores = fetcher, drop, ignores
        self._room = limits.BOOK_PARSED_BYTES

    def read(self, resource: Resource, document: Document, name: str) -> BookPage:
        parsed = parse_page(resource, document, self._fetcher, self._drop, self._ignores)
        page = BookPage(resource.url, name, parsed.title, is_read=True)
        page.language, page.direction, page.ids = parsed.language, parsed.direction, parsed.ids
        page.links, page.rels, page.phrases = _links_of(parsed), parsed.rels, _phrases(parsed.body)
        keep_landmarked_content(parsed)
        page.titles = titles_of(parsed)
        self._room -= _BYTES_FOR_A_TREE + _BYTES_FOR_A_BYTE * len(resource.data)
        if self._room >= 0:
            page.source = Source(parsed)
        else:
            packed = resource._replace(data=zstandard.compress(resource.data, 1))
            page.source = Source(partial(self._parse_again, packed))
        return page

    def _parse_again(self, packed: Resource) -> ParsedPage:
        resource = packed._replace(data=zstandard.decompress(packed.data))
        document = parse(resource.data, resource.charset)
        parsed = parse_page(resource, document, self._fetcher, self._drop, self._ignores)
        keep_landmarked_content(parsed)
        return parsed


def _links_of(page: ParsedPage) -> list[Link]:
    lists: dict[Element | None, int] = {None: 0}
    items = {
        element: Item(len(element.text), lists.setdefault(element.closest(LISTS), len(lists)))
        for element in dict.fromkeys(anchor.item for anchor in page.links if anchor.item)
    }
    links: dict[Anchor, Link] = {}
    for position, anchor in enumerate(page.links):
        item, line = items[anchor.item] if anchor.item else None, anchor.element.source_line
        links[anchor] = Link(
            anchor.url, intern(anchor.label), line, position, anchor.directive, item, None, anchor.is_content
        )
    for anchor, link in links.items():
        link.above = links[anchor.above] if anchor.above else None
    return list(links.values())


def _phrases(body: Element) -> Sequence[int]:
    """Returns the longer texts in a body, each in 8 bytes: a hash, whose last bits give way to its length."""
    around = {text for part in body.select(f"a[href], {BOILERPLATE}") for text in part.stripped_strings}
    texts = (text for text in set(body.stripped_strings) - around if len(text) >= _SHORTEST_PHRASE)
    phrases = {" ".join(text.split()) for text in texts}
    return array("q", (hash(phrase) >> _LENGTH_BITS << _LENGTH_BITS | len(phrase) for phrase in phrases))


def phrase_length(phrase: int) -> int:
    return phrase & (1 << _LENGTH_BITS) - 1
