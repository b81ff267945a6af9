"""Where a page's parts go within it: at the links to them, whose bare lists they replace."""

import re
from itertools import groupby
from typing import NamedTuple

from turbohtml import Element

from lrn_core.html.content import ANY_HEADING, HEADINGS
from lrn_core.html.landmarks import BLOCKS
from lrn_core.html.parsing import new_element
from lrn_core.html.reading.editing import element_before
from lrn_robot.book import tidying
from lrn_robot.book.ordering import Evidence, PageAt, Part
from lrn_robot.book.parsed import LISTS, Anchor, ParsedPage, has_letters, is_numbering

SLOT = "lrn-slot"

_OPEN_TO_PARTS = ("div", "section", "article", "main", "center", "form", "body")
_CONTENTS = re.compile(r"\W*(?:table of )?contents\W*", re.IGNORECASE)
_MARKED_AS_CONTENTS = '.toc, #toc, .contents, [role~="doc-toc"]'
_CARD_TITLE = f"a :is({ANY_HEADING}):has(+ p)"  # in a link that also holds a description
_END_OF_PAGE = (1 << 62, 0)  # as a line and a column
_INTRODUCTION = 300  # characters between a heading and the list that it heads


class Slot(NamedTuple):
    """A place in a page where some of its parts go: where it links to them."""

    marker: Element | None  # None for the end of the page
    parts: list[Part]
    heading: Element | None = None  # that they are under, if not the page's own


def open_slots(part: Part, page: ParsedPage, page_at: PageAt) -> list[Slot]:
    """Marks the places in the page, and takes out the entries that the parts replace."""
    if not part.children:
        return []
    entries = [link for link in page.links if link.item and link.is_content and link.url]
    # A block that was for the screen only has gone from the page.
    blocks = {
        child: block if block and page.body in block.ancestors else None
        for child, block in _blocks_of(part, page, entries, page_at).items()
    }
    order = {child: block.position or (0, 0) for child, block in blocks.items() if block}
    children = sorted(part.children, key=lambda child: order.get(child, _END_OF_PAGE))
    slots = []
    for block, group in groupby(children, blocks.__getitem__):
        parts = list(group)
        marker = new_element("div", class_=SLOT) if block else None
        if block and marker:
            _end_of(block).insert_after(marker)
        slots.append(Slot(marker, parts, _heading_over(block, page, parts[0]) if block else None))
    part.children = children
    listed = [slot for slot in slots if slot.parts[0].evidence is not Evidence.MENTION]
    if len({slot.heading for slot in listed}) < 2:  # one heading over all of them groups nothing
        slots = [slot._replace(heading=None) if slot in listed else slot for slot in slots]
    within = {descendant.leaf for descendant in part.walk()}
    replaced = [entry for entry in entries if page_at(entry.url) in within]
    _remove_entries(page, replaced, {entry for entry in replaced if page_at(entry.url) is part.leaf})
    return slots


def _blocks_of(
    part: Part, page: ParsedPage, entries: list[Anchor], page_at: PageAt
) -> dict[Part, Element | None]:
    """Returns the block that each of a page's parts goes after, or None for the page's end."""
    first = {page_at(entry.url): entry for entry in reversed(entries)}
    mentioned = [child for child in part.children if child.evidence is Evidence.MENTION]
    ordered = [child for child in part.children if child.evidence is not Evidence.MENTION]
    listed = [child for child in ordered if child.link and child.link.is_content]
    links = [first.get(next(one for one in child.walk() if one.leaf.url).leaf) for child in listed]
    places = [link.element.position or (0, 0) for link in links if link]
    blocks: dict[Part, Element | None] = dict.fromkeys(ordered)
    has_own_sections = any(page_at(entry.url) is part.leaf for entry in entries)
    # The page's lists count only if they have all the parts that some list placed, and in that order.
    if listed and all(links) and places == sorted(places) and not has_own_sections:
        pairs = zip(listed, links, strict=True)
        own = {child: _outermost(link.element, page) for child, link in pairs if link}
        block = own[listed[0]]
        if not _is_overview(block, page):
            for child in ordered:
                block = own.get(child, block)
                blocks[child] = block if child.evidence is not Evidence.LAST_RESORT else None
    mentions = {child: page.links[child.link.position] for child in mentioned if child.link}
    return blocks | {child: _outermost(link.element, page) for child, link in mentions.items()}


def _outermost(link: Element, page: ParsedPage) -> Element:
    """Returns the block around a link, since a part cannot stand within a sentence, a list or a table."""
    line = [link]
    while isinstance(parent := line[-1].parent, Element) and parent != page.body:
        line.append(parent)
    is_card = link.select_one(_CARD_TITLE) is not None
    return next(
        one
        for one in reversed(line)
        if one.tag not in _OPEN_TO_PARTS or one.has_class(tidying.BOX) or (is_card and _is_all_links(one))
    )


def _is_all_links(block: Element) -> bool:
    return "".join(block.text.split()) == "".join("".join(link.text.split()) for link in block.select("a"))


def _end_of(block: Element) -> Element:
    """Returns the last node of a loose link's line, or of what a heading introduces; else the block."""
    if block.tag in BLOCKS and block.tag not in HEADINGS:
        return block
    last: Element = block
    ends = HEADINGS if block.tag in HEADINGS else {*BLOCKS, "br"}
    for node in block.next_siblings:
        if isinstance(node, Element) and node.tag in ends:
            break
        last = node  # type: ignore[assignment]
    return last


def _is_overview(block: Element, page: ParsedPage) -> bool:
    """Says whether a block is contents that stand between a chapter's title and its opening words."""
    around = (one for one in [block, *block.ancestors][::-1] if isinstance(one, Element))
    marked = next((one for one in around if one.matches(_MARKED_AS_CONTENTS)), None)
    if marked is None:
        return False
    before, _, _ = page.body.text.partition(marked.text)
    before = before.replace(page.heading.text, "", 1) if page.heading else before
    return not has_letters(before) or bool(_CONTENTS.fullmatch(before))


def _heading_over(block: Element, page: ParsedPage, part: Part) -> Element | None:
    place = block.position or (0, 0)
    earlier = [one for one in page.body.select(ANY_HEADING) if (one.position or place) < place]
    if not earlier or earlier[-1] == page.heading or block.tag in HEADINGS:
        return None
    heading = earlier[-1]
    if part.evidence is Evidence.MENTION:
        return heading
    before, _, _ = page.body.text.partition(block.text)
    _, _, between = before.rpartition(heading.text)
    return heading if len(between.strip()) < _INTRODUCTION and not _CONTENTS.fullmatch(heading.text) else None


def _remove_entries(page: ParsedPage, entries: list[Anchor], to_itself: set[Anchor]) -> None:
    """Removes the entries that parts replace. A list that also describes its entries is text, and stays."""
    holders: dict[Element, list[Anchor]] = {}
    for entry in entries:
        holders.setdefault(_outermost(entry.element, page), []).append(entry)
    labels = {link.item: link.label for link in page.links if not link.url}
    for holder, links in holders.items():
        holds_title = page.heading is not None and holder in (page.heading, *page.heading.ancestors)
        if holds_title or to_itself.issuperset(links):
            continue
        if holder.tag in HEADINGS:
            holder.tag = "p"  # the part brings its own
        cards = holder.select(_CARD_TITLE)
        for title in cards:
            title.tag = "p"
        if cards or not _is_bare(holder, set(labels.values())):
            continue
        replaced = {link.element for link in links}
        caption = element_before(holder)
        for item in [holder, *holder.select(f"li, dt, dd, tr, {LISTS}")]:
            if replaced.issuperset(item.select("a[href]") or ([item] if item.tag == "a" else [])):
                item.extract()
        is_removed = holder.parent is None
        if is_removed and caption and caption != page.heading and _CONTENTS.fullmatch(caption.text):
            caption.extract()


def _is_bare(holder: Element, labels: set[str]) -> bool:
    linked = {text for link in holder.select("a[href]") or [holder] for text in link.stripped_strings}
    rest = set(holder.stripped_strings) - linked - labels
    return all(map(is_numbering, rest)) and not holder.select_one("img:not(a *)")
