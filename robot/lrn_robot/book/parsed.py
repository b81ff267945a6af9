"""Parsing one page of a book: its links, which of them are navigation or list entries, and any damage."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum

import webencodings
from turbohtml import Document, Element, Node, Text

from lrn_core.addresses.paths import TEXT_DIRECTIVE, without_fragment
from lrn_core.html.content import PRINTING
from lrn_core.html.landmarks import BLOCKS
from lrn_core.html.links import is_logical
from lrn_core.html.outside import ORIGINAL
from lrn_core.html.page import ids_of, title_of
from lrn_core.html.parsing import new_element
from lrn_core.html.reading import as_read
from lrn_core.html.reading.editing import element_before
from lrn_core.html.scanning import SPACE
from lrn_robot.book.sources import Fetcher, Resource

_ATTRIBUTE = "data-flatten"

_LEFT_OUT = f':not(a)[{_ATTRIBUTE}="exclude" i]'
_UNCLOSED = {"eof-in-comment": "a comment", "eof-in-tag": "a tag"}
_RAW_TEXT = ("script", "style", "title", "textarea", "iframe", "noframes", "xmp")

#: Whether a link, by its address and its words, is to be passed over.
Ignores = Callable[[str, str], bool]

_LONGEST_NAV_LABEL = 200
_NAV_WORDS = re.compile(
    r"\W*(?:(?P<next>next)|(?P<prev>prev|previous)|(?P<up>up)"
    r"|(?:(?:back|go|jump|return|skip)(?: to)?(?: the)? )?(?:home|top|(?:main )?contents?|index|back))"
    r"(?: (?:page|chapter|section|topic))?\W*",
    re.IGNORECASE,
)

LISTS = "ul, ol, dl, menu, dir, table"
ITEMS = "li, dt, tr"
ANY_BLOCK = ", ".join(sorted(BLOCKS))
_NUMBERING = re.compile(r"[\W\d]*(?:(?:\w+\s+)?(?:\d+|[IVXLC]+|[A-Z])\b[\W\d]*)?")
_DESCRIPTION = re.compile(r"\s*[-–—:(]")
_SEE_ALSO = re.compile(r"\W*(?:see[ -]?also|related|further reading|references|next steps)\b", re.IGNORECASE)
_SHARE_OF_ITEMS = 2 / 3
_LONGEST_LABEL = 80


class Directive(StrEnum):
    """The values of `data-flatten`, by which an author says whether to follow a link."""

    INCLUDE = "include"
    SITE = "site"  # and all that it leads to, at or below it
    EXCLUDE = "exclude"


class Rel(StrEnum):
    """The ways that a navigation link may lead, as HTML's `rel` names them."""

    NEXT = "next"
    PREVIOUS = "prev"
    UP = "up"


_BY_REL = {"next": Rel.NEXT, "prev": Rel.PREVIOUS, "previous": Rel.PREVIOUS, "up": Rel.UP}
_BY_KEY = {"n": Rel.NEXT, "p": Rel.PREVIOUS, "u": Rel.UP}


@dataclass(eq=False, slots=True)
class Anchor:
    """A link in a page's markup. One with no `url` is a label that groups entries."""

    element: Element
    url: str
    fragment: str = ""
    written: str = ""  # in full, as the page spells it
    directive: Directive | None = None
    rel: Rel | None = None
    is_nav_link: bool = False  # such as "Next" or "Home"
    item: Element | None = None  # the list item or line that it leads, if it is an entry of some list
    above: "Anchor | None" = None  # the entry that it is nested in
    is_content: bool = True

    @property
    def label(self) -> str:
        return _label_of(self.element)


@dataclass(eq=False)
class ParsedPage:
    """A page's markup. It takes many times the room of its file, so `BookPage` keeps few of these."""

    url: str = ""
    title: str = ""
    body: Element = field(default_factory=lambda: new_element("div"))
    heading: Element | None = None  # that is its title
    base: str = ""
    language: str = ""
    direction: str = ""
    ids: frozenset[str] = frozenset()
    links: list[Anchor] = field(default_factory=list)
    rels: dict[Rel, str] = field(default_factory=dict)
    damage: list[tuple[int | None, str]] = field(default_factory=list)


def _label_of(element: Element) -> str:
    """Returns the words of a link, which may be an image's."""
    text = " ".join(element.text.split())
    if not text and (image := element.select_one("img[alt]")):
        return (image.attr("alt") or "").strip()
    return text


has_letters = re.compile(r"[^\W\d_]").search


def parse_page(
    resource: Resource, document: Document, fetcher: Fetcher, drop: str, ignores: Ignores
) -> ParsedPage:
    """Reads a page's visible body and its links. `drop` selects elements to remove."""
    root, base = document.select_one("html"), document.select_one("base[href]")
    assert root
    page = ParsedPage(resource.url, title_of(document), ids=frozenset(ids_of(document)))
    page.base = (fetcher.resolve(resource.url, base.attr("href") or "") if base else None) or resource.url
    page.damage += [*_unclosed(document, resource.data), *_undecodable(document, resource.data)]
    page.body = document.select_one("body") or _in_place_of_frames(root)
    page.language = root.attr("lang") or root.attr("xml:lang") or ""
    page.direction = page.body.attr("dir") or root.attr("dir") or ""
    PRINTING.visible(as_read(page.body.remove(f"{_LEFT_OUT}, {drop}" if drop else _LEFT_OUT)))

    for element in root.select("link[rel][href], a[href], area[href]"):
        link = _read_link(element, page, fetcher)
        if link is None:
            continue
        if ignores(link.url, element.text):
            link.directive = Directive.EXCLUDE
        link.rel, link.is_nav_link = _rel_of(element)
        rel = link.rel
        if rel and link.url != page.url and (rel is not Rel.NEXT or link.directive is not Directive.EXCLUDE):
            page.rels.setdefault(rel, link.url)
        if element.tag != "link":
            page.links.append(link)
    page.links = _mark_entries(page.body, page.links)
    return page


def _read_link(element: Element, page: ParsedPage, fetcher: Fetcher) -> Anchor | None:
    written = (element.attr("href") or "").strip(SPACE)
    if written.startswith("/") and element.attr(ORIGINAL):  # a link name that has no host here
        written = element.attr(ORIGINAL) or ""
    address, mark, fragment = written.partition("#")
    url = None if is_logical(written) else fetcher.resolve(page.base, address) if address else page.base
    if url is None:
        del element.attrs["href"]
        return None
    directive = (element.attr(_ATTRIBUTE) or "").strip().lower()
    if directive and directive not in list(Directive):
        page.damage.append(
            (element.source_line, f'{_ATTRIBUTE}="{directive}" is none of {", ".join(Directive)}')
        )
    url, known = without_fragment(url), Directive(directive) if directive in list(Directive) else None
    element_id, _, _ = fragment.partition(TEXT_DIRECTIVE)
    return Anchor(element, fetcher.canonical(url), element_id, url + mark + fragment, known)


def _in_place_of_frames(root: Element) -> Element:
    """Replaces a frameset with a body that lists the frames, so that they become parts."""
    sources = [frame.attr("src") or "" for frame in root.select("frame[src]")]
    items = [new_element("li", new_element("a", source, href=source)) for source in sources]
    body = new_element("body", new_element("ul", *items))
    root.remove("frameset").append(body)
    return body


def _unclosed(document: Document, data: bytes) -> Iterator[tuple[int | None, str]]:
    """Yields the faults that swallow the rest of a page. The parser mends all others as a browser does."""
    for error in document.errors:
        if error.code in _UNCLOSED:
            yield error.line, f"the page ends within {_UNCLOSED[error.code]}, so some text may be missing"
    last: Element | None = document.select_one("body:has(*)") or document.select_one("head")
    while last and (children := [child for child in last.children if isinstance(child, Element)]):
        last = children[-1]
    is_raw = last and last.tag in _RAW_TEXT
    if last and is_raw and not re.search(f"</{last.tag}".encode(), data.replace(b"\0", b""), re.I):
        yield last.source_line, f"<{last.tag}> is never closed, so some text may be missing"


def _undecodable(document: Document, data: bytes) -> Iterator[tuple[int | None, str]]:
    if "\ufffd" not in document.text:
        return
    try:
        webencodings.decode(data, document.encoding or "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        yield line, f"some bytes are not {document.encoding}, as the page claims, and show as \ufffd"


def _rel_of(link: Element) -> tuple[Rel | None, bool]:
    """Returns a link's `rel`, and whether it is a navigation link, such as "Next" or "Home"."""
    # In other languages than English, only `rel`, an access key or repetition tells.
    for word in (link.attr("rel") or "").lower().split():
        if word in _BY_REL:
            return _BY_REL[word], True
    if link.tag == "link":
        return None, False
    if (key := link.attr("accesskey")) and key.lower() in _BY_KEY:
        return _BY_KEY[key.lower()], True
    if link.closest("code, pre, tt") or link.select_one("code, tt"):  # a function called `next`
        return None, False
    label = _label_of(link)
    prefix, _, _ = label.partition(":")
    match = _NAV_WORDS.fullmatch(prefix) if len(label) < _LONGEST_NAV_LABEL else None
    if match is None and (before := _words_before(link)).endswith(":"):
        match = _NAV_WORDS.fullmatch(before)
    if match is None or _is_in_a_sentence(link):
        return None, False
    return Rel(match.lastgroup) if match.lastgroup else None, True


def is_nav_word(text: str) -> bool:
    return _NAV_WORDS.fullmatch(text) is not None


def _words_before(link: Element) -> str:
    node = link.previous_sibling
    if isinstance(node, Text) and node.data.isspace():
        node = node.previous_sibling
    return node.text.strip() if isinstance(node, Text | Element) else ""


def _is_in_a_sentence(link: Element) -> bool:
    beside = [node.data for node in (link.previous_sibling, link.next_sibling) if isinstance(node, Text)]
    return any(re.search(r"\w+ \w+|^ [a-z]|[a-z] $", text) and not is_nav_word(text) for text in beside)


def _mark_entries(body: Element, links: list[Anchor]) -> list[Anchor]:
    """Marks the links that are entries of a list, and returns all in order, with their groups' labels."""
    _unmark_nav_links(links)
    by_element = {link.element: link for link in links if not link.is_nav_link}
    leads: dict[Element, Anchor] = {}
    for listing in body.select(LISTS):
        if listing.select_one("a[href]") and not _is_see_also(listing):
            leads.update(_leads_of(listing, by_element))
    for item, link in leads.items():
        link.item, link.above = item, _above(item, leads)
    loose = (link.element.closest(ANY_BLOCK) for link in by_element.values() if link.item is None)
    for block in dict.fromkeys(loose):
        if block and block.tag != "pre" and not block.closest("li, dt, dd"):
            alone = [by_element[element] for element in _alone_on_a_line(block) if element in by_element]
            for link in alone if alone and not _is_see_also(block) else ():
                link.item = block
    return list(dict.fromkeys(one for link in links for one in _with_labels(link)))


def is_numbering(text: str) -> bool:
    """Says whether a text is only such as `2.1`, `Chapter 3:` or a bullet."""
    return len(text) < _LONGEST_LABEL and _NUMBERING.fullmatch(text) is not None


def _unmark_nav_links(links: list[Anchor]) -> None:
    """Takes back the mark of a navigation link in a list of chapters, where "Index" is one more."""
    lists = defaultdict(list)
    for link in links:
        lists[link.element.closest("ul, ol, dl")].append(link)
    for listing, members in lists.items():
        nav_links = [member for member in members if member.is_nav_link]
        is_minority = listing and 2 * len(nav_links) <= len(members)
        if is_minority and not any(member.rel and is_nav_word(member.label) for member in members):
            for member in nav_links:
                member.is_nav_link = False


def _with_labels(link: Anchor) -> list[Anchor]:
    line = [link]
    while (above := line[0].above) and not above.url:
        line.insert(0, above)
    return line


def _leads_of(listing: Element, links: dict[Element, Anchor]) -> dict[Element, Anchor]:
    """Returns each item's opening link, or nothing unless most items begin with one."""
    leads, others = {}, 0
    for item in _items_of(listing):
        link = item.select_one("a[href]")
        text = item.text
        before = text[: text.find(link.text)].strip() if link else text
        if link is None:
            if item.select_one("th") is None and text.strip():
                others += 1
        elif link.closest(ITEMS) != item:
            label = next(item.stripped_strings, "")
            if item.tag == "li" and has_letters(before) and len(label) < _LONGEST_LABEL:
                leads[item] = Anchor(Element("span", {}, [Text(label)]), "")
        elif link in links and is_numbering(" ".join(before.split())) and _fills_its_cell(link):
            leads[item] = links[link]
        elif link in links:
            others += 1
    return leads if len(leads) >= _SHARE_OF_ITEMS * (len(leads) + others) else {}


def _items_of(listing: Element) -> Iterator[Element]:
    for child in listing.children:
        if isinstance(child, Element) and child.tag in ("li", "dt", "tr"):
            yield child
        elif isinstance(child, Element) and child.tag in ("div", "tbody"):
            yield from _items_of(child)


def _fills_its_cell(link: Element) -> bool:
    cell = link.closest("td, th, li, dt")
    return cell is None or cell.tag in ("li", "dt") or not has_letters(cell.text.replace(link.text, "", 1))


def _above(item: Element, leads: dict[Element, Anchor]) -> Anchor | None:
    for ancestor in item.ancestors:
        if not isinstance(ancestor, Element):
            break
        if ancestor in leads:
            return leads[ancestor]
        is_beside = ancestor.matches(":is(ul, ol) > :is(ul, ol)")
        if (ancestor.tag == "dd" or is_beside) and (before := element_before(ancestor)) in leads:
            return leads[before]
    return None


def _alone_on_a_line(block: Element) -> Iterator[Element]:
    """Yields links with nothing else on their line but other links, or a description after a dash."""
    for line in _lines(block):
        links = [piece for piece in line if isinstance(piece, Element)]
        first, *between = "".join("\0" if isinstance(piece, Element) else piece for piece in line).split("\0")
        if links and is_numbering(" ".join(first.split())):
            if not any(map(has_letters, between)):
                yield from links
            elif _DESCRIPTION.match(between[0]):
                yield links[0]


def _lines(block: Element) -> list[list[Element | str]]:
    lines: list[list[Element | str]] = [[]]
    waiting: list[Node] = [*reversed(block.children)]
    while waiting:
        node = waiting.pop()
        if isinstance(node, Text):
            lines[-1].append(node.data)
        elif not isinstance(node, Element):
            continue
        elif node.tag == "a" and node.attr("href") is not None:
            lines[-1].append(node)
        elif node.tag == "br" or node.tag in BLOCKS:
            lines.append([])
        else:
            waiting += reversed(node.children)
    return lines


def _is_see_also(block: Element) -> bool:
    """Says whether a block stands under "See also"."""
    if block.closest('[class*="seealso" i], [class*="see-also" i]'):
        return True
    before = element_before(block)
    return before is not None and before.tag not in ("ul", "ol") and _SEE_ALSO.match(before.text) is not None
