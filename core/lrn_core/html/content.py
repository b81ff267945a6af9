"""What a page says: which of its elements a reader sees, and which of those are its main content.

Each use has a profile, since each needs something else: a diff must show a change in a closed tab, and a
watcher must not report one in an advert.
"""

import re
from functools import lru_cache
from typing import NamedTuple, TypeVar

from turbohtml import Document, Element

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
ANY_HEADING = ", ".join(HEADINGS)

MAIN = 'main, [role~="main"]'
SHOWN_MAIN = f":is({MAIN}):not([hidden])"  # a page may have several, if it hides the others
_NAVIGATION = 'nav, search, [role~="navigation"], [role~="search"]'
BOILERPLATE = (
    f'{_NAVIGATION}, [role~="banner"], [role~="contentinfo"], '
    f':is(header, footer, aside, [role~="complementary"]):not(:is({MAIN}, article, section) *)'
)

_NEVER_TEXT = "script, template, select, textarea, noembed"
_NOT_PROSE = f"{_NEVER_TEXT}, style, svg, iframe, noframes"
_NOT_INERT = f"{_NOT_PROSE}, head, object, dialog, annotation"
_HIDDEN = '[hidden]:not(html, body, [role="tabpanel"], [hidden="until-found"])'
# A reader opens a panel of an accordion with the button in its heading.
_OUT_OF_REACH = f'{_HIDDEN}:not(:is({ANY_HEADING}):has(button) + *, [role="region"][aria-labelledby])'

_LABELLED = f":is([class], [id]):not(html, body, main, article, section, dt, {ANY_HEADING})"
_VOLATILE_LABEL = re.compile(
    r"(?<![a-z0-9])(?:ads?|adsbygoogle|advert\w*|sponsor\w*|promo|banner|clock|counter|timestamp"
    r"|cookies?[-_]?(?:banner|bar|consent|law|notice|popup))(?![a-z])",
    re.IGNORECASE,
)
_LARGEST_ADVERT = 200  # characters; a box with more is an advert only if it is less than half the page

_Tree = TypeVar("_Tree", Document, Element)


class Profile(NamedTuple):
    unseen: str  # selects what is no part of the page
    boilerplate: str = BOILERPLATE  # selects what is no part of its main content
    drops_volatile: bool = False  # boxes that are labelled as adverts, clocks and the like

    def visible(self, tree: _Tree) -> _Tree:
        """Removes what is unseen from a document or an element, and returns that."""
        return tree.remove(self.unseen)

    def main_content(self, tree: Document | Element) -> Document | Element:
        """Removes all but the main content, and returns the element that holds it."""
        tree.remove(self.unseen)
        if self.drops_volatile:
            _remove_volatile(tree)
        return (tree.select_one(SHOWN_MAIN) or tree).remove(self.boilerplate)


#: Committed digests depend on this one, so it must not change.
NAMING = Profile(_NOT_PROSE)
WATCHING = Profile(
    f"{_NOT_PROSE}, {_OUT_OF_REACH}, head, noscript", f"aside, {BOILERPLATE}", drops_volatile=True
)
#: A copy, a diff and a book apply these three to a page that `as_read` has rewritten.
COPYING = Profile(f"{_NOT_INERT}, {_HIDDEN}, {_NAVIGATION}, [role=menu]")
COMPARING = Profile(_NOT_INERT)
PRINTING = Profile(f"{_NEVER_TEXT}, {_HIDDEN}, style, dialog")


def _remove_volatile(tree: Document | Element) -> None:
    whole = len(tree.text)
    for element in tree.select(_LABELLED):
        # The id of a section comes from its heading, which may well be about clocks or adverts.
        is_named_so = _is_volatile(element.attr("id")) and not element.select_one(ANY_HEADING)
        if is_named_so or _is_volatile(element.attr("class")):
            # A wrapper of the whole page may be called `has-ads` too.
            is_small = len(element.text) < max(whole / 2, _LARGEST_ADVERT)
            if is_small and not element.select_one("h1"):
                element.extract()


@lru_cache(maxsize=4096)
def _is_volatile(label: str | None) -> bool:
    return bool(label and _VOLATILE_LABEL.search(label))
