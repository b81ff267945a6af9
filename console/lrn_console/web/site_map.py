"""What the map shows of a site: its pages, how they hang together, and their broken links."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from statistics import mode

from lrn_core.addresses.paths import INDEX, leaf_of
from lrn_core.html.content import BOILERPLATE
from lrn_core.html.parsing import parse
from lrn_core.html.scanning import SPACE
from lrn_core.visibility.folders import Folder
from lrn_robot.check.check import check
from lrn_robot.check.flaws import Flaw, pages_linking
from lrn_robot.graph.model import Edge, Sort, read_graph
from lrn_robot.graph.weblet import Weblet
from lrn_robot.site.folder import read_within_limit
from lrn_robot.site.scope import Scope, matcher
from lrn_robot.site.subject import Subject
from lrn_robot.site.theme import is_everywhere
from lrn_robot.support.findings import Progress, Severity

Links = dict[str, list[str]]  # the pages that each page leads to, in its own order


class SiteMap:
    """A site's link graph with its broken links, indexed by page."""

    def __init__(self, subject: Subject, progress: Progress) -> None:
        graph = read_graph(subject, Scope(), progress)
        self.pages = {node.name: node for node in graph.nodes if node.kind is Sort.PAGE}
        self.start = [name for name in graph.scope.start if name in self.pages] or list(self.pages)[:1]
        weblet = Weblet(graph, replace(graph.scope, start=tuple(self.start)))
        self.orphans = {node.name for node in weblet.orphans()} & self.pages.keys()
        edges: dict[str, list[Edge]] = {name: [] for name in self.pages}
        for edge in graph.edges:
            if edge.page in self.pages and edge.target in self.pages and edge.target != edge.page:
                edges[edge.page].append(edge)
        self.all_links = {page: list(dict.fromkeys(e.target for e in own)) for page, own in edges.items()}
        content_links = _content_links(edges, subject.folder, progress)
        self.homes = self._homes(content_links)
        self.structure = self._with_parts(content_links)
        self.broken = self._broken(check(subject, Scope(), progress=progress).flaws)

    def search(self, pattern: str) -> list[str]:
        """Returns the pages whose path or title matches, orphans too."""
        matches = matcher(f"*{pattern}*".lower())
        pages = self.pages.values()
        return [page.name for page in pages if matches(page.name.lower()) or matches(page.title.lower())]

    def folders(self) -> list[str]:
        return sorted({"", *(_folder_of(name) for name in self.pages)})

    def within(self, folder: str) -> list[str]:
        """Returns the pages in a folder, and then those further down."""
        below = (name for name in self.pages if name.startswith(folder))
        return sorted(below, key=lambda name: (name.count("/"), leaf_of(name) != INDEX, name))

    def _homes(self, links: Links) -> dict[str, str]:
        """Returns the index that a page is a part of. A page with none belongs where it is first linked."""
        reached, waiting = set(self.start), list(self.start)
        while waiting:
            fresh = set(links[waiting.pop()]) - reached
            reached |= fresh
            waiting += fresh
        homes = {}
        for name in sorted(self.pages.keys() - self.orphans - set(self.start)):
            index = self._index_above(name)
            # The start of a site without folders would otherwise get every page.
            if index != self.start[0] or leaf_of(name) == INDEX or name not in reached:
                homes[name] = index
        return homes

    def _with_parts(self, links: Links) -> Links:
        """Adds its parts to each index, so that no page is lost when navigation is left out."""
        wanted = {page: dict.fromkeys(own) for page, own in links.items()}
        for name, home in self.homes.items():
            wanted[home][name] = None
        in_order = {page: [name for name in self.all_links[page] if name in wanted[page]] for page in links}
        return {page: list(dict.fromkeys([*in_order[page], *wanted[page]])) for page in links}

    def _index_above(self, name: str) -> str:
        folder = _folder_of(name)
        while folder:
            if (index := folder + INDEX) != name and index in self.pages and index not in self.orphans:
                return index
            folder = _folder_of(folder.removesuffix("/"))
        return self.start[0]

    def _broken(self, flaws: list[Flaw]) -> dict[str, dict[str, Flaw]]:
        errors = [flaw for flaw in flaws if flaw.severity is Severity.ERROR and flaw.page in self.pages]
        users = pages_linking((flaw.page, flaw.target) for flaw in errors)
        broken: dict[str, dict[str, Flaw]] = defaultdict(dict)
        for flaw in sorted(errors, key=lambda flaw: flaw.page != self.start[0]):
            page = flaw.page
            # What is broken in the theme is shown once, or every page would be marked.
            if is_everywhere(users[flaw.target], len(self.pages)):
                page, flaw = self.start[0], flaw._replace(problem=f"{flaw.problem} (on nearly every page)")
            broken[page].setdefault(flaw.target, flaw)
        return dict(broken)


def _content_links(edges: Mapping[str, list[Edge]], folder: Folder | None, progress: Progress) -> Links:
    """Returns the links less navigation: what the markup calls so, and what nearly every page repeats."""
    counts: dict[str, Counter[str]] = {}
    repeats = defaultdict(list)
    for done, (page, own) in enumerate(edges.items()):
        progress("Finding the navigation", done, len(edges))
        marked = _marked_navigation(folder, page) if folder else Counter()
        targets = {edge.link: edge.target for edge in own}
        written = Counter(edge.link for edge in own) - marked
        counts[page] = Counter(targets[link] for link in written.elements())
        for target, number in counts[page].items():
            repeats[target].append(number)
    theme = Counter(
        {target: mode(row) for target, row in repeats.items() if is_everywhere(len(row), len(edges))}
    )
    return {page: [target for target in own if own[target] > theme[target]] for page, own in counts.items()}


def _marked_navigation(folder: Folder, page: str) -> Counter[str]:
    data = read_within_limit(folder.root / page)
    links = parse(data).select(f"link[href], :is({BOILERPLATE}) a[href]") if isinstance(data, bytes) else []
    return Counter((link.attr("href") or "").strip(SPACE) for link in links)


def _folder_of(path: str) -> str:
    return path.removesuffix(leaf_of(path))
