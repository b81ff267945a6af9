"""Addresses for headings that have no id: https://wicg.github.io/scroll-to-text-fragment/"""

import re
from itertools import pairwise
from urllib.parse import quote

from turbohtml import Element

from lrn_core.addresses.paths import TEXT_DIRECTIVE
from lrn_core.html.section import Role, Section

_words = re.compile(r"\w+").findall
_CONTEXT_WORDS = 4


class TextFragments:
    """Told a page's text in order, it gives each heading without an id a text directive.

    A browser stops at the first match. Where a heading's words also come earlier, as in a table of
    contents, the directive adds the words that follow the heading.
    """

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._headings: list[tuple[Section, Element, int]] = []

    def saw(self, text: str) -> None:
        self._texts.append(text)

    def saw_heading(self, section: Section, element: Element) -> None:
        if section.role is Role.HEADING and not section.fragment:
            self._headings.append((section, element, len(self._texts)))
        self._texts.append(section.heading)

    def assign(self) -> None:
        earlier: set[str | tuple[str, str]] = set()
        start = 0
        for section, element, position in self._headings:
            words = _words(" ".join(self._texts[start:position]).casefold())
            earlier.update(words, pairwise(words))
            start = position
            own = _words(section.heading.casefold())
            is_repeat = earlier.issuperset(own) and earlier.issuperset(pairwise(own))
            context = _following_words(element) if is_repeat and not section.heading.endswith("…") else ""
            suffix = f",-{_escape(context)}" if context else ""
            section.fragment = f"{TEXT_DIRECTIVE}text={_escape(section.heading.rstrip('…'))}{suffix}"


def _following_words(heading: Element) -> str:
    """From one run of text only, because a directive's term cannot span blocks."""
    for node in heading.following:
        for text in node.stripped_strings:
            return " ".join(text.split(maxsplit=_CONTEXT_WORDS)[:_CONTEXT_WORDS])
    return ""


def _escape(text: str) -> str:
    return quote(text, safe="").replace("-", "%2D")
