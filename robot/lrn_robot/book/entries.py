"""Telling the entries of a list of links from the links that a sentence makes in passing."""

import re
from collections import defaultdict
from collections.abc import Iterator

from turbohtml import Element, Node, Text

from lrn_core.html.landmarks import BLOCKS
from lrn_robot.book.nav_links import is_nav_word
from lrn_robot.book.pages import Pointer, has_letters

LISTS = "ul, ol, dl, menu, dir, table"
ITEMS = "li, dt, tr"
ANY_BLOCK = ", ".join(sorted(BLOCKS))
_NUMBERING = re.compile(r"[\W\d]*(?:(?:\w+\s+)?(?:\d+|[IVXLC]+|[A-Z])\b[\W\d]*)?")
_DESCRIPTION = re.compile(r"\s*[-–—:(]")
_ASIDE = re.compile(r"\W*(?:see[ -]?also|related|further reading|references|next steps)\b", re.IGNORECASE)
_SHARE_OF_ITEMS = 2 / 3
_LONGEST_LABEL = 80


def mark_entries(body: Element, pointers: list[Pointer]) -> list[Pointer]:
    """Gives them back in order, with the labels that group entries."""
    _unmask_entries(pointers)
    links = {pointer.element: pointer for pointer in pointers if not pointer.is_nav_link}
    leads: dict[Element, Pointer] = {}
    for listing in body.select(LISTS):
        if listing.select_one("a[href]") and not _is_aside(listing):
            leads.update(_leads_of(listing, links))
    for item, pointer in leads.items():
        pointer.item, pointer.above = item, _above(item, leads)
    loose = (link.closest(ANY_BLOCK) for link, pointer in links.items() if pointer.item is None)
    for block in dict.fromkeys(loose):
        if block and block.tag != "pre" and not block.closest("li, dt, dd"):
            alone = [links[link] for link in _alone_on_a_line(block) if link in links]
            for pointer in alone if alone and not _is_aside(block) else ():
                pointer.item = block
    return list(dict.fromkeys(one for pointer in pointers for one in _with_labels(pointer)))


def is_numbering(text: str) -> bool:
    """Such as `2.1`, `Chapter 3:` or a bullet."""
    return len(text) < _LONGEST_LABEL and _NUMBERING.fullmatch(text) is not None


def _unmask_entries(pointers: list[Pointer]) -> None:
    """In a list of chapters, "Index" is one more."""
    lists = defaultdict(list)
    for pointer in pointers if any(pointer.is_nav_link for pointer in pointers) else ():
        lists[pointer.element.closest("ul, ol, dl")].append(pointer)
    for listing, members in lists.items():
        if listing and 2 * sum(member.is_nav_link for member in members) <= len(members):
            is_bar = any(member.turn and is_nav_word(member.label) for member in members)
            for member in members:
                member.is_nav_link &= is_bar


def _with_labels(pointer: Pointer) -> list[Pointer]:
    line = [pointer]
    while (above := line[0].above) and not above.url:
        line.insert(0, above)
    return line


def _leads_of(listing: Element, links: dict[Element, Pointer]) -> dict[Element, Pointer]:
    """A list counts if most of its items begin with a link."""
    leads, others = {}, 0
    for item in _items_of(listing):
        link = item.select_one("a[href]")
        text = item.text
        before = text[: text.find(link.text)].strip() if link else text
        if link is None:
            others += item.select_one("th") is None and bool(text.strip())
        elif link.closest(ITEMS) != item:
            label = next(item.stripped_strings, "")
            if item.tag == "li" and has_letters(before) and len(label) < _LONGEST_LABEL:
                leads[item] = Pointer(Element("span", {}, [Text(label)]), "")
        elif link in links and is_numbering(" ".join(before.split())) and _fills_its_cell(link):
            leads[item] = links[link]
        else:
            others += link in links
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


def _above(item: Element, leads: dict[Element, Pointer]) -> Pointer | None:
    for ancestor in item.ancestors:
        if not isinstance(ancestor, Element):
            break
        if ancestor in leads:
            return leads[ancestor]
        parent = ancestor.parent
        is_beside = (
            ancestor.tag in ("ul", "ol") and isinstance(parent, Element) and parent.tag in ("ul", "ol")
        )
        if (ancestor.tag == "dd" or is_beside) and (before := element_before(ancestor)) in leads:
            return leads[before]
    return None


def _alone_on_a_line(block: Element) -> Iterator[Element]:
    """Links with nothing else on their line but other links, or a description after a dash."""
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


def _is_aside(block: Element) -> bool:
    """Whether it stands under "See also"."""
    if block.closest('[class*="seealso" i], [class*="see-also" i]'):
        return True
    before = element_before(block)
    return before is not None and before.tag not in ("ul", "ol") and _ASIDE.match(before.text) is not None


def element_before(node: Element) -> Element | None:
    return next((other for other in node.previous_siblings if isinstance(other, Element)), None)
