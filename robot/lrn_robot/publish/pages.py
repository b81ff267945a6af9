"""Writing a site's rewritten pages: in place, or into a copy."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple

from lrn_core.addresses.paths import is_page, is_web_url
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.html.outside import OutsideLink
from lrn_core.html.page import Page
from lrn_core.settings.model import Settings
from lrn_core.visibility.folders import Folder
from lrn_robot.publish import protection as markup
from lrn_robot.publish.manifest import READ_ONLY, Writers
from lrn_robot.publish.output import OutputFolder, writing_into
from lrn_robot.publish.peers import Peers, Tables
from lrn_robot.publish.protection import Markup, Protection
from lrn_robot.publish.rewriting import Rewriter
from lrn_robot.site.folder import Listing, exporter_of
from lrn_robot.site.left_out import about_private
from lrn_robot.site.model import digest_of_bytes
from lrn_robot.site.survey import Survey
from lrn_robot.support.findings import Finding, Progress, error, warning


class Linked(NamedTuple):
    links: int
    pages: list[str]
    findings: list[Finding]
    linking: list[str]  # the pages that have such links, changed or not
    digests: dict[str, str]  # of those that were changed


def rewrite_links(
    infostructure: Infostructure,
    settings: Settings,
    survey: Survey,
    tables: Tables,
    out: Path | None,
    dry_run: bool,
    progress: Progress,
) -> Linked:
    """Rewrites a site's logical and protected links: in place, or into a copy in `out`."""
    peers = Peers(infostructure, settings, tables)
    rewriter = Rewriter(settings, peers)
    pages = survey.pages | survey.unnamed_pages
    protection = Protection(infostructure, settings, tables.built[infostructure.name].records)
    changed, linking, protected = {}, [], 0
    findings: list[Finding] = []
    # A crawl may find both `guide` and `guide/intro`. With clean URLs, guide.html answers for the first.
    folders = survey.folders() if out else set()
    places = {path: f"{path}.html" if path in folders else path for path in sorted(survey.present)}
    with _destination(infostructure, settings, out, dry_run) as folder:
        if folder and out:
            _copy(survey, places, folder, Writers.of(infostructure.name), progress)
        for done, path in enumerate(places):
            progress("Checking links", done, len(places))
            page = pages.get(path)
            markups = dict(protection.changes(path, page)) if page else {}
            if page and (markups or rewriter.concerns(page)):
                original = survey.site.stored(path).read_bytes()
                data, links = _rewritten(path, page, original, markups, rewriter)
                protected += links
                linking.append(path)
                if folder and not folder.edit(places[path], data):
                    findings.append(error(path, READ_ONLY))
                elif data != original:
                    changed[path] = digest_of_bytes(data)

    file = infostructure.settings_file.name
    findings += rewriter.findings
    findings += _about_leftovers(out, infostructure, settings, survey) if out and not dry_run else []
    findings += _about_peers(peers, settings, file)
    if changed and settings.base_url and not out:
        problem = f"{len(changed)} crawled pages have links to rewrite. Use --out DIR for a rewritten copy."
        return Linked(0, [], [*findings, warning(file, problem, settings.line_of("base"))], linking, {})
    return Linked(rewriter.changed + protected, list(changed), findings, linking, changed)


def _about_peers(peers: Peers, settings: Settings, file: str) -> Iterator[Finding]:
    for peer in peers.used():
        line = settings.line_of("links", peer.name)
        if peer.trouble:
            yield warning(file, f"{peer.trouble}. Links to {peer.name} were written unchecked.", line)
        elif settings.site and not is_web_url(peer.lrn):
            problem = f"links to {peer.lrn} work only if {settings.site} passes them to the resolver."
            yield warning(file, f"{problem} Set `lrn:` of {peer.name} to its full URL.", line)


def _destination(
    infostructure: Infostructure, settings: Settings, out: Path | None, dry_run: bool
) -> AbstractContextManager[OutputFolder | None]:
    if out and not dry_run:
        return writing_into(out, "build", True, lambda path: is_page(path) and bool(exporter_of(out / path)))
    if settings.base_folder and not dry_run:
        return writing_into(infostructure.base(settings.base_folder), "build")
    return nullcontext()


def _copy(
    survey: Survey, places: dict[str, str], folder: OutputFolder, writers: Writers, progress: Progress
) -> None:
    folder.redo(writers.build)
    folder.redo(writers.copy)
    for done, (path, place) in enumerate(places.items()):
        progress("Copying", done, len(places))
        folder.put(place, survey.site.stored(path), writers.build)


def _about_leftovers(
    out: Path, infostructure: Infostructure, settings: Settings, survey: Survey
) -> list[Finding]:
    paths = Listing(Folder(out, infostructure.directory)).paths
    return about_private(out, paths, settings.exclude, survey.site.private)


def _rewritten(
    path: str, page: Page, data: bytes, markups: dict[OutsideLink, Markup], rewriter: Rewriter
) -> tuple[bytes, int]:
    """Returns a page's new bytes, with the number of links that were protected or released."""
    try:
        data, links = markup.apply(data, page.charset, markups) if markups else (data, 0)
        return rewriter.rewrite(path, page, data), links  # an original that came back may be under `was:`
    except LrnError as refusal:
        raise LrnError(str(refusal), file=path) from None
