"""Writing marks into the new page. Nothing here decides what differs."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence

from turbohtml import Element, Node, Text

from lrn_core.html.parsing import new_element
from lrn_core.html.reading import LABEL
from lrn_robot.diff.blocks import Block

CLASSES = (LABEL, "lrn-next", "lrn-note", "lrn-moved", "lrn-gone", "lrn-new", "lrn-icon")


def arrow() -> Element:
    """Returns a link to the next difference. It gets its number once all are in place."""
    return new_element("a", class_="lrn-next")


def number_arrows(root: Element, first: int) -> None:
    arrows = root.select("a.lrn-next")
    last = first + len(arrows) - 1
    for number, element in enumerate(arrows, first):
        href, title, sign = f"#lrn-{number + 1}", "Next difference", "↓"
        if number == last:
            href, title, sign = "#lrn-top", "Top", "↑"
        element.attrs.update({"id": f"lrn-{number}", "href": href, "title": title})
        element.text = f"{number}{sign}"
        # One link within another would be taken apart when the page is read.
        if (parent := element.parent) is not None and (link := parent.closest("a")) is not None:
            link.insert_before(element)


def note(*children: Node | str, **attributes: str) -> Element:
    return new_element("span", *children, class_="lrn-note", **attributes)


def copy_of(old: Block, start: int, end: int) -> list[Node | str]:
    """Returns a copy of some of an old block's text, with its images."""

    def copy(image: Element) -> Element:
        return new_element("img", src=image.attr("src") or "", alt=image.attr("alt") or "")

    copies: list[Node | str] = []
    for tag, parts in old.runs(start, end):
        nodes = [part if isinstance(part, str) else copy(part) for part in parts]
        copies += [new_element(tag, *nodes)] if tag in ("sup", "sub") else nodes
    return copies


def mark_text(block: Block, added: Iterable[tuple[int, int]], inserts: Sequence[tuple[int, Node]]) -> None:
    """Wraps each stretch that was `added` in `<ins>`, and puts each of `inserts` at its offset."""
    starts = [piece.start for piece in block.pieces]
    if block.nodes:  # its text nodes are about to be replaced, and it must still be found
        wrap(block, "span")
    stretches, extras = defaultdict(list), defaultdict(list)
    for start, end in added:
        for index in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)):
            stretches[index].append((start - starts[index], end - starts[index]))
    for offset, node in inserts:
        index = bisect_right(starts, offset) - 1
        extras[index].append((offset - starts[index], node))
    for index in stretches.keys() | extras.keys():
        _mark_piece(block.pieces[index].node, stretches[index], extras[index])


def _mark_piece(node: Text | Element, added: list[tuple[int, int]], inserts: list[tuple[int, Node]]) -> None:
    if isinstance(node, Element):
        marked = node.wrap(new_element("ins")) if added else node
        marked.insert_before(*(extra for offset, extra in inserts if offset == 0))
        marked.insert_after(*(extra for offset, extra in inserts if offset))
        return
    text, extras = node.data, defaultdict(list)
    for offset, extra in inserts:
        extras[offset].append(extra)
    opening, closing = {max(0, start) for start, _ in added}, {min(len(text), end) for _, end in added}
    cuts = sorted({0, len(text), *opening, *closing, *extras})
    parts: list[Node] = []
    is_added = False
    for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True):
        is_added = start in opening or (is_added and start not in closing)
        parts += extras[start]
        if start < end:
            parts.append(new_element("ins", text[start:end]) if is_added else Text(text[start:end]))
    node.replace_with(*parts)


def wrap(block: Block, tag: str, **attributes: str) -> None:
    """Puts a block's content, or that of each of its cells, within a new element."""
    for part in (inner for cell in block.cells for inner in cell) if block.cells else [block]:
        wrapper = new_element(tag, **attributes)
        if part.nodes is None:
            part.parent.wrap_children(wrapper)
        else:
            part.nodes[0].insert_before(wrapper)
            wrapper.extend(part.nodes)
            part.nodes = [wrapper]


def prepend(block: Block, *nodes: Node) -> None:
    if block.cells or block.nodes is None:
        holder = block.cell_elements[0] if block.cells else block.parent
        for node in reversed(nodes):
            holder.insert(0, node)
    else:
        block.nodes[0].insert_before(*nodes)
