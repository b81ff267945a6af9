"""Where in a page its parts go: at the place where it links to them."""

import re
from itertools import groupby
from typing import NamedTuple

from turbohtml import Element

from lrn_core.html.content import ANY_HEADING, HEADINGS
from lrn_core.html.landmarks import BLOCKS
from lrn_core.html.parsing import new_element
from lrn_robot.book.entries import LISTS, element_before, is_numbering
from lrn_robot.book.listings import Evidence, LeafAt
from lrn_robot.book.ordering import Part
from lrn_robot.book.pages import Leaf, Pointer, has_letters

SLOT = "lrn-slot"

_OPEN_TO_PARTS = ("div", "section", "article", "main", "center", "form", "body")
_CONTENTS = re.compile(r"\W*(?:table of )?contents\W*", re.IGNORECASE)
_MARKED_AS_CONTENTS = '.toc, #toc, .contents, [role~="doc-toc"]'
_INTRODUCTION = 300  # characters between a heading and the list that it heads


class Slot(NamedTuple):
    marker: Element | None  # None for the end of the page
    parts: list[Part]
    heading: Element | None = None  # that they are under, if not the page's own


def open_slots(part: Part, leaf_at: LeafAt) -> list[Slot]:
    """Marks the places in the page, and takes out the entries that the parts replace."""
    if not part.children:
        return []
    leaf = part.leaf
    entries = [pointer for pointer in leaf.pointers if pointer.item and pointer.is_content and pointer.url]
    # A block that was for the screen only has gone from the page.
    blocks = {
        child: block if block and leaf.body in block.ancestors else None
        for child, block in _blocks_of(part, entries, leaf_at).items()
    }
    order = {block: (block.position or (0, 0)) for block in blocks.values() if block}
    children = sorted(part.children, key=lambda child: order.get(blocks[child], (1 << 62, 0)))  # type: ignore[arg-type]
    slots = []
    for block, group in groupby(children, blocks.__getitem__):
        parts = list(group)
        marker = new_element("div", class_=SLOT) if block else None
        if block and marker:
            _end_of(block).insert_after(marker)
        slots.append(Slot(marker, parts, _heading_over(block, leaf, parts[0]) if block else None))
    part.children = children
    listed = [slot for slot in slots if slot.parts[0].evidence is not Evidence.MENTION]
    if len({slot.heading for slot in listed}) < 2:  # one heading over all of them groups nothing
        slots = [slot._replace(heading=None) if slot in listed else slot for slot in slots]
    within = {descendant.leaf for descendant in part.walk()}
    _remove_entries(leaf, [entry for entry in entries if leaf_at(entry.url) in within], leaf_at)
    return slots


def _blocks_of(part: Part, entries: list[Pointer], leaf_at: LeafAt) -> dict[Part, Element | None]:
    """The page's lists count only if they have all the parts that some list placed, and in that order."""
    leaf = part.leaf
    first = {leaf_at(entry.url): entry for entry in reversed(entries)}
    mentioned = [child for child in part.children if child.evidence is Evidence.MENTION]
    ordered = [child for child in part.children if child.evidence is not Evidence.MENTION]
    listed = [child for child in ordered if child.link and child.link.is_content]
    links = [first.get(next(one for one in child.walk() if one.leaf.url).leaf) for child in listed]
    places = [link.element.position or (0, 0) for link in links if link]
    blocks: dict[Part, Element | None] = dict.fromkeys(ordered)
    has_own_sections = any(leaf_at(entry.url) is leaf for entry in entries)
    if listed and all(links) and places == sorted(places) and not has_own_sections:
        own = {
            child: _outermost(link.element, leaf) for child, link in zip(listed, links, strict=True) if link
        }
        block = own[listed[0]]
        if not _is_overview(block, leaf):
            for child in ordered:
                block = own.get(child, block)
                blocks[child] = block if child.evidence is not Evidence.LAST_RESORT else None
    return blocks | {child: _outermost(child.link.element, leaf) for child in mentioned if child.link}


def _outermost(link: Element, leaf: Leaf) -> Element:
    """A part cannot stand within a sentence, a list or a table."""
    line = [link]
    while isinstance(parent := line[-1].parent, Element) and parent != leaf.body:
        line.append(parent)
    return next(one for one in reversed(line) if one.tag not in _OPEN_TO_PARTS or one.has_class("lrn-box"))


def _end_of(block: Element) -> Element:
    """A loose link ends with its line, and one that is a heading with what that introduces."""
    if block.tag in BLOCKS and block.tag not in HEADINGS:
        return block
    last: Element = block
    for node in list(block.next_siblings):
        if isinstance(node, Element) and (
            node.tag in HEADINGS if block.tag in HEADINGS else node.tag in BLOCKS or node.tag == "br"
        ):
            break
        last = node  # type: ignore[assignment]
    return last


def _is_overview(block: Element, leaf: Leaf) -> bool:
    """Contents that stand between a chapter's title and its opening words."""
    line = [block, *block.ancestors]
    marked = next(
        (one for one in line[::-1] if isinstance(one, Element) and one.matches(_MARKED_AS_CONTENTS)), None
    )
    if marked is None:
        return False
    before = leaf.body.text.partition(marked.text)[0]
    before = before.replace(leaf.heading.text, "", 1) if leaf.heading else before
    return not has_letters(before) or bool(_CONTENTS.fullmatch(before))


def _heading_over(block: Element, leaf: Leaf, part: Part) -> Element | None:
    place = block.position or (0, 0)
    earlier = [one for one in leaf.body.select(ANY_HEADING) if (one.position or place) < place]
    if not earlier or earlier[-1] == leaf.heading or block.tag in HEADINGS:
        return None
    heading = earlier[-1]
    if part.evidence is Evidence.MENTION:
        return heading
    between = leaf.body.text.partition(block.text)[0].rpartition(heading.text)[2]
    return heading if len(between.strip()) < _INTRODUCTION and not _CONTENTS.fullmatch(heading.text) else None


def _remove_entries(leaf: Leaf, entries: list[Pointer], leaf_at: LeafAt) -> None:
    """A list that also describes its entries is text, and stays."""
    holders: dict[Element, list[Pointer]] = {}
    for entry in entries:
        holders.setdefault(_outermost(entry.element, leaf), []).append(entry)
    labels = {pointer.item: pointer.label for pointer in leaf.pointers if not pointer.url}
    for holder, links in holders.items():
        holds_title = leaf.heading is not None and holder in (leaf.heading, *leaf.heading.ancestors)
        if holds_title or all(leaf_at(link.url) is leaf for link in links):
            continue
        if holder.tag in HEADINGS:
            holder.tag = "p"  # the part brings its own
        if not _is_bare(holder, set(labels.values())):
            continue
        replaced = {link.element for link in links}
        caption = element_before(holder)
        for item in [holder, *holder.select(f"li, dt, dd, tr, {LISTS}")]:
            if replaced.issuperset(item.select("a[href]") or [item] * (item.tag == "a")):
                item.extract()
        if (
            holder.parent is None
            and caption
            and caption != leaf.heading
            and _CONTENTS.fullmatch(caption.text)
        ):
            caption.extract()


def _is_bare(holder: Element, labels: set[str]) -> bool:
    linked = {text for link in holder.select("a[href]") or [holder] for text in link.stripped_strings}
    rest = set(holder.stripped_strings) - linked - labels
    return all(map(is_numbering, rest)) and not holder.select_one("img:not(a *)")
