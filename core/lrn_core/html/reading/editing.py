"""Changing a page's elements without breaking the links to them."""

from collections.abc import Iterable

from turbohtml import Element, Node

from lrn_core.html.parsing import new_element


def elements(nodes: Iterable[Node]) -> list[Element]:
    return [node for node in nodes if isinstance(node, Element)]


def element_before(node: Element) -> Element | None:
    return next((other for other in node.previous_siblings if isinstance(other, Element)), None)


def element_after(node: Element) -> Element | None:
    return next((other for other in node.next_siblings if isinstance(other, Element)), None)


def keep_anchors(element: Element) -> None:
    """Moves an element's id and name to empty spans before it, so that links to it outlive it."""
    for attribute in ("id", "name"):
        if anchor := element.attrs.pop(attribute, None):
            element.insert_before(new_element("span", id=str(anchor)))


def remove(element: Element) -> None:
    if element.parent is not None:
        keep_anchors(element)
        element.extract()


def replace(element: Element, new: Element) -> None:
    if anchor := element.attr("id"):
        new.attrs["id"] = anchor
    element.replace_with(new)
