"""Links that say which way to go, and not where: next, previous, up, home."""

import re

from turbohtml import Element, Text

from lrn_robot.book.pages import Turn, label_of

_BY_REL = {"next": Turn.NEXT, "prev": Turn.PREVIOUS, "previous": Turn.PREVIOUS, "up": Turn.UP}
_BY_KEY = {"n": Turn.NEXT, "p": Turn.PREVIOUS, "u": Turn.UP}
_WORDS = re.compile(
    r"\W*(?:(?P<next>next)|(?P<prev>prev|previous)|(?P<up>up)"
    r"|(?:(?:back|go|jump|return|skip)(?: to)?(?: the)? )?(?:home|top|(?:main )?contents?|index|back))"
    r"(?: (?:page|chapter|section|topic))?\W*",
    re.IGNORECASE,
)


def turn_of(link: Element) -> tuple[Turn | None, bool]:
    """With whether it is a signpost. In other languages, only `rel`, an access key or repetition tells."""
    if rel := link.attr("rel"):
        for word in rel.lower().split():
            if word in _BY_REL:
                return _BY_REL[word], True
    if link.tag == "link":
        return None, False
    if (key := link.attr("accesskey")) and key.lower() in _BY_KEY:
        return _BY_KEY[key.lower()], True
    if link.closest("code, pre, tt") or link.select_one("code, tt"):  # a function called `next`
        return None, False
    label = label_of(link)
    said = _WORDS.fullmatch(label.partition(":")[0]) if len(label) < 200 else None
    if said is None and (before := _words_before(link)).endswith(":"):
        said = _WORDS.fullmatch(before)
    if said is None or _is_in_a_sentence(link):
        return None, False
    return Turn(said.lastgroup) if said.lastgroup else None, True


def is_nav_word(text: str) -> bool:
    return _WORDS.fullmatch(text) is not None


def _words_before(link: Element) -> str:
    node = link.previous_sibling
    if isinstance(node, Text) and node.data.isspace():
        node = node.previous_sibling
    return (
        node.data.strip()
        if isinstance(node, Text)
        else node.text.strip()
        if isinstance(node, Element)
        else ""
    )


def _is_in_a_sentence(link: Element) -> bool:
    beside = [node.data for node in (link.previous_sibling, link.next_sibling) if isinstance(node, Text)]
    return any(re.search(r"\w+ \w+|^ [a-z]|[a-z] $", text) and not is_nav_word(text) for text in beside)
