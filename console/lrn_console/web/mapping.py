"""The map: the link graph a page at a time, and moves that start from it."""

from typing import Any

from flask import Blueprint, Response, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from lrn_console.web import jobs
from lrn_console.web.atlas import SiteMap
from lrn_console.web.state import state, subject_called
from lrn_console.web.workers import Job
from lrn_core.pages.render import vendored
from lrn_robot.archive.references import own_url
from lrn_robot.move import move as moving
from lrn_robot.site.subject import existing_folder

views = Blueprint("map", __name__)


@views.get("/cytoscape.js")
def library() -> Response:
    headers = {"Cache-Control": "private, max-age=3600"}
    return Response(vendored("cytoscape/cytoscape.min.js"), mimetype="text/javascript", headers=headers)


@views.get("/sites/<site>/map")
def index(site: str) -> str:
    subject, maps = subject_called(site), state().maps
    if site not in maps:
        maps[site] = state().jobs.start(
            "Map",
            "map.html",
            lambda job: {"atlas": SiteMap(subject, job.progress), "is_folder": bool(subject.folder)},
            site,
        )
    job = maps.pop(site) if maps[site].error else maps[site]
    return jobs.page_of(job)


@views.post("/sites/<site>/map")
def read_again(site: str) -> ResponseReturnValue:
    state().maps.pop(site, None)
    return redirect(url_for(".index", site=site), 303)


@views.get("/sites/<site>/map/pages")
def pages(site: str) -> dict[str, Any]:
    """One of: the pages `from` a page, those `to` it, those that match `q`, or a whole `list`."""
    atlas, asked = _atlas(site), request.args
    broken = atlas.broken.get(asked.get("from", ""), {})
    if "from" in asked:
        names = list(atlas.linked.get(asked["from"], ()))
    elif "to" in asked:
        names = sorted({edge.page for edge in atlas.weblet.links_to(asked["to"])} & atlas.pages.keys())
    elif "q" in asked:
        names = atlas.search(asked["q"].strip())
    else:
        lists = {"orphans": sorted(atlas.orphans), "broken": sorted(atlas.broken)}
        names = lists.get(asked.get("list", ""), list(atlas.weblet.start))
    return {
        "pages": [_describe(site, atlas, name) for name in names],
        "broken": [{"link": f.link, "line": f.line, "problem": f.problem} for f in broken.values()],
    }


@views.post("/sites/<site>/move")
def move(site: str) -> ResponseReturnValue:
    """A preview; or, with the preview's stamp, the move."""
    subject, maps = subject_called(site), state().maps
    old, new, stamp = request.form["old"], request.form["new"].strip(), request.form.get("stamp")
    if not existing_folder(subject).find(old):
        abort(409, f"The site has no {old} now, so nothing was moved. Read the map again.")

    def work(job: Job) -> dict[str, Any]:
        moved = moving.move(subject, old, new, dry_run=not stamp, progress=job.progress, stamp=stamp or None)
        if stamp:
            maps.pop(site, None)
        return {"moved": moved, "is_preview": not stamp}

    return jobs.run(f"{'Move' if stamp else 'Preview: move'} {old} to {new}", "moved.html", work, site)


def _atlas(site: str) -> SiteMap:
    job = state().maps.get(site)
    if job is None or not job.result:
        abort(409, "The site has changed. Reload the map.")
    atlas: SiteMap = job.result["atlas"]
    return atlas


def _describe(site: str, atlas: SiteMap, name: str) -> dict[str, Any]:
    return {
        "name": name,
        "title": atlas.pages[name].title,
        "links": len(atlas.linked.get(name, ())),
        "broken": len(atlas.broken.get(name, ())),
        "orphan": name in atlas.orphans,
        "url": own_url(site, name),
    }
