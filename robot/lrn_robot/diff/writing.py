"""A comparison of sites on disk: an overview with the graph, and a linked page for each that differs."""

import json
from pathlib import Path

from lrn_core.addresses.paths import INDEX, is_page, quote_name
from lrn_core.atomic import write_if_changed
from lrn_core.pages.render import render, vendored
from lrn_robot.diff.showing import GRAPH_SUFFIXES, is_diff, refuse_to_overwrite, show
from lrn_robot.diff.sites import Entry, SiteComparison
from lrn_robot.diff.structure import COLOURS, as_dot, structure
from lrn_robot.publish.output import OutputFolder, writing_into
from lrn_robot.support.findings import Progress

_AS_JSON, _AS_DOT = "structure.json", "structure.dot"


def write_site(site: SiteComparison, out: Path, progress: Progress) -> Path:
    """`out` is a folder for everything, or one file whose suffix says which. Gives the file to open."""
    suffix = "" if out.is_dir() else out.suffix.lower()
    if suffix in GRAPH_SUFFIXES:
        refuse_to_overwrite(out)
        graph = structure(site, {})
        write_if_changed(out, (json.dumps(graph) + "\n" if suffix == ".json" else as_dot(graph)).encode())
        return out
    is_one_file = is_page(suffix)
    root, overview, pages = (
        (out.parent, out.name, f"{out.stem}-pages") if is_one_file else (out, INDEX, "pages")
    )
    shown = [entry for entry in site.entries if entry.is_news or entry is site.start]
    files = {entry: f"{number}.html" for number, entry in enumerate(shown, 1)}
    graph = structure(site, {entry: f"./{quote_name(pages)}/{file}" for entry, file in files.items()})
    library = vendored("cytoscape/LICENSE"), vendored("cytoscape/cytoscape.min.js")

    def is_signed(path: str) -> bool:
        return (root / path).is_file() and is_diff((root / path).read_bytes())

    with writing_into(root, "diff", is_signed=is_signed) as folder:
        for earlier in (root / pages).glob("[0-9]*.html"):
            folder.remove(f"{pages}/{earlier.name}")
        folder.put(overview, render("structure.html", graph=graph, colours=COLOURS, library=library).encode())
        if not is_one_file:
            folder.put(_AS_JSON, json.dumps(graph).encode() + b"\n")
            folder.put(_AS_DOT, as_dot(graph).encode())
        _put_pages(site, files, folder, pages, f"../{quote_name(overview)}", progress)
    return root / overview


def _put_pages(
    site: SiteComparison,
    files: dict[Entry, str],
    folder: OutputFolder,
    pages: str,
    up: str,
    progress: Progress,
) -> None:
    def onward(url: str, is_old: bool) -> tuple[str, str] | None:
        entry = site.entry_at(url, is_old)
        if entry is None or not entry.is_news or entry is current:
            return None
        return files[entry], f"That page: {entry.status if entry.differences else 'moved'}"

    for done, (current, file) in enumerate(files.items()):
        progress("Writing", done, len(files))
        folder.put(f"{pages}/{file}", show(site.compare(current), folder.root / pages, onward, up))
