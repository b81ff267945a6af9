"""Taking away what surrounds a page's content, without knowing its generator.

Markup may say what is content and what is navigation. Beyond that, furniture is known by two things: it
stands before or after the content, and it says nothing that most other pages do not say too.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from turbohtml import Element, Node, Text

from lrn_core.html.content import ANY_HEADING, BOILERPLATE, HEADINGS, MAIN, SHOWN_MAIN
from lrn_core.html.labels import label
from lrn_core.html.landmarks import BLOCKS, Landmarks
from lrn_robot.book.entries import ANY_BLOCK
from lrn_robot.book.nav_links import is_nav_word
from lrn_robot.book.pages import Leaf, Pointer, has_letters
from lrn_robot.net.policy import origin_of

# What has the markup of furniture, and is content: a side note, an attribution, a section's own heading.
_NOTES = (
    ':is(aside, [role~="complementary"]):not(:has(a[href])), p ~ :is(aside, header, footer):has(~ p), '
    ":is(blockquote, figure) footer, header:not(body > *, :has(a[href], h1)):has(h2, h3, h4, h5, h6)"
)
# Within <main>, a section's opening paragraph is content however many pages share it.
_HEADED_PROSE = f":is({ANY_HEADING}) + p:not(:has(a[href]))"
_WRAPPERS = {"div", "section", "article", "center", "form", "table", "tbody", "tr", "td", "header", "footer"}
_PICTURES = "img, svg, object, math, video, iframe"
_EDGE_PHRASES = 300
_CRUMBS = 3
_DATE = re.compile(r"\d:\d\d|\b(?:19|20)\d\d\b")
_DIGITS = re.compile(r"\d+")


class _Sign(Enum):
    CONTENT = auto()
    SIGNPOST = auto()
    ENTRY = auto()  # of a list that few pages have
    PLACE = auto()  # any other link, or a page's title


def strip_boilerplate(leaves: Sequence[Leaf]) -> None:
    """Each leaf's body becomes its content, and its heading is found."""
    sites = defaultdict(list)
    for leaf in leaves:
        sites[origin_of(leaf.url)].append(leaf)
        _keep_landmarked_content(leaf)
    for site in sites.values():
        titles = {_plain(text) for leaf in site for text in _titles_of(leaf)}
        common = _common_phrases(site)
        for leaf in site:
            if leaf.heading and _is_site_name(leaf, common):
                leaf.heading = None
            peeler = _Peeler(leaf, common, titles)
            peeler.peel(backwards=False)
            peeler.peel(backwards=True)
            _settle(leaf)


def _keep_landmarked_content(leaf: Leaf) -> None:
    heading = Landmarks(leaf.body, leaf.title).title_heading
    main = leaf.body.select_one(SHOWN_MAIN)
    content = main if main and main.text.strip() else leaf.body
    was_first = heading is not None and (heading.closest(BOILERPLATE) or heading.closest(MAIN) != main)
    notes = set(content.select(_NOTES))
    for element in content.select(BOILERPLATE):
        if element not in notes:
            element.extract()
    if (
        heading
        and was_first
        and not content.select_one("h1")
        and _plain(leaf.title).startswith(_plain(label(heading)))
    ):
        content.insert(0, heading.extract())  # many themes put the title in a <header>
    leaf.body, leaf.heading = content, heading if heading in content.select(ANY_HEADING) else None


def _is_site_name(leaf: Leaf, common: set[str]) -> bool:
    """A heading that most pages have is no title, unless it is all that this one has."""
    assert leaf.heading
    others = (heading for heading in leaf.body.select(ANY_HEADING) if label(heading) not in common)
    return (
        label(leaf.heading) in common and label(leaf.heading) != leaf.title and next(others, None) is not None
    )


def _titles_of(leaf: Leaf) -> list[str]:
    return [leaf.title, *([label(leaf.heading)] if leaf.heading else [])]


def _plain(text: str) -> str:
    return " ".join(text.split())


def _undated(text: str) -> str:
    """A footer may differ from page to page only in its date."""
    return _DIGITS.sub("0", _plain(text)) if _DATE.search(text) else _plain(text)


def _common_phrases(site: Sequence[Leaf]) -> set[str]:
    """Those near an end of most pages. Copies count once; a page with nothing of its own, not at all."""
    editions = {frozenset(_edge_phrases(leaf.body)): leaf for leaf in site}
    everywhere = Counter(phrase for phrases in editions for phrase in phrases)
    witnesses = [
        phrases
        for phrases, leaf in editions.items()
        if any(everywhere[_undated(phrase)] == 1 for phrase in phrases - set(map(_plain, _titles_of(leaf))))
    ]
    counts = Counter(phrase for phrases in witnesses for phrase in phrases)
    return {phrase for phrase, pages in counts.items() if pages > max(1, len(witnesses) / 2)}


def _edge_phrases(body: Element) -> Iterator[str]:
    texts = list(body.stripped_strings)
    for text in {*texts[:_EDGE_PHRASES], *texts[-_EDGE_PHRASES:]}:
        yield from (_plain(text), _undated(text))
    yield from map(_picture, body.select("img"))


def _picture(image: Element) -> str:
    return f"<{image.tag} {(image.attr('src') or '').rpartition('/')[2]}>"


class _Peeler:
    def __init__(self, leaf: Leaf, common: set[str], titles: set[str]) -> None:
        self._leaf = leaf
        self._common = common
        self._titles = titles
        self._prose = set(leaf.body.select(_HEADED_PROSE) if leaf.body.matches(MAIN) else ())
        self._links = {pointer.element: pointer for pointer in leaf.pointers}

    def peel(self, backwards: bool) -> None:
        """From one end inwards, until something is content; then within that, if it only wraps."""
        holder: Element | None = self._leaf.body
        while holder is not None:
            runs, holder = list(_runs(holder)), None
            for run in reversed(runs) if backwards else runs:
                if not self._is_furniture(run):
                    block = run[0]
                    holder = block if isinstance(block, Element) and _only_wraps(block) else None
                    break
                _discard(run)

    def _is_furniture(self, run: list[Node]) -> bool:
        """All of it recurs; or it is a bar of signposts, which also names the pages that they lead to."""
        signs: Counter[_Sign] = Counter()
        waiting = run[::-1]
        while waiting and not signs[_Sign.CONTENT]:
            node = waiting.pop()
            if sign := self._sign_of(node):
                signs[sign] += 1
            else:
                waiting += reversed(node.children)
        if signs[_Sign.CONTENT] or signs[_Sign.ENTRY] > signs[_Sign.SIGNPOST] + _CRUMBS:
            return False
        return bool(signs[_Sign.SIGNPOST]) or not (signs[_Sign.ENTRY] or signs[_Sign.PLACE])

    def _sign_of(self, node: Node) -> _Sign | None:
        if isinstance(node, Text):
            return self._sign_of_text(_plain(node.data))
        if not isinstance(node, Element):
            return None
        if node == self._leaf.heading or node.tag in ("pre", "math") or node in self._prose:
            return _Sign.CONTENT
        if node.tag in HEADINGS and _plain(label(node)) not in self._common:
            return _Sign.CONTENT
        if node.tag in ("td", "th") and not node.select_one("a") and _plain(node.text) in self._titles:
            return _Sign.PLACE  # though markup cuts it into pieces
        if pointer := self._links.get(node):
            return self._sign_of_link(pointer)
        return _Sign.CONTENT if node.matches(_PICTURES) and _picture(node) not in self._common else None

    def _sign_of_text(self, phrase: str) -> _Sign | None:
        if _undated(phrase) in self._common or is_nav_word(phrase):
            return None
        if not has_letters(phrase):  # figures are content, unless they number the pages in a bar
            return _Sign.PLACE if _DIGITS.search(phrase) else None
        return _Sign.PLACE if phrase in self._titles else _Sign.CONTENT

    def _sign_of_link(self, pointer: Pointer) -> _Sign:
        link = pointer.element
        images = [_picture(image) for image in link.select("img")]
        phrase = _plain(next(link.stripped_strings, "")) or "".join(images[:1])
        if pointer.is_nav_link or (phrase in self._common and has_letters(phrase)):
            return _Sign.SIGNPOST
        if not self._common.issuperset(images):
            return _Sign.CONTENT
        return _Sign.ENTRY if pointer.item else _Sign.PLACE


def _only_wraps(block: Element) -> bool:
    """A table of data has no furniture in it, but one that lays out the page has."""
    return block.tag in _WRAPPERS and (block.tag != "table" or block.select_one(ANY_HEADING) is not None)


def _runs(holder: Element) -> Iterator[list[Node]]:
    """Each block, and each line of what stands between blocks."""
    run: list[Node] = []
    for node in holder.children:
        is_block = isinstance(node, Element) and (node.tag in BLOCKS or node.select_one(ANY_BLOCK))
        if is_block or (isinstance(node, Element) and node.tag == "br"):
            yield from filter(None, (run, [node]))
            run = []
        else:
            run.append(node)
    yield from filter(None, [run])


def _discard(run: list[Node]) -> None:
    """A bare anchor stays, for it marks the content beside it."""
    for node in run:
        is_anchor = isinstance(node, Element) and node.tag in ("a", "span") and not node.children
        if not is_anchor:
            node.extract()


def _settle(leaf: Leaf) -> None:
    while (inner := _sole_wrapper(leaf.body)) is not None:
        leaf.body = inner
    content = set(leaf.body.select("a[href], area[href]"))
    for pointer in leaf.pointers:
        pointer.is_content = pointer.element in content or (
            not pointer.url and _holds(leaf.body, pointer.item)
        )
    first = leaf.body.select_one(ANY_HEADING)
    is_opening = first is not None and leaf.body.text.strip().startswith(first.text.strip())
    if first is not None and first != leaf.heading:
        leaf.heading = first if is_opening and (leaf.heading or _is_highest(first, leaf)) else None
    is_below_title = (
        not is_opening and bool(leaf.title) and next(leaf.body.stripped_strings, "") == leaf.title
    )
    if leaf.heading and (
        not label(leaf.heading) or (is_below_title and leaf.title not in label(leaf.heading))
    ):
        leaf.heading = None


def _is_highest(first: Element, leaf: Leaf) -> bool:
    """Several headings of one rank are a page's sections, unless its title repeats the first."""
    rivals = [other for other in leaf.body.select(ANY_HEADING) if other.tag <= first.tag]
    return len(rivals) == 1 or not leaf.title or label(first) in leaf.title


def _sole_wrapper(holder: Element) -> Element | None:
    filled = [node for node in holder.children if _is_filled(node)]
    only = filled[0] if len(filled) == 1 else None
    if not isinstance(only, Element) or not _only_wraps(only):
        return None
    if only.tag in ("table", "tbody", "tr"):
        cells = [
            cell
            for cell in only.select("td")
            if cell.closest("table") == only.closest("table") and _is_filled(cell)
        ]
        return cells[0] if len(cells) == 1 else None
    return only


def _is_filled(node: Node) -> bool:
    if isinstance(node, Element):
        return bool(node.text.strip() or node.matches(_PICTURES) or node.select_one(_PICTURES))
    return isinstance(node, Text) and not node.data.isspace()


def _holds(holder: Element, element: Element | None) -> bool:
    return element is not None and holder in element.ancestors
