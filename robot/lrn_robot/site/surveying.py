"""From an infostructure's settings to its site."""

import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from lrn_core.addresses.paths import Location, is_elsewhere
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.names.file import read_names
from lrn_core.names.record import Kind, Records, is_file_name
from lrn_core.settings.model import Settings
from lrn_core.visibility.folders import PublicFolder
from lrn_core.visibility.kinds import Why
from lrn_core.visibility.patterns import Patterns
from lrn_robot.site.folder import Listing, read_folder
from lrn_robot.site.journal import settle_if_interrupted
from lrn_robot.site.root import Root
from lrn_robot.site.survey import Site
from lrn_robot.support.findings import Progress

# The author has taken these out, so their content may live on elsewhere.
_LOST_WITH_THEIR_NAMES = (Why.EXCLUDED, Why.GUARDED, Why.OUTSIDE)


def public_folder(infostructure: Infostructure, settings: Settings) -> PublicFolder | None:
    if not settings.base_folder:
        return None
    records = cache(partial(read_names, infostructure.names_file))
    pinned = {Location.of(target).path for target in settings.names.values()}

    def has_name(path: str) -> bool:
        return path in pinned or is_file_name(records().get(path))

    root = infostructure.base(settings.base_folder)
    return PublicFolder(root, infostructure.directory, settings.publishing, has_name)


def survey(
    infostructure: Infostructure,
    settings: Settings,
    records: Records,
    listing: Listing | None,
    spool: Callable[[], Path],
    with_assets: bool,
    progress: Progress,
) -> Site:
    """Reads the site, or refuses: a base that yields no page must not make every name lost.

    `listing` is the folder's, if the caller has it. `spool` makes a folder for what a crawl fetches.
    """
    known = {record.name for record in records.values() if record.kind is Kind.PATH}
    targets = [*settings.names.values(), *(record.target for record in records.values() if record.resolves)]
    known.update(Location.of(target).path for target in set(targets) if not is_elsewhere(target))

    def refusal(cause: str, fix: str) -> LrnError:
        line = settings.line_of("base")
        return LrnError(cause, f"No name was changed. {fix}", file=infostructure.settings_file, line=line)

    if folder := public_folder(infostructure, settings):
        if not folder.root.is_dir():
            raise refusal(
                f"the base {folder.root} is not a folder", "Generate the site first, or correct `base`."
            )
        settle_if_interrupted(folder.root)
        site = read_folder(
            listing or Listing(folder), Root(settings.site), Patterns(settings.unnamed), known, progress
        )
        site.withheld = _withheld(folder, records, site)
    elif settings.base:
        from lrn_robot.site.crawl import crawl

        site = crawl(settings, known, spool(), with_assets, progress)
    elif any(record.is_address and record.content for record in records.values()):
        raise refusal("there is no `base`, though pages have been published", "Put `base` back.")
    else:
        return Site(Root(settings.site), Path)

    if not site.pages:
        cause = f"the base {settings.base} has no pages{_reason(site, settings.start_paths[0], folder)}"
        raise refusal(cause, "Generate the site first, or correct `base` and `start`.")
    site.forget_inner_links()
    return site


def _withheld(folder: PublicFolder, records: Records, site: Site) -> dict[str, Why]:
    absent = (name for name, record in records.items() if is_file_name(record) and name not in site.present)
    reasons = {path: folder.why_private(path) for path in absent if os.path.isfile(folder.root / path)}
    return {path: why for path, why in reasons.items() if why and why not in _LOST_WITH_THEIR_NAMES}


def _reason(site: Site, start: str, folder: PublicFolder | None) -> str:
    if folder and (folder.root / start).is_file() and (why := folder.why_private(start)):
        return f": {start} is {why}"
    if start in site.redirects:
        return f": {start} redirects to {site.redirects[start].target}"
    return f": {start} could not be read, as {site.unread[start].reason}" if start in site.unread else ""
