"""Adding a static export to a built site, without harming what the generator wrote."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from lrn_core import environment
from lrn_core.addresses import INDEX, STATIC_FULL_TABLE, STATIC_TABLE, is_page, is_web_url
from lrn_core.atomic import copy_file, write_if_changed
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.html.editing import Editor
from lrn_core.html.links import is_logical
from lrn_core.html.page import GENERATOR, read_page
from lrn_core.lookup.sources import open_published
from lrn_core.lookup.table import Table
from lrn_core.names.record import State
from lrn_core.pages.render import set_forwarding
from lrn_core.settings.model import check_name
from lrn_core.visibility import PublicFolder
from lrn_robot.export.static import NOT_FOUND, StaticFiles
from lrn_robot.findings import Finding, Progress, warning
from lrn_robot.traversal.folder import Listing, private_leftovers


class Exported(NamedTuple):
    prefix: str
    files: int
    forwarding: int  # pages that carry the script
    kept: list[str]  # real files where the export would have put its own
    copied: int
    findings: list[Finding]


def export_static(
    infostructure: Infostructure, out: Path, prefix: str | None, progress: Progress
) -> Exported:
    table = open_published(infostructure)
    prefix = names_folder(table, prefix)
    _refuse_dead_links(table, prefix)
    ours = (out / prefix / file for file in (INDEX, STATIC_TABLE, STATIC_FULL_TABLE, "-"))
    if any(map(os.path.lexists, ours)) and not _exporter_of(out / prefix / INDEX):
        raise LrnError(
            f"{prefix} is part of the site", "Choose another folder for the names with --prefix.", file=out
        )
    copied = _copy_site(table, out)

    files = StaticFiles(table, prefix)
    written: set[str] = set()
    kept = []
    for done, (path, data) in enumerate(files):
        progress("Writing", done, None)
        if path in written:
            continue
        if _is_free(out, path):
            write_if_changed(out / path, data)
            written.add(path)
        elif path != NOT_FOUND:
            kept.append(path)

    forwarding = 0
    everything = PublicFolder(out, infostructure.directory, [], table.serving.despite_htaccess)
    pages = [path for path in Listing(everything).paths if is_page(path) and path not in written]
    for done, path in enumerate(pages):
        progress("Forwarding old links", done, len(pages))
        exporter = _exporter_of(out / path)
        if exporter == table.name:
            _remove_outdated(out / path)
        elif exporter is None:
            forwarding += _update_page(out / path, files, path)
    return Exported(prefix, len(written), forwarding, kept, copied, _about_site(table, out))


def _about_site(table: Table, out: Path) -> list[Finding]:
    findings = private_leftovers(out, table.infostructure.directory, table.serving.exclude)
    if table.about.rules:
        findings.append(
            warning(table.name, "has rules, which need a server. `lrn export netlify` or `nginx` has them.")
        )
    if flaw := next(_flaws(table, out), None):
        fix = "Generate the site, run `lrn build`, and export into that very folder or an empty one."
        findings.append(warning(str(out), f"is not the site that was built last: {flaw}. {fix}"))
    return findings


def _flaws(table: Table, out: Path) -> Iterator[str]:
    live = (record.location for record in table if record.is_address and record.state is State.LIVE)
    for path, places in groupby(sorted(filter(None, live)), key=lambda place: place.path):
        file = out / path
        page = read_page(file.read_bytes()) if is_page(path) and file.is_file() else None
        if not file.is_file() or (page and page.exported_by):
            yield f"it lacks {path}"
        elif page:
            yield from (f"it lacks {p.name}" for p in places if p.fragment and p.fragment not in page.ids)
            yield from (f"{path} still links to {link.url}" for link in page.links if is_logical(link.url))


def names_folder(table: Table, chosen: str | None) -> str:
    """By default the folder where the LRN says that the names are, so that one link serves both ways."""
    lrn, site = table.serving.lrn or "", table.serving.site or "/"
    within_site = lrn.removeprefix(site) if lrn.startswith(site) else ""
    try:
        return (
            check_name((chosen or within_site or f"{environment.prefix() or '/lrn'}/{table.name}").strip("/"))
            + "/"
        )
    except ValueError:
        raise LrnError(
            f"{chosen!r} cannot be the folder of the names", "Give one such as lrn/docs."
        ) from None


def _refuse_dead_links(table: Table, prefix: str) -> None:
    """Protected pages link to `lrn:`. Unless that is known to be another host's, the stubs must be there."""
    lrn, site = f"{table.serving.lrn}/", table.serving.site
    is_elsewhere = site and is_web_url(lrn) and not lrn.startswith(site)
    is_there = lrn == site + prefix if site else lrn.endswith(f"/{prefix}")
    if not is_elsewhere and not is_there and any(record.pages for record in table):
        cause = f"protected links lead to {lrn}, but their stubs would be in {prefix}"
        raise LrnError(cause, "Give the folder that this LRN names as --prefix, or set `site:`.")


def _copy_site(table: Table, out: Path) -> int:
    """An empty folder first gets the site itself."""
    folder = table.folder
    if folder is None or (out.is_dir() and any(out.iterdir())):
        return 0
    if out.resolve().is_relative_to(folder.root):
        raise LrnError(f"{out} is within the base", "Give the base itself, or a folder outside it.")
    paths = Listing(folder).paths
    for path in paths:
        copy_file(folder.root / path, out / path)
    return len(paths)


def _is_free(out: Path, path: str) -> bool:
    file = out / path
    if not file.resolve().is_relative_to(out.resolve()) or any(map(Path.is_file, file.parents)):
        return False
    if not os.path.lexists(file):
        return True
    return file.is_file() and (not is_page(path) or _exporter_of(file) is not None)


def _exporter_of(file: Path) -> str | None:
    data = file.read_bytes() if file.is_file() else b""
    return read_page(data).exported_by if GENERATOR.encode() in data else None


def _remove_outdated(file: Path) -> None:
    file.unlink()
    with suppress(OSError):  # the folder holds more
        os.removedirs(file.parent)


def _update_page(file: Path, files: StaticFiles, path: str) -> bool:
    data, routes = file.read_bytes(), files.routes(path)
    if routes or b"data-weblinker" in data.replace(b"\0", b""):
        editor = Editor(data)
        set_forwarding(editor, routes)
        write_if_changed(file, editor.result())
    return bool(routes)
