"""Parts of a weblet, chosen by a pattern."""

from collections.abc import Callable, Iterator, Mapping

from lrn_core.html.links import Use
from lrn_core.media import IMAGE_SUFFIXES
from lrn_robot.graph.model import Sort
from lrn_robot.graph.weblet import Weblet
from lrn_robot.site.scope import matcher

Row = Mapping[str, object]

_IMAGE_TAGS = ("img", "image", "input")


def pages(weblet: Weblet, pattern: str) -> Iterator[Row]:
    matches = matcher(pattern)
    for node in weblet.reached(Sort.PAGE):
        if matches(node.name) or matches(node.title):
            yield {"page": node.name, "title": node.title}


def anchors(weblet: Weblet, pattern: str) -> Iterator[Row]:
    matches = matcher(pattern)
    for node in weblet.reached(Sort.PAGE):
        prefix = f"{node.name}#" if "#" in pattern else ""
        yield from ({"page": node.name, "id": anchor} for anchor in node.ids if matches(prefix + anchor))


def headings(weblet: Weblet, pattern: str) -> Iterator[Row]:
    matches = matcher(pattern)
    for node in weblet.reached(Sort.PAGE):
        for text, fragment, level in node.headings:
            if matches(text):
                yield {"page": node.name, "fragment": fragment, "level": level, "text": text}


def images(weblet: Weblet, pattern: str) -> Iterator[Row]:
    matches = matcher(pattern)
    for edge in sorted(weblet.edges, key=lambda edge: (edge.page, edge.line)):
        is_image = edge.tag in _IMAGE_TAGS or edge.target.partition("?")[0].lower().endswith(IMAGE_SUFFIXES)
        if edge.use is Use.LOADED and is_image and matches(edge.target):
            yield {"page": edge.page, "line": edge.line, "image": edge.target}


SELECTIONS: dict[str, Callable[[Weblet, str], Iterator[Row]]] = {
    select.__name__: select for select in (pages, anchors, headings, images)
}
