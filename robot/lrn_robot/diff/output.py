"""Writing a comparison: one marked page, or for a site an overview with a page for each that differs."""

import json
import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote, urlencode, urlsplit

from turbohtml import Element, parse_fragment

from lrn_core.addresses.paths import INDEX, is_page, is_web_url, quote_name
from lrn_core.addresses.urls import join
from lrn_core.atomic import write_if_changed
from lrn_core.html.inert import sanitised
from lrn_core.html.parsing import new_element
from lrn_core.pages.render import render, vendored
from lrn_robot.archive.references import OWN
from lrn_robot.diff.comparing import Comparison
from lrn_robot.diff.marking import CLASSES
from lrn_robot.diff.sites import Entry, SiteComparison
from lrn_robot.diff.structure import COLOURS, as_dot, structure
from lrn_robot.publish.output import OutputFolder, refuse_if_theirs, writing_into
from lrn_robot.support.findings import Progress

GRAPH_SUFFIXES = (".json", ".dot", ".gv")

_SIGNATURE = b'<meta name="generator" content="WebLinker diff">'
_STARTS_OF_GRAPHS = (b'{"old": "', b"digraph changes {")

#: From a link's URL, and whether the old page had it, to the address of that page's diff and a tooltip.
DiffLink = Callable[[str, bool], tuple[str, str] | None]
_AS_JSON, _AS_DOT = "structure.json", "structure.dot"


def show(
    comparison: Comparison, folder: Path, onward: DiffLink | None = None, up: str = "", viewer: str = ""
) -> bytes:
    """Returns the marked page as HTML. `folder` is where it will be saved, and `up` its overview.

    In the console, which may show it in a frame, links open in a new tab, and the `viewer` opens own pages.
    """
    old, new = comparison.old, comparison.new
    is_local = new.snapshot.url.startswith("file:")
    gone = set(new.root.select("del a, del img"))
    for element in list(new.root.iter_elements(("a", "img"))):
        is_old = element in gone
        written = element.attr("href" if element.tag == "a" else "src")
        if written is None or (element.tag == "a" and written.startswith("#")):
            continue
        url = join(old.base if is_old else new.base, written) or ""
        address = _as_seen_from(folder, url) if is_local or is_old or is_web_url(url) else ""
        if viewer and element.tag == "a" and url.startswith(OWN):
            address = f"{viewer}?{urlencode({'url': url})}"
        if element.tag == "img":
            _show_image(element, written, address)
        else:
            element.attrs["href"] = "" if address.startswith("data:") else address
            if onward and (diff := onward(url, is_old)):
                href, tooltip = diff
                element.insert_after(new_element("a", "Δ", href=href, title=tooltip, class_="lrn-icon"))
    markup = sanitised(new.root, CLASSES)
    return render(
        "diff.html",
        title=new.title or old.title or new.snapshot.label,
        old=old.snapshot.label,
        new=new.snapshot.label,
        count=len(comparison.differences),
        beside=comparison.beside_the_page,
        direction=new.root.attr("dir") or "auto",
        language=new.root.attr("lang") or "",
        markup=_opening_tabs(markup) if viewer else markup,
        up=up,
    ).encode()


def _opening_tabs(markup: str) -> str:
    content = parse_fragment(markup)
    for link in content.select('a[href]:not([href^="#"], .lrn-icon)'):
        link.attrs["target"] = "_blank"
    return content.inner_html


def _as_seen_from(folder: Path, url: str) -> str:
    """Returns a safe address for a URL. A file's is relative, to hide where the diff was made."""
    if not url.startswith("file:"):
        return url if is_web_url(url) or url.startswith(("mailto:", "data:image/")) else ""
    address, mark, fragment = url.partition("#")
    return _relative(address, folder) + mark + fragment


@lru_cache(maxsize=1024)
def _relative(url: str, folder: Path) -> str:
    return "./" + quote(os.path.relpath(unquote(urlsplit(url).path), folder).replace(os.sep, "/"))


def _show_image(image: Element, written: str, address: str) -> None:
    """Sets an image's source. Only one that changed is worth telling another site that the diff is read."""
    is_changed = image.closest("ins, del") is not None
    if is_changed and not written.startswith("data:"):
        image.insert_after(new_element("span", written, class_="lrn-note"))
    if address and (is_changed or not is_web_url(address)):
        image.attrs["src"] = address
    else:
        image.replace_with(new_element("i", f"[{image.attr('alt') or 'image'}]"))


def refuse_to_overwrite(file: Path) -> None:
    refuse_if_theirs(file, is_diff, "diff")


def is_diff(data: bytes) -> bool:
    return _SIGNATURE in data[:1024] or data.startswith(_STARTS_OF_GRAPHS)


def write_site(site: SiteComparison, out: Path, progress: Progress, viewer: str = "") -> Path:
    """Writes to a folder, or to one file whose suffix says what it holds. Returns the file to open."""
    suffix = "" if out.is_dir() else out.suffix.lower()
    if suffix in GRAPH_SUFFIXES:
        refuse_to_overwrite(out)
        graph = structure(site, {})
        write_if_changed(out, (json.dumps(graph) + "\n" if suffix == ".json" else as_dot(graph)).encode())
        return out
    is_one_file = is_page(suffix)
    root, overview = (out.parent, out.name) if is_one_file else (out, INDEX)
    pages = f"{out.stem}-pages" if is_one_file else "pages"
    shown = [entry for entry in site.entries if entry.is_news or entry is site.start]
    files = {entry: f"{number}.html" for number, entry in enumerate(shown, 1)}
    graph = structure(site, {entry: f"./{quote_name(pages)}/{file}" for entry, file in files.items()})
    library = {"licence": vendored("cytoscape/LICENSE"), "script": vendored("cytoscape/cytoscape.min.js")}

    def is_signed(path: str) -> bool:
        return (root / path).is_file() and is_diff((root / path).read_bytes())

    with writing_into(root, "diff", is_signed=is_signed) as folder:
        for earlier in (root / pages).glob("[0-9]*.html"):
            folder.remove(f"{pages}/{earlier.name}")
        folder.put(overview, render("structure.html", graph=graph, colours=COLOURS, library=library).encode())
        if not is_one_file:
            folder.put(_AS_JSON, json.dumps(graph).encode() + b"\n")
            folder.put(_AS_DOT, as_dot(graph).encode())
        _put_pages(site, files, folder, pages, f"../{quote_name(overview)}", viewer, progress)
    return root / overview


def _put_pages(
    site: SiteComparison,
    files: dict[Entry, str],
    folder: OutputFolder,
    pages: str,
    up: str,
    viewer: str,
    progress: Progress,
) -> None:
    def onward(url: str, is_old: bool) -> tuple[str, str] | None:
        entry = site.entry_at(url, is_old)
        if entry is None or not entry.is_news or entry is current:
            return None
        return files[entry], f"That page: {entry.status if entry.differences else 'moved'}"

    for done, (current, file) in enumerate(files.items()):
        progress("Writing", done, len(files))
        folder.put(f"{pages}/{file}", show(site.compare(current), folder.root / pages, onward, up, viewer))
