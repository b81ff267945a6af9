"""The link graph of a site, and its file."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from lrn_core.atomic import write_if_changed
from lrn_core.errors import LrnError
from lrn_core.html.links import Use
from lrn_robot.site.documents import Heading
from lrn_robot.site.scope import Scope

_FORMAT = "weblinker graph"
_VERSION = 1


class Sort(StrEnum):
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
        if header.format == _FORMAT and all(
            edge.page in names and edge.target in names for edge in graph.edges
        ):
            return graph
    except ValidationError:
        pass
    raise LrnError(
        "this is not a whole saved graph", "Make one with `lrn graph TARGET --save FILE`.", file=file
    )
