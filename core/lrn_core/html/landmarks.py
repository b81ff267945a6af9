"""What gives a page its shape: its title heading, its main content, and the boilerplate around that."""

from collections.abc import Iterable

from turbohtml import Element

from lrn_core.html.content import ANY_HEADING, BOILERPLATE, HEADINGS, MAIN
from lrn_core.html.labels import label

BLOCKS = frozenset(
    {
        *HEADINGS,
        *("address", "article", "aside", "blockquote", "body", "center", "dd", "details", "dir", "div", "dl"),
        *("dt", "fieldset", "figure", "footer", "form", "header", "hr", "li", "main", "menu", "nav", "ol"),
        *("p", "pre", "section", "table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul"),
    }
)


def _with_holders(elements: Iterable[Element]) -> set[Element]:
    found: set[Element] = set()
    for element in elements:
        node: object = element
        while isinstance(node, Element) and node not in found:
            found.add(node)
            node = node.parent
    return found


class Landmarks:
    def __init__(self, body: Element, title: str) -> None:
        self._main = set(body.select(MAIN))
        self._boilerplate = set(body.select(BOILERPLATE))
        self.has_main = bool(self._main)
        headings = body.select(ANY_HEADING)
        self.title_heading = self._title_heading(headings, title.casefold())

        #: The elements that matter to the outline, and all that hold one.
        self.significant = _with_holders(
            (*headings, *body.select("dt, [id], a[name]"), *self._main, *self._boilerplate)
        )
        self.with_form = _with_holders(body.select('form[method="post" i]'))

    def is_boilerplate(self, element: Element, within_boilerplate: bool) -> bool:
        return element not in self._main and (within_boilerplate or element in self._boilerplate)

    def _title_heading(self, headings: list[Element], title: str) -> Element | None:
        """Returns the only `h1` of the content, or else an early heading that the `<title>` repeats."""
        tops = [heading for heading in headings if heading.tag == "h1"]
        content_tops = [heading for heading in tops if self._is_content(heading)]
        if len(content_tops) == 1:
            return self._past_site_name(content_tops[0], headings, title)
        first = next((heading for heading in headings if self._is_content(heading)), None)
        early = [*([first] if first else []), *tops[:2]]
        labels = {heading: text for heading in early if (text := label(heading).casefold())}
        for heading, text in labels.items():
            if title.startswith(text) and not title[len(text) :].lstrip()[:1].isalnum():
                return heading
        if first in labels and first.tag == "h1" and labels[first] in title:
            return first
        return None

    def _past_site_name(self, top: Element, headings: list[Element], title: str) -> Element:
        """Returns the title heading. Under "Page - Site", some themes give the `h1` to the site."""
        below = next(iter(headings[headings.index(top) + 1 :]), None)
        if below is None or not self._is_content(below):
            return top
        site, page = label(top).casefold(), label(below).casefold()
        is_both = site and page and title.startswith(page) and title[len(page) :].endswith(site)
        return below if is_both else top

    def _is_content(self, heading: Element) -> bool:
        for ancestor in heading.ancestors:
            if ancestor in self._main or ancestor in self._boilerplate:
                return ancestor in self._main
        return not self.has_main
