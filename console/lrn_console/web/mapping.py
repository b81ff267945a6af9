"""The map: the link graph a page at a time, and moves that start from it."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from flask import Blueprint, Response, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from lrn_console.web import jobs
from lrn_console.web.state import Job, state, subject_or_404
from lrn_console.wording import written_at
from lrn_core.pages.render import vendored
from lrn_robot.archive.references import own_url
from lrn_robot.check.check import check
from lrn_robot.check.flaws import Flaw
from lrn_robot.graph.model import Sort, read_graph
from lrn_robot.graph.weblet import Weblet
from lrn_robot.move import move as moving
from lrn_robot.site.scope import Scope, matcher
from lrn_robot.site.subject import Subject, existing_folder
from lrn_robot.site.theme import is_everywhere
from lrn_robot.support.findings import Progress, Severity

views = Blueprint("map", __name__)


class SiteMap:
    """A site's link graph with its broken links, indexed by page."""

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
            if is_everywhere(users[flaw.target], len(self.pages)):
                flaw = flaw._replace(page=start[0], problem=f"{flaw.problem} (on nearly every page)")
            self.broken[flaw.page].setdefault(flaw.target, flaw)

    def search(self, pattern: str) -> list[str]:
        """Returns the pages whose path or title matches, orphans too."""
        matches = matcher(f"*{pattern}*".lower())
        pages = self.pages.values()
        return [page.name for page in pages if matches(page.name.lower()) or matches(page.title.lower())]

    def folders(self) -> list[str]:
        return sorted({"", *(name[: name.rfind("/") + 1] for name in self.pages)})


@views.get("/cytoscape.js")
def library() -> Response:
    headers = {"Cache-Control": "private, max-age=3600"}
    return Response(vendored("cytoscape/cytoscape.min.js"), mimetype="text/javascript", headers=headers)


@views.get("/sites/<site>/map")
def index(site: str) -> str:
    subject, maps = subject_or_404(site), state().maps

    def work(job: Job) -> dict[str, Any]:
        return {"site_map": SiteMap(subject, job.progress), "is_folder": bool(subject.folder)}

    if site not in maps:
        maps[site] = state().jobs.start("Map", "map.html", work, site)
    job = maps.pop(site) if maps[site].error else maps[site]
    return jobs.page_of(job)


@views.post("/sites/<site>/map")
def read_again(site: str) -> ResponseReturnValue:
    state().maps.pop(site, None)
    return redirect(url_for(".index", site=site), 303)


@views.get("/sites/<site>/map/pages")
def pages(site: str) -> dict[str, Any]:
    """Lists the pages linked `from` a page, those that link `to` it, those that match `q`, or a `list`."""
    site_map, asked = _site_map(site), request.args
    broken = site_map.broken.get(asked.get("from", ""), {})
    if "from" in asked:
        names = list(site_map.linked.get(asked["from"], ()))
    elif "to" in asked:
        names = sorted({edge.page for edge in site_map.weblet.links_to(asked["to"])} & site_map.pages.keys())
    elif "q" in asked:
        names = site_map.search(asked["q"].strip())
    else:
        lists = {"orphans": sorted(site_map.orphans), "broken": sorted(site_map.broken)}
        names = lists.get(asked.get("list", ""), list(site_map.weblet.start))
    return {
        "pages": [_describe(site, site_map, name) for name in names],
        "broken": [{"link": f.link, "at": written_at(f), "problem": f.problem} for f in broken.values()],
    }


@views.post("/sites/<site>/move")
def move(site: str) -> ResponseReturnValue:
    """Previews a move; or, given the preview's stamp, makes it."""
    subject, maps = subject_or_404(site), state().maps
    old, new, stamp = request.form["old"], request.form["new"].strip(), request.form.get("stamp")
    if not existing_folder(subject).find(old):
        abort(409, f"The site has no {old} now, so nothing was moved. Read the map again.")

    def work(job: Job) -> dict[str, Any]:
        moved = moving.move(subject, old, new, dry_run=not stamp, progress=job.progress, stamp=stamp or None)
        if stamp:
            maps.pop(site, None)
        return {"moved": moved, "is_preview": not stamp}

    return jobs.run(f"{'Move' if stamp else 'Preview: move'} {old} to {new}", "moved.html", work, site)


def _site_map(site: str) -> SiteMap:
    job = state().maps.get(site)
    if job is None or not job.result:
        abort(409, "The site has changed. Reload the map.")
    site_map: SiteMap = job.result["site_map"]
    return site_map


def _describe(site: str, site_map: SiteMap, name: str) -> dict[str, Any]:
    return {
        "name": name,
        "title": site_map.pages[name].title,
        "links": len(site_map.linked.get(name, ())),
        "broken": len(site_map.broken.get(name, ())),
        "orphan": name in site_map.orphans,
        "url": own_url(site, name),
    }
