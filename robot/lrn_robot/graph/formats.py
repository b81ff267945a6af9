"""A weblet for other tools: a node for each document, and an edge for each pair that is linked."""

import json
from collections import Counter
from collections.abc import Callable
from typing import Any

from lrn_robot.graph.model import Node, Sort
from lrn_robot.graph.weblet import Weblet
from lrn_robot.support.dot import NOT_IN_XML, quoted

_DOT_STYLES = {
    Sort.PAGE: "shape=box",
    Sort.FILE: "shape=note",
    Sort.EXTERNAL: "color=gray50, fontcolor=gray30",
    Sort.MISSING: "shape=octagon, color=red",
    Sort.UNKNOWN: "shape=octagon, color=gray50",
}


def describe(weblet: Weblet, node: Node) -> dict[str, Any]:
    """Returns a node's facts as plain data. An orphan has no depth."""
    depth = weblet.depths.get(node.name)
    return {"name": node.name, "kind": node.kind.value, "title": node.title, "depth": depth}


def as_json(weblet: Weblet) -> str:
    nodes = [describe(weblet, node) for node in _nodes(weblet)]
    edges = [{"source": page, "target": target, "links": links} for (page, target), links in _pairs(weblet)]
    return json.dumps({"start": list(weblet.start), "nodes": nodes, "edges": edges}) + "\n"


def as_dot(weblet: Weblet) -> str:
    lines = ["digraph weblet {", "  rankdir=LR;"]
    for node in _nodes(weblet):
        style = _DOT_STYLES[node.kind]
        if node.name in weblet.start:
            style += ", style=bold"
        elif node.name not in weblet.depths:
            style += ", style=dashed"
        lines.append(f"  {quoted(node.name)} [{style}, tooltip={quoted(node.title)}];")
    lines += [f"  {quoted(source)} -> {quoted(target)};" for (source, target), _ in _pairs(weblet)]
    return "\n".join([*lines, "}", ""])


def as_graphml(weblet: Weblet) -> str:
    import networkx

    def legal(value: Any) -> Any:
        return NOT_IN_XML.sub("\ufffd", value) if isinstance(value, str) else value

    graph: networkx.DiGraph[str] = networkx.DiGraph()
    for node in _nodes(weblet):
        facts = describe(weblet, node).items()
        graph.add_node(legal(node.name), **{key: legal(value) for key, value in facts if value is not None})
    graph.add_edges_from((legal(page), legal(target), {"links": n}) for (page, target), n in _pairs(weblet))
    return "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', *networkx.generate_graphml(graph), ""])


def _nodes(weblet: Weblet) -> list[Node]:
    return weblet.reached(*Sort) + weblet.orphans()


def _pairs(weblet: Weblet) -> list[tuple[tuple[str, str], int]]:
    counts = Counter((edge.page, edge.target) for edge in weblet.edges if edge.page != edge.target)
    return sorted(counts.items())


FORMATS: dict[str, Callable[[Weblet], str]] = {"json": as_json, "dot": as_dot, "graphml": as_graphml}
