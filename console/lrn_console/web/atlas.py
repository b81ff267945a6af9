"""A site's graph with its flaws, for walking page by page."""

from collections import Counter, defaultdict
from dataclasses import replace

from lrn_robot.check.check import check
from lrn_robot.check.flaws import Flaw
from lrn_robot.diff.sites import is_everywhere
from lrn_robot.graph.model import Sort, read_graph
from lrn_robot.graph.weblet import Weblet
from lrn_robot.site.scope import Scope, matcher
from lrn_robot.site.subject import Subject
from lrn_robot.support.findings import Progress, Severity


class SiteMap:
    def __init__(self, subject: Subject, progress: Progress) -> None:
        graph = read_graph(subject, Scope(), progress)
        self.pages = {node.name: node for node in graph.nodes if node.kind is Sort.PAGE}
        start = [name for name in graph.scope.start if name in self.pages] or list(self.pages)[:1]
        self.weblet = Weblet(graph, replace(graph.scope, start=tuple(start)))
        self.orphans = {node.name for node in self.weblet.orphans()} & self.pages.keys()
        self.linked: dict[str, dict[str, None]] = defaultdict(dict)  # in the order of each page's links
        for edge in graph.edges:
            if edge.target in self.pages and edge.target != edge.page:
                self.linked[edge.page][edge.target] = None
        self.broken: dict[str, dict[str, Flaw]] = defaultdict(dict)
        flaws = check(subject, Scope(), progress=progress).flaws
        errors = [flaw for flaw in flaws if flaw.severity is Severity.ERROR and flaw.page in self.pages]
        users = Counter(target for _, target in {(flaw.page, flaw.target) for flaw in errors})
        for flaw in errors:
            # What is broken in the theme is shown once, or every page would be marked.
            if not is_everywhere(users[flaw.target], len(self.pages)):
                self.broken[flaw.page].setdefault(flaw.target, flaw)
            else:
                self.broken[start[0]].setdefault(
                    flaw.target, flaw._replace(problem=f"{flaw.problem} (on nearly every page)")
                )

    def search(self, pattern: str) -> list[str]:
        """By path or title, orphans too."""
        matches = matcher(f"*{pattern}*".lower())
        return [
            name for name, page in self.pages.items() if matches(name.lower()) or matches(page.title.lower())
        ]

    def folders(self) -> list[str]:
        return sorted({"", *(name[: name.rfind("/") + 1] for name in self.pages)})
