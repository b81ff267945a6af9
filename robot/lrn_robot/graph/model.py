"""The link graph of a site: reading it, saving it and loading it."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from urllib.parse import unquote

from pydantic import TypeAdapter, ValidationError

from lrn_core.addresses.paths import is_url, is_web_url
from lrn_core.addresses.urls import NOWHERE
from lrn_core.atomic import write_if_changed
from lrn_core.errors import LrnError
from lrn_core.html.links import Use
from lrn_core.html.page import Detail, Form, Heading
from lrn_robot.net.verdicts import Condition
from lrn_robot.site.model import Arrival
from lrn_robot.site.scope import Scope
from lrn_robot.site.subject import Subject, open_site
from lrn_robot.support.findings import Progress

_FORMAT = "weblinker graph"
_VERSION = 1


class Sort(StrEnum):
    """The kind of a node."""

    PAGE = "page"
    FILE = "file"
    EXTERNAL = "external"
    MISSING = "missing"
    UNKNOWN = "unknown"  # it was not asked for, or gave no clear answer


@dataclass(slots=True)
class Node:
    name: str
    kind: Sort
    title: str = ""
    ids: list[str] = field(default_factory=list)
    headings: list[Heading] = field(default_factory=list)


@dataclass(slots=True)
class Edge:
    page: str
    line: int
    link: str  # as written
    target: str
    fragment: str
    tag: str
    use: Use


@dataclass
class _Header:
    format: str
    version: int


@dataclass
class Graph:
    root: str  # empty if it is not known
    scope: Scope  # that it was read with, which later questions keep unless they give their own
    sees_orphans: bool
    nodes: list[Node]
    edges: list[Edge]
    format: str = _FORMAT
    version: int = _VERSION


def save_graph(graph: Graph, file: Path) -> None:
    write_if_changed(file, TypeAdapter(Graph).dump_json(graph))


def load_graph(file: Path) -> Graph:
    data = file.read_bytes().removeprefix(b"\xef\xbb\xbf")
    try:
        header = TypeAdapter(_Header).validate_json(data)
        if header.format == _FORMAT and header.version > _VERSION:
            cause = f"this graph has format {header.version}, and this WebLinker reads up to {_VERSION}"
            raise LrnError(cause, "Upgrade WebLinker.", file=file)
        graph = TypeAdapter(Graph).validate_json(data)
        names = {node.name for node in graph.nodes}
        is_whole = all(edge.page in names and edge.target in names for edge in graph.edges)
        if header.format == _FORMAT and is_whole:
            return graph
    except ValidationError:
        pass
    fix = "Make one with `lrn graph TARGET --save FILE`."
    raise LrnError("this is not a whole saved graph", fix, file=file)


_SORTS = {Condition.GOOD: Sort.FILE, Condition.UNKNOWN: Sort.UNKNOWN}


def read_graph(subject: Subject, scope: Scope, progress: Progress) -> Graph:
    site, start = open_site(subject, scope, progress, Detail.OUTLINE)
    nodes = {name: Node(name, Sort.FILE) for name in site.names()}
    edges, stubs = [], set()
    for page in site.pages():
        if page.exported_by:
            stubs.add(page.name)
            continue
        kind = Sort.PAGE if page.form is Form.PAGE else Sort.FILE
        nodes[page.name] = Node(page.name, kind, page.title, sorted(page.ids), list(page.headings()))
        for link, url, fragment in page.resolved_links():
            if link.use is Use.MENTIONED or not (link.logical or is_web_url(url or "")):
                continue
            by_name = link.logical and not is_web_url(link.url)
            arrival = Arrival(f"lrn:{link.logical}", is_outside=True) if by_name else site.find(url or "")
            name = arrival.name
            if name.startswith(NOWHERE):
                name = "/" + name.removeprefix(NOWHERE)
            if name not in nodes:
                is_external = arrival.is_outside or is_url(name)
                kind = Sort.EXTERNAL if is_external else _SORTS.get(arrival.verdict.condition, Sort.MISSING)
                nodes[name] = Node(name, kind)
            fragment = "" if by_name else unquote(fragment)
            edges.append(Edge(page.name, link.line, link.url, name, fragment, link.tag, link.use))
    for name in stubs - {edge.target for edge in edges}:
        del nodes[name]
    is_crawled = bool(subject.settings.base_url)
    if is_crawled or not scope.start:
        scope = replace(scope, start=tuple(site.find(url).name for url in start))
    root = site.root.url if site.root.is_known else ""
    sees_orphans = site.sees_orphans or subject.infostructure is not None
    return Graph(root, scope, sees_orphans, sorted(nodes.values(), key=lambda node: node.name), edges)
