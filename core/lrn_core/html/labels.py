"""The words that describe a place."""

import re

from turbohtml import Element, Node, Text

_LONGEST = 200
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u2060\ufeff\ue000-\uf8ff]")
_PERMALINK_MARK = re.compile(r"^[¶🔗] ?| ?[¶🔗]$| [#§]$")
_ASIDE = re.compile(r"\W*|\s*\[\w+\]\s*")  # a link that reads ¶, # or [source]


def tidy(text: str) -> str:
    """Collapses white space, drops invisible characters, and cuts a long text short."""
    text = " ".join(_INVISIBLE.sub("", text).split())
    return text if len(text) <= _LONGEST else text[:_LONGEST].rsplit(" ", 1)[0] + "…"


def label(element: Element) -> str:
    """Returns an element's text, without its permalink and decorations."""
    text = tidy(_text(element) if element.select_one("a, br, [aria-hidden], [hidden]") else element.text)
    if not text and (image := element.select_one("img[alt]")):
        text = tidy(image.attr("alt") or "")
    return _PERMALINK_MARK.sub("", text)


def clear_permalinks(root: Node) -> None:
    """Empties permalinks. Without its theme's style, which hides it, a ¶ would stand in every heading."""
    for link in root.select('a[href^="#"]'):
        if link.text.strip() in ("¶", "#", "§", "🔗"):
            link.clear()


def _text(element: Element) -> str:
    pieces = []
    waiting: list[Node] = [*reversed(element.children)]
    while waiting:
        node = waiting.pop()
        if isinstance(node, Text):
            pieces.append(node.data)
        elif isinstance(node, Element) and node.tag == "br":
            pieces.append(" ")
        elif isinstance(node, Element) and not _is_decoration(node, element):
            waiting.extend(reversed(node.children))
    return "".join(pieces)


def _is_decoration(node: Element, heading: Element) -> bool:
    if node.attr("aria-hidden") == "true" or node.attr("hidden") is not None:
        return True
    if node.tag != "a" or node.attr("href") is None:
        return False
    return _ASIDE.fullmatch(node.text) is not None and node.text.strip() != heading.text.strip()
