"""Writing a site's rewritten pages: in place, or into a copy."""

from pathlib import Path
from typing import NamedTuple

from lrn_core.addresses import is_web_url
from lrn_core.atomic import copy_file, write_if_changed
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.html.outside import OutsideLink
from lrn_core.html.page import Page
from lrn_core.settings.model import Settings
from lrn_robot.findings import Finding, Progress, warning
from lrn_robot.linking.peers import Peers, Tables
from lrn_robot.linking.rewriting import Rewriter
from lrn_robot.protecting import markup
from lrn_robot.protecting.protection import Markup, Protection
from lrn_robot.traversal.folder import private_leftovers
from lrn_robot.traversal.site import Site, digest_of_bytes


class Linked(NamedTuple):
    links: int
    pages: list[str]
    findings: list[Finding]
    linking: list[str]  # the pages that have such links, changed or not
    digests: dict[str, str]  # of those that were changed


def link(
    infostructure: Infostructure,
    settings: Settings,
    site: Site,
    tables: Tables,
    out: Path | None,
    dry_run: bool,
    progress: Progress,
) -> Linked:
    peers = Peers(infostructure, settings, tables)
    rewriter = Rewriter(settings, peers)
    pages = site.pages | site.unnamed_pages
    protection = Protection(infostructure, settings, tables.built[infostructure.name][1])
    changed, linking, protected = {}, [], 0
    # A crawl may find both `guide` and `guide/intro`. With clean URLs, guide.html answers for the first.
    folders = site.folders() if out else set()
    for done, path in enumerate(sorted(site.present)):
        progress("Copying" if out else "Checking links", done, len(site.present))
        source, data = site.stored(path), None
        page = pages.get(path)
        markups = dict(protection.changes(path, page)) if page else {}
        if page and (markups or rewriter.concerns(page)):
            original = source.read_bytes()
            data, links = _rewritten(path, page, original, markups, rewriter)
            protected += links
            linking.append(path)
            if data != original:
                changed[path] = digest_of_bytes(data)
        if dry_run:
            continue
        if out:
            copy_file(source, out / (f"{path}.html" if path in folders else path), data)
        elif data and settings.base_folder:
            write_if_changed(source, data)

    file = infostructure.settings_file.name
    findings = list(rewriter.findings)
    findings += private_leftovers(out, infostructure.directory, settings.exclude) if out else []
    for peer in peers.used():
        line = settings.line_of("links", peer.name)
        if peer.trouble:
            findings.append(
                warning(file, f"{peer.trouble}. Links to {peer.name} were written unchecked.", line)
            )
        elif settings.site and not is_web_url(peer.lrn):
            problem = f"links to {peer.lrn} work only if {settings.site} passes them to the resolver."
            findings.append(warning(file, f"{problem} Set `lrn:` of {peer.name} to its full URL.", line))
    if changed and settings.base_url and not out:
        problem = f"{len(changed)} crawled pages have links to rewrite. Use --out DIR for a rewritten copy."
        return Linked(0, [], [*findings, warning(file, problem, settings.line_of("base"))], linking, {})
    return Linked(rewriter.changed + protected, list(changed), findings, linking, changed)


def _rewritten(
    path: str, page: Page, data: bytes, markups: dict[OutsideLink, Markup], rewriter: Rewriter
) -> tuple[bytes, int]:
    """With the number of links that were protected or released."""
    try:
        data, links = markup.apply(data, page.charset, markups) if markups else (data, 0)
        return rewriter.rewrite(path, page, data), links  # an original that came back may be under `was:`
    except LrnError as error:
        raise LrnError(str(error), file=path) from None
