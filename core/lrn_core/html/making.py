"""New elements. What is given as a string stays text."""

from turbohtml import Element, Node, Text


def made(tag: str, *children: Node | str, **attributes: str) -> Element:
    nodes = [Text(child) if isinstance(child, str) else child for child in children]
    return Element(tag, {name.rstrip("_"): value for name, value in attributes.items()}, nodes)
