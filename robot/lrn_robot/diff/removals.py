"""Showing removed blocks in the new page, each where it was: an item in its list, a row in its table."""

from collections.abc import Iterator, Mapping
from html import escape
from itertools import groupby
from typing import NamedTuple

from turbohtml import Element, Node, Text

from lrn_core.html.content import HEADINGS
from lrn_core.html.labels import tidy
from lrn_core.html.parsing import new_element
from lrn_robot.diff.blocks import Block
from lrn_robot.diff.marking import arrow, note

_KEPT_WHEN_GONE = (*HEADINGS, "p", "pre")
_ITEMS = "li, dt, dd"
_OPENING = 40  # characters


class Gap(NamedTuple):
    """The place in the new page between two blocks that were kept."""

    before: Block | None
    first_added: Block | None
    after: Block | None
    holder: Element  # the page, or a cell


def show_removals(
    gone: list[Block], moves: Mapping[Block, str], around: tuple[Block | None, Block | None], gap: Gap
) -> None:
    """Inserts a copy of each block that is `gone`. The old page had the kept blocks `around` them."""
    last: Node | None = None
    for group, run in groupby(zip(gone, _marks(gone, moves), strict=True), lambda pair: _group_of(pair[0])):
        items = [_as_item(old, mark, group) for old, mark in run if mark is not None]
        if not items:
            continue
        preceding, following = (
            _counterpart(group, *pair) for pair in zip(around, (gap.before, gap.after), strict=True)
        )
        if preceding:
            (last if last and last.parent == preceding.parent else preceding).insert_after(*items)
        elif following:
            # What was added in their place comes after them.
            added = _item_of(gap.first_added) if gap.first_added else None
            (added if added and added.parent == following.parent else following).insert_before(*items)
        else:
            items = _place_apart(items, group, last, around, gap)
        last = items[-1]


def _item_of(block: Block) -> Element | None:
    """Returns the row that a block is, or the item that it is in. One around its table does not count."""
    item = block.parent if block.cells else block.parent.closest(f"{_ITEMS}, td, th")
    return item if item and item.tag not in ("td", "th") else None


def _list_of(item: Element) -> Element | None:
    return item.parent.closest("ul, ol, menu, dl, table") if item.parent else None


def _group_of(block: Block) -> Element | None:
    """Returns the list or table that a block is part of."""
    return _list_of(item) if (item := _item_of(block)) else None


def _items_around(block: Block | None) -> Iterator[Element]:
    """Yields the item or row of a block, and then those that it is nested in."""
    item = _item_of(block) if block else None
    while item:
        yield item
        item = item.parent.closest(_ITEMS) if item.parent else None


def _counterpart(group: Element | None, old: Block | None, new: Block | None) -> Element | None:
    """Returns the item that a kept block is in now, if it was in `group`."""
    pairs = zip(_items_around(old), _items_around(new), strict=False)
    return next((now for was, now in pairs if group and _list_of(was) == group and was.tag == now.tag), None)


def _place_apart(
    items: list[Element],
    group: Element | None,
    last: Node | None,
    around: tuple[Block | None, Block | None],
    gap: Gap,
) -> list[Element]:
    """Places what shares no list with the blocks around it, and returns what it inserted."""
    added = _item_of(gap.first_added) if gap.first_added else None
    if group and added and added.tag == items[0].tag and last is None:
        added.insert_before(*items)  # all the items of a list were replaced
        return items
    if group:
        items = [new_element(group.tag, *items, start=group.attr("start") or "1")]
    above = group.parent.closest(_ITEMS) if group and group.parent else None
    nesting = zip(_items_around(around[0]), _items_around(gap.before), strict=False)
    after = gap.first_added or gap.after
    if holder := next((now for was, now in nesting if was == above), None):
        holder.extend(items)
    elif last is not None:
        _outside_lists(last, gap.holder).insert_after(*items)
    elif after:
        _outside_lists(_edge_of(after, 0, gap.holder), gap.holder).insert_before(*items)
    elif gap.before:
        _outside_lists(_edge_of(gap.before, -1, gap.holder), gap.holder).insert_after(*items)
    else:
        gap.holder.extend(items)
    return items


def _edge_of(block: Block, end: int, holder: Element) -> Node:
    return block.parent if block.nodes is None and block.parent != holder else block.members[end]


def _outside_lists(node: Node, holder: Element) -> Node:
    """Returns a node or, if it is in a list or is a row, the outermost list or table within `holder`."""
    edge = node
    for above in node.ancestors:
        if above == holder or not isinstance(above, Element) or above.tag in ("td", "th"):
            break
        if above.tag in ("ul", "ol", "menu", "dl", "table"):
            edge = above
    return edge


def _as_item(old: Block, mark: Element, group: Element | None) -> Element:
    item = _item_of(old)
    if group is None or item is None or old.cells:
        return mark
    if mark.tag == "pre":
        return new_element(item.tag, mark, class_="lrn-gone")
    mark.tag = item.tag
    return mark


def _marks(olds: list[Block], moves: Mapping[Block, str]) -> Iterator[Element | None]:
    """Yields a struck-out copy of each removed block, and one note for those that moved together."""
    has_arrow = False
    for name, run in groupby(olds, moves.get):
        first, *rest = run
        if name:
            sign = note(
                new_element("a", f"moved from here: {tidy(first.words()[:_OPENING])}…", href=f"#{name}")
            )
            cell = new_element("td" if first.cells else "div", sign, colspan=str(len(first.cells) or 1))
            yield new_element("tr", cell) if first.cells else cell
            yield from [None] * len(rest)
            continue
        copy = _struck_out(first)
        if not has_arrow:
            first_cell = copy.find(["td", "th"]) if first.cells else None
            (copy if first_cell is None else first_cell).insert(0, arrow())
            has_arrow = True
        yield copy
        yield from map(_struck_out, rest)


def _struck_out(old: Block) -> Element:
    """Returns an old block, struck out, as the kind of element that it was."""
    if old.cells:
        cells = [new_element(cell.tag, colspan=cell.attr("colspan") or "1") for cell in old.cell_elements]
        for cell, blocks in zip(cells, old.cells, strict=True):
            cell.set_inner_html(f"<del>{'<br>'.join(map(_markup, blocks))}</del>" if blocks else "")
        return new_element("tr", *cells, class_="lrn-gone")
    tag = "pre" if old.is_preformatted else old.parent.tag if old.parent.tag in _KEPT_WHEN_GONE else "div"
    element = new_element(tag, class_="lrn-gone")
    element.set_inner_html(f"<del>{_markup(old)}</del>")
    return element


def _markup(block: Block) -> str:
    if block.nodes is None:
        return block.parent.inner_html
    return "".join(escape(node.data) if isinstance(node, Text) else node.html for node in block.nodes)
