"""From a site to its graph."""

from dataclasses import replace
from urllib.parse import unquote

from lrn_core.addresses.paths import is_url, is_web_url
from lrn_core.addresses.urls import NOWHERE
from lrn_core.html.links import Use
from lrn_robot.graph.model import Edge, Graph, Node, Sort
from lrn_robot.net.verdicts import Condition
from lrn_robot.site.documents import Form
from lrn_robot.site.interface import Arrival
from lrn_robot.site.scope import Scope
from lrn_robot.site.subject import Subject, open_subject
from lrn_robot.support.findings import Progress

_SORTS = {Condition.GOOD: Sort.FILE, Condition.UNKNOWN: Sort.UNKNOWN}


def read_graph(subject: Subject, scope: Scope, progress: Progress) -> Graph:
    host, start = open_subject(subject, scope, progress, with_headings=True)
    nodes = {name: Node(name, Sort.FILE) for name in host.names()}
    edges, stubs = [], set()
    for document in host.documents():
        if document.is_exported:
            stubs.add(document.name)
            continue
        kind = Sort.PAGE if document.form is Form.PAGE else Sort.FILE
        nodes[document.name] = Node(
            document.name, kind, document.title, sorted(document.ids), document.headings
        )
        for link, url, fragment in document.aims():
            if link.use is Use.MENTIONED or not (link.logical or is_web_url(url or "")):
                continue
            by_name = link.logical and not is_web_url(link.url)
            arrival = Arrival(f"lrn:{link.logical}", is_outside=True) if by_name else host.find(url or "")
            name = (
                "/" + arrival.name.removeprefix(NOWHERE) if arrival.name.startswith(NOWHERE) else arrival.name
            )
            if name not in nodes:
                is_external = arrival.is_outside or is_url(name)
                kind = Sort.EXTERNAL if is_external else _SORTS.get(arrival.verdict.condition, Sort.MISSING)
                nodes[name] = Node(name, kind)
            fragment = "" if by_name else unquote(fragment)
            edges.append(Edge(document.name, link.line, link.url, name, fragment, link.tag, link.use))
    for name in stubs - {edge.target for edge in edges}:
        del nodes[name]
    is_crawled = bool(subject.settings.base_url)
    if is_crawled or not scope.start:
        scope = replace(scope, start=tuple(host.find(url).name for url in start))
    root = "" if host.root.url.startswith(NOWHERE) else host.root.url
    sees_orphans = not is_crawled or subject.infostructure is not None
    return Graph(root, scope, sees_orphans, sorted(nodes.values(), key=lambda node: node.name), edges)
