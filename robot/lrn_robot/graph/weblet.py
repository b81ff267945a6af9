"""A weblet: the documents that can be reached from a start set, under some criteria."""

import itertools
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from urllib.parse import unquote

from lrn_core.addresses.host import ANY_HOST
from lrn_core.addresses.paths import with_index
from lrn_core.errors import LrnError
from lrn_core.html.links import Use
from lrn_core.media import IMAGE_SUFFIXES
from lrn_core.spelling import did_you_mean
from lrn_robot.graph.model import Edge, Graph, Node, Sort
from lrn_robot.site.scope import Scope, matcher, steps

_OWN = (Sort.PAGE, Sort.FILE)
Row = Mapping[str, object]

_IMAGE_TAGS = ("img", "image", "input")


class Weblet:
    """The part of a graph that a scope reaches from its start, and the queries on it."""

    def __init__(self, graph: Graph, scope: Scope) -> None:
        self.nodes = {node.name: node for node in graph.nodes}
        self._graph = graph
        self._scope = scope
        self._admits = cache(lambda name: scope.admits(name, self.nodes[name].kind is Sort.PAGE))
        self._leaving: dict[str, list[Edge]] = defaultdict(list)
        for edge in graph.edges:
            self._leaving[edge.page].append(edge)
        self.start = dict.fromkeys(name for typed in scope.start for name in self._starts(typed)).keys()
        self._distances = self._walk()
        #: How many links it takes to get to each node, be it missing or on another site.
        self.depths = {name: depth for name, depth in self._distances.items() if scope.reaches(depth)}

    @cached_property
    def edges(self) -> list[Edge]:
        return [edge for name in self.depths for edge in self._leaving[name] if edge.target in self.depths]

    def reached(self, *kinds: Sort) -> list[Node]:
        return [self.nodes[name] for name in sorted(self.depths) if self.nodes[name].kind in kinds]

    def connected(self) -> list[Node]:
        return self.reached(*_OWN)

    def orphans(self) -> list[Node]:
        """Returns the site's own files to which no chain of links leads, however long."""
        own = (node for node in self._graph.nodes if node.kind in _OWN and node.name not in self._distances)
        return [node for node in own if self._admits(node.name)] if self._graph.sees_orphans else []

    def links_to(self, typed: str) -> list[Edge]:
        """Returns the links to a place: also those from orphans, which would break just the same."""
        name, fragment = self._place(typed)
        sources = {*self.depths, *(node.name for node in self.orphans())}
        return [
            edge
            for edge in self._graph.edges
            if edge.target == name and edge.page in sources
            if (edge.fragment == fragment if fragment else edge.page != name)
        ]

    def chains_to(self, typed: str, limit: int) -> list[list[str]]:
        """Returns chains of links from a start page, the shortest first. None passes a page twice."""
        import networkx

        name, _ = self._place(typed)
        if name not in self.depths:
            return []
        outside = ""  # one way in, to every start page
        graph: networkx.DiGraph[str] = networkx.DiGraph()
        graph.add_edges_from((outside, start) for start in self.start)
        graph.add_edges_from((edge.page, edge.target) for edge in self.edges if edge.target not in self.start)
        chains = (chain[1:] for chain in networkx.shortest_simple_paths(graph, outside, name))
        return list(itertools.islice(chains, limit))

    def _walk(self) -> dict[str, int]:
        """Returns each node's distance from the start, breadth first. A free step goes to the front."""
        distances: dict[str, int] = {}
        waiting = deque((name, 0) for name in self.start)
        while waiting:
            name, distance = waiting.popleft()
            if name in distances:
                continue
            distances[name] = distance
            for edge in self._leaving[name]:
                if edge.target not in distances and self._admits(edge.target):
                    # What a page says of other sites, or gets wrong, is part of that page.
                    is_part_of_page = self.nodes[edge.target].kind in (Sort.EXTERNAL, Sort.MISSING)
                    step = 0 if is_part_of_page else steps(edge.use, edge.tag)
                    (waiting.append if step else waiting.appendleft)((edge.target, distance + step))
        return distances

    def _starts(self, typed: str) -> Iterator[str]:
        if "*" in typed and typed not in self.nodes:
            matches = matcher(typed)
            yield from (name for name, node in self.nodes.items() if node.kind is Sort.PAGE and matches(name))
            return
        name = self._name(typed)
        if name is None or self.nodes[name].kind not in _OWN:
            pages = [name for name, node in self.nodes.items() if node.kind is Sort.PAGE]
            advice = did_you_mean(typed, pages, "Name one with --start, or every page with --start '*'.")
            raise LrnError(f"there is no start page {with_index(typed.removeprefix('./'))}", advice)
        yield name

    def _place(self, typed: str) -> tuple[str, str]:
        page, _, fragment = (typed, "", "") if self._name(typed) else typed.partition("#")
        name = self._name(page)
        if name is None:
            raise LrnError(f"the site neither has nor links to {page}", did_you_mean(page, self.nodes))
        return name, unquote(fragment)

    def _name(self, typed: str) -> str | None:
        path = typed.removeprefix(self._graph.root).replace("\\", "/").removeprefix("./")
        paths = (spelling.lstrip("/") for spelling in (path, unquote(path)))
        own = [name for path in paths for name in ANY_HOST.files_meant_by(path)]
        return next((name for name in (typed, *own, f"{typed}/") if name in self.nodes), None)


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
        path, _, _ = edge.target.partition("?")
        is_image = edge.tag in _IMAGE_TAGS or path.lower().endswith(IMAGE_SUFFIXES)
        if edge.use is Use.LOADED and is_image and matches(edge.target):
            yield {"page": edge.page, "line": edge.line, "image": edge.target}


SELECTIONS = {"pages": pages, "anchors": anchors, "headings": headings, "images": images}
