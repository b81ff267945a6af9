"""One page on its way into a book."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from turbohtml import Element

from lrn_core.html.parsing import new_element

WISH = "data-flatten"


class Wish(StrEnum):
    """What the author writes on a link."""

    INCLUDE = "include"
    SITE = "site"  # and all that it leads to, at or below it
    EXCLUDE = "exclude"


class Turn(StrEnum):
    NEXT = "next"
    PREVIOUS = "prev"
    UP = "up"


@dataclass(eq=False, slots=True)
class Pointer:
    """A link. One with no `url` is a label that groups entries."""

    element: Element
    url: str
    fragment: str = ""
    written: str = ""  # in full, as the page spells it
    wish: Wish | None = None
    turn: Turn | None = None
    is_nav_link: bool = False  # such as "Next" or "Home"
    item: Element | None = None  # the list item or line that it leads, if it is an entry of some list
    above: "Pointer | None" = None  # the entry that it is nested in
    is_content: bool = True

    @property
    def label(self) -> str:
        return label_of(self.element)

    @property
    def ancestors(self) -> Iterator["Pointer"]:
        entry = self
        while entry.above:
            yield (entry := entry.above)


@dataclass(eq=False)
class Leaf:
    url: str
    name: str
    title: str = ""
    body: Element = field(default_factory=lambda: new_element("div"))
    heading: Element | None = None  # that is its title
    base: str = ""
    language: str = ""
    direction: str = ""
    ids: frozenset[str] = frozenset()
    pointers: list[Pointer] = field(default_factory=list)
    turns: dict[Turn, str] = field(default_factory=dict)
    damage: list[tuple[int | None, str]] = field(default_factory=list)
    why_missing: str = ""
    why_out: str = ""
    is_page: bool = True


def label_of(element: Element) -> str:
    """The words of a link, which may be an image's."""
    text = " ".join(element.text.split())
    if not text and (image := element.select_one("img[alt]")):
        return (image.attr("alt") or "").strip()
    return text


has_letters = re.compile(r"[^\W\d_]").search
