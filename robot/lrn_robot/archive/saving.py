"""Putting versions into the archive by hand, and at a build."""

from pathlib import Path

from sqlalchemy import update

from lrn_core import limits
from lrn_core.addresses.paths import is_web_url
from lrn_core.data.archive import Archive, Capture, Version
from lrn_core.data.database import Database
from lrn_core.data.places import key_of
from lrn_core.data.schema import targets
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.media import HTML
from lrn_robot.archive.inspecting import capture_of, why_forbidden
from lrn_robot.archive.live import capture_own
from lrn_robot.archive.references import own_url
from lrn_robot.net.client import Client
from lrn_robot.net.robotstxt import Gate
from lrn_robot.net.verdicts import GOOD
from lrn_robot.net.visiting import Visit
from lrn_robot.site.survey import Site
from lrn_robot.support.batching import batches
from lrn_robot.support.findings import Progress

_OVERTAKEN = "a later version was saved by hand"
_PAGES_AT_ONCE = 100


def remember(directory: Path, url: str, trusted: list[str]) -> tuple[Version, bool]:
    """With whether that version is a new one."""
    capture = _captured(url, trusted) if is_web_url(url) else capture_own(directory, url)
    with Database(directory) as database, database.writing(alone=True) as connection:
        version = Archive(connection).add(url, capture, now := database.now())
        # A watcher takes its copy for the newest version. This makes it fetch and save the page again.
        is_behind = (targets.c.key == key_of(url)) & (targets.c.copy != version.number)
        connection.execute(
            update(targets).where(is_behind).values(etag="", last_modified="", copy_note=_OVERTAKEN)
        )
    return version, version.taken == now


def _captured(url: str, trusted: list[str]) -> Capture:
    with Client(trusted) as client:
        verdict, reply, gist, _ = Visit(client, Gate(client)).look(
            url, lambda media_type: limits.OUTSIDE_FILE_BYTES
        )
    if verdict != GOOD or reply is None:
        raise LrnError(f"cannot save {url}: {verdict.reason}")
    if reason := why_forbidden(reply, gist):
        raise LrnError(f"cannot save {url}: {reason}")
    if not reply.is_whole:
        raise LrnError(
            f"cannot save {url}: it is over the limit of {reply.limit_passed(limits.OUTSIDE_FILE_BYTES)}"
        )
    return capture_of(reply)


def keep_history(infostructure: Infostructure, site: Site, progress: Progress) -> None:
    with Database(infostructure.directory) as database:
        now = database.now()
        for done, paths in enumerate(batches(site.pages, _PAGES_AT_ONCE)):
            progress("Saving versions", done * _PAGES_AT_ONCE, len(site.pages))
            urls = {path: own_url(infostructure.name, path) for path in paths}
            captures = {
                url: Capture(site.stored(path).read_bytes(), HTML, site.pages[path].charset, url)
                for path, url in urls.items()
            }
            with database.writing(alone=True) as connection:
                Archive(connection).add_all(captures, now)
