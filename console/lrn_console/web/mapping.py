"""The map: the link graph a page at a time, and moves that start from it."""

from pathlib import Path
from typing import Any

from flask import Blueprint, Response, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from lrn_console.web import jobs
from lrn_console.web.site_map import Links, SiteMap
from lrn_console.web.state import Job, state, subject_or_404
from lrn_console.wording import written_at
from lrn_core.addresses.paths import INDEX, is_page, leaf_of
from lrn_core.pages.render import vendored
from lrn_core.visibility.patterns import is_plain
from lrn_robot.archive.references import own_url
from lrn_robot.move import move as moving
from lrn_robot.move.planning import Move, stubs_in_the_way
from lrn_robot.site.subject import existing_folder

views = Blueprint("map", __name__)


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
    """Lists the pages linked `from` a page or `to` it, in a `folder`, that match `q`, or of a `list`."""
    site_map, asked = _site_map(site), request.args
    broken = site_map.broken.get(asked.get("from", ""), {})
    links = site_map.all_links if "navigation" in asked else site_map.structure
    if "from" in asked:
        names = links.get(asked["from"], [])
    elif "to" in asked:
        names = [page for page, targets in site_map.all_links.items() if asked["to"] in targets]
    elif "page" in asked:
        meant = (asked["page"], f"{asked['page']}/{INDEX}")
        names = [name for name in meant if name in site_map.pages] or site_map.start
    elif "folder" in asked:
        names = site_map.within(asked["folder"])
    elif "q" in asked:
        names = site_map.search(asked["q"].strip())
    else:
        lists = {"orphans": sorted(site_map.orphans), "broken": sorted(site_map.broken)}
        names = lists.get(asked.get("list", ""), site_map.start)
    return {
        "pages": [_describe(site, site_map, links, name) for name in names],
        "broken": [{"link": f.link, "at": written_at(f), "problem": f.problem} for f in broken.values()],
    }


@views.post("/sites/<site>/move")
def move(site: str) -> ResponseReturnValue:
    """Previews a move; or, given the preview's stamp, makes it."""
    subject, maps = subject_or_404(site), state().maps
    old, new, stamp = request.form["old"], request.form["new"].strip(), request.form.get("stamp")
    folder = existing_folder(subject)
    if not (folder.find(old) or folder.find(f"{old}/{INDEX}")):
        abort(409, f"The site has no {old} now, so nothing was moved. Read the map again.")
    old, new = _move_meant(folder.root, old, new)

    def work(job: Job) -> dict[str, Any]:
        moved = moving.move(subject, old, new, dry_run=not stamp, progress=job.progress, stamp=stamp or None)
        if stamp:
            maps.pop(site, None)
        return {"moved": moved, "is_preview": not stamp}

    return jobs.run(f"{'Move' if stamp else 'Preview: move'} {old} to {new}", "moved.html", work, site)


def _move_meant(root: Path, old: str, new: str) -> Move:
    """Returns what a move on the map stands for. There, a folder's index is the folder."""
    folder = old.removesuffix(f"/{INDEX}")
    if folder == old or is_page(new):
        return Move(old, new)
    place = new.strip("/")
    is_into = new.endswith("/") and place != folder and is_plain(place or folder) and (root / place).is_dir()
    if is_into and not (place and stubs_in_the_way(root, Move(folder, place))):
        return Move(folder, new + leaf_of(folder))
    return Move(folder, new)


def _site_map(site: str) -> SiteMap:
    job = state().maps.get(site)
    if job is None or not job.result:
        abort(409, "The site has changed. Reload the map.")
    site_map: SiteMap = job.result["site_map"]
    return site_map


def _describe(site: str, site_map: SiteMap, links: Links, name: str) -> dict[str, Any]:
    return {
        "name": name,
        "title": site_map.pages[name].title,
        "links": len(links[name]),
        "all_links": len(site_map.all_links[name]),
        "broken": len(site_map.broken.get(name, ())),
        "home": site_map.homes.get(name),
        "orphan": name in site_map.orphans,
        "url": own_url(site, name),
    }
