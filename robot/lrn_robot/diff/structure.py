"""A comparison of sites as a graph."""

from collections import Counter, deque
from collections.abc import Mapping
from typing import Any

from lrn_robot.diff.sites import Entry, SiteComparison, Status
from lrn_robot.site.theme import is_everywhere
from lrn_robot.support.dot import quoted

COLOURS = {
    Status.CHANGED: "#ffe55c",
    Status.NEW: "#ff7b72",
    Status.DELETED: "#ffffff",
    Status.SAME: "#cfe8ff",
    Status.MERGED: "#e3dcff",
}
_LINES = {Status.NEW: "dashed", Status.DELETED: "dotted", Status.SAME: "solid"}


def describe(entry: Entry) -> dict[str, Any]:
    return {
        "page": entry.name,
        "title": entry.title,
        "status": entry.status,
        "moved_from": entry.old if entry.is_moved else "",
        "merged_into": entry.merged_into,
        "differences": entry.differences,
    }


def structure(site: SiteComparison, diffs: Mapping[Entry, str]) -> dict[str, Any]:
    """Returns the graph, ready for JSON. `diffs` has the address of each page's own diff, if any."""
    ids = {entry: f"p{number}" for number, entry in enumerate(site.entries)}
    links = {entry: entry.old_links | entry.new_links for entry in site.entries}
    parents = _parents(site, links)
    linked = Counter(target for targets in links.values() for target in targets)
    edges, hidden = [], 0
    for entry, targets in links.items():
        for target in sorted(targets, key=lambda target: target.name):
            if is_everywhere(linked[target], len(links)) and parents.get(target) is not entry:
                hidden += 1
                continue
            is_old, is_new = target in entry.old_links, target in entry.new_links
            status = Status.SAME if is_old and is_new else Status.NEW if is_new else Status.DELETED
            edges.append({"source": ids[entry], "target": ids[target], "status": status})
    nodes = []
    for entry in site.entries:
        parent = ids[parents[entry]] if entry in parents else ""
        nodes.append({"id": ids[entry], **describe(entry), "parent": parent, "diff": diffs.get(entry, "")})
    return {
        "old": site.old.label,
        "new": site.new.label,
        "root": ids[site.start],
        "nodes": nodes,
        "edges": edges,
        "hidden_links": hidden,
        "site_wide": site.site_wide,
    }


def _parents(site: SiteComparison, links: Mapping[Entry, set[Entry]]) -> dict[Entry, Entry]:
    """Returns a tree for the layout: each page under its folder's index, or the first to link to it."""
    indexes = {entry.name: entry for entry in reversed(site.entries)}
    parents: dict[Entry, Entry] = {}
    for entry in site.entries:
        folders = entry.name.split("/")[:-1]
        above = (indexes.get("/".join([*folders[:end], "index.html"])) for end in range(len(folders), 0, -1))
        parent = next((index for index in above if index and index.name != entry.name), None)
        if parent and entry is not site.start:
            parents[entry] = parent
    waiting, seen = deque([site.start]), {site.start}
    while waiting:
        entry = waiting.popleft()
        for target in sorted(links[entry] - seen, key=lambda target: target.name):
            if target not in parents and target not in _with_ancestors(entry, parents):
                parents[target] = entry
            seen.add(target)
            waiting.append(target)
    return {entry: parents.get(entry, site.start) for entry in site.entries if entry is not site.start}


def _with_ancestors(entry: Entry, parents: Mapping[Entry, Entry]) -> list[Entry]:
    line = [entry]
    while line[-1] in parents:
        line.append(parents[line[-1]])
    return line


def as_dot(graph: Mapping[str, Any]) -> str:
    lines = ["digraph changes {", "  rankdir=LR;", "  node [style=filled];"]
    for node in graph["nodes"]:
        shape = "box" if node["id"] == graph["root"] else "ellipse"
        style = f"label={quoted(node['page'])}, shape={shape}, fillcolor={quoted(COLOURS[node['status']])}"
        if node["moved_from"]:
            style += f", peripheries=2, xlabel={quoted('moved from ' + node['moved_from'])}"
        if node["diff"]:
            style += f", URL={quoted(node['diff'])}"
        lines.append(f"  {node['id']} [{style}];")
    for edge in graph["edges"]:
        lines.append(f"  {edge['source']} -> {edge['target']} [style={_LINES[edge['status']]}];")
    return "\n".join([*lines, "}", ""])
