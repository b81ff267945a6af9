"""Taking away what surrounds a page's content, without knowing its generator.

Markup may say what is content and what is navigation. Beyond that, boilerplate is known by two things: it
stands before or after the content, and it says nothing that most other pages do not say too.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import Enum, auto

from turbohtml import Element, Node, Text

from lrn_core.addresses.paths import leaf_of
from lrn_core.html.content import ANY_HEADING, BOILERPLATE, HEADINGS, MAIN, SHOWN_MAIN
from lrn_core.html.labels import label
from lrn_core.html.landmarks import BLOCKS, Landmarks
from lrn_robot.book.parsed import ANY_BLOCK, Anchor, ParsedPage, has_letters, is_nav_word

# What has the markup of boilerplate, and is content: a side note, an attribution, a section's own heading.
_NOTES = (
    ':is(aside, [role~="complementary"]):not(:has(a[href])), p ~ :is(aside, header, footer):has(~ p), '
    ":is(blockquote, figure) footer, header:not(body > *, :has(a[href], h1)):has(h2, h3, h4, h5, h6)"
)
# Within <main>, a section's opening paragraph is content however many pages share it.
_HEADED_PROSE = f":is({ANY_HEADING}) + p:not(:has(a[href]))"
_WRAPPERS = {"div", "section", "article", "center", "form", "table", "tbody", "tr", "td", "header", "footer"}
_PICTURES = "img, svg, object, math, video, iframe"
_EDGE_PHRASES = 300
_BREADCRUMBS = 3  # the entries that a navigation bar may have beyond its navigation links
_DATE = re.compile(r"\d:\d\d|\b(?:19|20)\d\d\b")
_DIGITS = re.compile(r"\d+")


class _Role(Enum):
    CONTENT = auto()
    NAV_LINK = auto()
    ENTRY = auto()  # of a list that few pages have
    PAGE_NAME = auto()  # any other link, or a page's title


def strip_boilerplate(page: ParsedPage, common: set[str], titles: set[str]) -> None:
    """Reduces a body to its content, and finds the heading that is its title.

    Call `keep_landmarked_content` first. `common` and `titles` are those of the page's site.
    """
    if page.heading and _is_site_name(page, common):
        page.heading = None
    trimmer = _Trimmer(page, common, titles)
    trimmer.trim(backwards=False)
    trimmer.trim(backwards=True)
    _find_content_and_title(page)


def keep_landmarked_content(page: ParsedPage) -> None:
    """Removes what the markup itself calls navigation, header or footer."""
    heading = Landmarks(page.body, page.title).title_heading
    main = page.body.select_one(SHOWN_MAIN)
    content = main if main and main.text.strip() else page.body
    was_first = heading is not None and (heading.closest(BOILERPLATE) or heading.closest(MAIN) != main)
    notes = set(content.select(_NOTES))
    for element in content.select(BOILERPLATE):
        if element not in notes:
            element.extract()
    if heading and (article := heading.closest("article")):
        _remove_own_contents(content, article)
    needs_title = was_first and not content.select_one("h1")
    if heading and needs_title and _plain(page.title).startswith(_plain(label(heading))):
        content.insert(0, heading.extract())  # many themes put the title in a <header>
    page.body, page.heading = content, heading if heading in content.select(ANY_HEADING) else None


def _remove_own_contents(content: Element, article: Element) -> None:
    """Removes a list of the article's sections that stands beside it."""
    for listing in content.select('ul:not(ul *):has(a[href^="#"]):not(:has(a:not([href^="#"])))'):
        if article not in listing.ancestors:
            listing.extract()


def _is_site_name(page: ParsedPage, common: set[str]) -> bool:
    """Says whether the title heading is one that most pages have, while this page has another."""
    assert page.heading
    text, labels = label(page.heading), map(label, page.body.select(ANY_HEADING))
    return text in common and text != page.title and not common.issuperset(labels)


def titles_of(page: ParsedPage) -> set[str]:
    return {_plain(page.title), *([_plain(label(page.heading))] if page.heading else [])}


def _plain(text: str) -> str:
    return " ".join(text.split())


def _undated(text: str) -> str:
    """Replaces the digits of a date, since a footer may differ from page to page only in that."""
    return _DIGITS.sub("0", _plain(text)) if _DATE.search(text) else _plain(text)


def common_phrases(site: Iterable[ParsedPage]) -> set[str]:
    """Returns the phrases that are near the top or the bottom of most pages."""
    # Copies count once; a page with nothing of its own, not at all.
    distinct = {frozenset(_edge_phrases(page.body)): titles_of(page) for page in site}
    everywhere = Counter(phrase for phrases in distinct for phrase in phrases)
    samples = [
        phrases
        for phrases, titles in distinct.items()
        if any(everywhere[_undated(phrase)] == 1 for phrase in phrases - titles)
    ]
    counts = Counter(phrase for phrases in samples for phrase in phrases)
    return {phrase for phrase, pages in counts.items() if pages > max(1, len(samples) / 2)}


def _edge_phrases(body: Element) -> Iterator[str]:
    texts = list(body.stripped_strings)
    for text in {*texts[:_EDGE_PHRASES], *texts[-_EDGE_PHRASES:]}:
        yield from (_plain(text), _undated(text))
    yield from map(_picture, body.select("img"))


def _picture(image: Element) -> str:
    return f"<{image.tag} {leaf_of(image.attr('src') or '')}>"


class _Trimmer:
    def __init__(self, page: ParsedPage, common: set[str], titles: set[str]) -> None:
        self._page = page
        self._common = common
        self._titles = titles
        self._prose = set(page.body.select(_HEADED_PROSE) if page.body.matches(MAIN) else ())
        self._links = {link.element: link for link in page.links}

    def trim(self, backwards: bool) -> None:
        """Removes boilerplate from one end until it meets content; then within that, if it only wraps."""
        holder: Element | None = self._page.body
        while holder is not None:
            runs, holder = list(_runs(holder)), None
            for run in reversed(runs) if backwards else runs:
                if not self._is_boilerplate(run):
                    block = run[0]
                    holder = block if isinstance(block, Element) and _only_wraps(block) else None
                    break
                _discard(run)

    def _is_boilerplate(self, run: list[Node]) -> bool:
        """Says whether all of a run recurs, or it is a navigation bar, which may also name pages."""
        roles: Counter[_Role] = Counter()
        waiting = run[::-1]
        while waiting and not roles[_Role.CONTENT]:
            node = waiting.pop()
            if role := self._role_of(node):
                roles[role] += 1
            else:
                waiting += reversed(node.children)
        if roles[_Role.CONTENT] or roles[_Role.ENTRY] > roles[_Role.NAV_LINK] + _BREADCRUMBS:
            return False
        return bool(roles[_Role.NAV_LINK]) or not (roles[_Role.ENTRY] or roles[_Role.PAGE_NAME])

    def _role_of(self, node: Node) -> _Role | None:
        if isinstance(node, Text):
            return self._role_of_text(_plain(node.data))
        if not isinstance(node, Element):
            return None
        if node == self._page.heading or node.tag in ("pre", "math") or node in self._prose:
            return _Role.CONTENT
        if node.tag in HEADINGS and _plain(label(node)) not in self._common:
            return _Role.CONTENT
        if node.tag in ("td", "th") and not node.select_one("a") and _plain(node.text) in self._titles:
            return _Role.PAGE_NAME  # though markup cuts it into pieces
        if link := self._links.get(node):
            return self._role_of_link(link)
        return _Role.CONTENT if node.matches(_PICTURES) and _picture(node) not in self._common else None

    def _role_of_text(self, phrase: str) -> _Role | None:
        if _undated(phrase) in self._common or is_nav_word(phrase):
            return None
        if not has_letters(phrase):  # figures are content, unless they number the pages in a bar
            return _Role.PAGE_NAME if _DIGITS.search(phrase) else None
        return _Role.PAGE_NAME if phrase in self._titles else _Role.CONTENT

    def _role_of_link(self, link: Anchor) -> _Role:
        images = [_picture(image) for image in link.element.select("img")]
        phrase = _plain(next(link.element.stripped_strings, "")) or "".join(images[:1])
        if link.is_nav_link or (phrase in self._common and has_letters(phrase)):
            return _Role.NAV_LINK
        if not self._common.issuperset(images):
            return _Role.CONTENT
        return _Role.ENTRY if link.item else _Role.PAGE_NAME


def _only_wraps(block: Element) -> bool:
    """Says whether a block only lays out the page. A table of data has no boilerplate in it."""
    return block.tag in _WRAPPERS and (block.tag != "table" or block.select_one(ANY_HEADING) is not None)


def _runs(holder: Element) -> Iterator[list[Node]]:
    """Yields each block, and each line of what stands between blocks."""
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
    """Removes the nodes. A bare anchor stays, for it marks the content beside it."""
    for node in run:
        is_anchor = isinstance(node, Element) and node.tag in ("a", "span") and not node.children
        if not is_anchor:
            node.extract()


def _find_content_and_title(page: ParsedPage) -> None:
    while (inner := _sole_wrapper(page.body)) is not None:
        page.body = inner
    content = set(page.body.select("a[href], area[href]"))
    for link in page.links:
        is_label = not link.url and link.item is not None and page.body in link.item.ancestors
        link.is_content = is_label or link.element in content
    first = page.body.select_one(ANY_HEADING)
    is_opening = first is not None and page.body.text.strip().startswith(first.text.strip())
    if first is not None and first != page.heading:
        page.heading = first if is_opening and (page.heading or _is_highest(first, page)) else None
    is_below_title = not is_opening and page.title and next(page.body.stripped_strings, "") == page.title
    text = label(page.heading) if page.heading else ""
    if page.heading and (not text or (is_below_title and page.title not in text)):
        page.heading = None


def _is_highest(first: Element, page: ParsedPage) -> bool:
    """Says whether the first heading outranks all others, or the page's title repeats it."""
    rivals = [other for other in page.body.select(ANY_HEADING) if other.tag <= first.tag]
    return len(rivals) == 1 or not page.title or label(first) in page.title


def _sole_wrapper(holder: Element) -> Element | None:
    filled = [node for node in holder.children if _is_filled(node)]
    only = filled[0] if len(filled) == 1 else None
    if not isinstance(only, Element) or not _only_wraps(only):
        return None
    if only.tag in ("table", "tbody", "tr"):
        table = only.closest("table")
        cells = [cell for cell in only.select("td") if cell.closest("table") == table and _is_filled(cell)]
        return cells[0] if len(cells) == 1 else None
    return only


def _is_filled(node: Node) -> bool:
    if isinstance(node, Element):
        return bool(node.text.strip() or node.matches(_PICTURES) or node.select_one(_PICTURES))
    return isinstance(node, Text) and not node.data.isspace()
