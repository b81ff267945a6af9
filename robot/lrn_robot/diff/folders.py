"""Two folders as states to compare, with their pages paired by what they say."""

from functools import cache, partial
from pathlib import Path

from lrn_core.addresses.host import Host
from lrn_core.addresses.paths import INDEX, Location, is_page, with_index
from lrn_core.addresses.urls import Root
from lrn_core.errors import LrnError
from lrn_core.html.page import Detail
from lrn_core.media import IMAGE_SUFFIXES
from lrn_robot.archive.snapshots import of_file
from lrn_robot.diff.pairing import successors_of
from lrn_robot.diff.sites import SiteComparison, State
from lrn_robot.site.bases import AdHocFolder
from lrn_robot.site.folder import FolderSite
from lrn_robot.site.model import digest_of
from lrn_robot.site.survey import Survey
from lrn_robot.support.findings import Progress


def compare_folders(
    directory: Path, old: Path, new: Path, exclude: list[str], progress: Progress
) -> SiteComparison:
    before = _read(AdHocFolder(old, directory, exclude, edition_of=new), progress)
    after = _read(AdHocFolder(new, directory, exclude, edition_of=old), progress)
    progress("Pairing pages", 0, None)
    return SiteComparison(_state(old, before), _state(new, after), successors_of(before, after), progress)


def _read(folder: AdHocFolder, progress: Progress) -> Survey:
    survey = Survey(FolderSite(folder, None, Host(), Detail.TEXT, progress))
    survey.read()
    unread = next((path for path, why in survey.unread.items() if why.is_transient or why.is_notable), None)
    if unread:
        cause = f"it could not be read, as {survey.unread[unread].reason}"
        raise LrnError(cause, "Mend it, or --exclude it.", file=folder.root / unread)
    if not survey.pages:
        raise LrnError("there are no pages here", file=folder.root)
    return survey


def _state(folder: Path, survey: Survey) -> State:
    root = Root(folder.absolute().as_uri().rstrip("/") + "/")

    @cache
    def name_of(url: str) -> str:
        """Returns what a link is compared by. `/` is the folder; an image is known by its bytes, anywhere."""
        path = root.path_of(url)
        if path is None and url.startswith("file:"):
            path = Root("file:///").path_of(url)
        if path is None:
            return url
        path = survey.known_as(with_index(path))
        if path in survey.redirects:
            return survey.known_as(Location.of(survey.redirects[path].target).path)
        if path in survey.present and path.lower().endswith(IMAGE_SUFFIXES):
            return digest_of(survey.site.stored(path))
        _, mark, query = url.partition("?")
        return path if is_page(path) else path + mark + query

    pages = {path: partial(of_file, folder.absolute() / path, str(folder / path)) for path in survey.pages}
    start = survey.known_as(INDEX)
    start = start if start in pages else min(pages, key=lambda path: (path.count("/"), path))
    return State(str(folder), start, dict(pages), name_of)
