"""Saved versions as people use them: saving, listing, pruning and exporting."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from lrn_core import __version__, limits
from lrn_core.addresses.paths import is_web_url, without_fragment
from lrn_core.atomic import replacing
from lrn_core.data.archive import Archive, Capture, Version, as_of
from lrn_core.data.database import Database
from lrn_core.data.places import key_of
from lrn_core.data.schema import followers, targets, versions
from lrn_core.durations import as_iso
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure, infostructures
from lrn_core.lookup.opening import open_table
from lrn_core.media import HTML
from lrn_core.names.record import State
from lrn_robot.archive.inspecting import capture_of, why_forbidden
from lrn_robot.archive.references import OWN, capture_own, own_url
from lrn_robot.net.client import Client
from lrn_robot.net.robotstxt import Gate
from lrn_robot.net.verdicts import GOOD
from lrn_robot.net.visits import Visit
from lrn_robot.site.survey import Survey
from lrn_robot.support.findings import Progress
from lrn_robot.support.memory import batches

_SAVED_BY_HAND = "a later version was saved by hand"
_PAGES_AT_ONCE = 100


def remember(directory: Path, url: str, trusted: list[str]) -> tuple[Version, bool]:
    """Saves a version of a page, and returns it with whether it is new."""
    capture = _fetch(url, trusted) if is_web_url(url) else capture_own(directory, url)
    with Database(directory) as database, database.writing(alone=True) as connection:
        version = Archive(connection).add(url, capture, now := database.now())
        # A watcher takes its copy for the newest version. This makes it fetch and save the page again.
        is_behind = (targets.c.key == key_of(url)) & (targets.c.copy != version.number)
        stale = update(targets).where(is_behind)
        connection.execute(stale.values(etag="", last_modified="", copy_note=_SAVED_BY_HAND))
    return version, version.taken == now


def _fetch(url: str, trusted: list[str]) -> Capture:
    limit = limits.OUTSIDE_FILE_BYTES
    with Client(trusted) as client:
        verdict, reply, gist, _ = Visit(client, Gate(client)).look(url, lambda media_type: limit)
    if verdict != GOOD or reply is None:
        raise LrnError(f"cannot save {url}: {verdict.reason}")
    if reason := why_forbidden(reply, gist):
        raise LrnError(f"cannot save {url}: {reason}")
    if not reply.is_whole:
        raise LrnError(f"cannot save {url}: it is over the limit of {reply.limit_passed(limit)}")
    return capture_of(reply)


def keep_history(infostructure: Infostructure, survey: Survey, progress: Progress) -> None:
    """Saves a version of each of an infostructure's own pages that has changed."""
    with Database(infostructure.directory) as database:
        now = database.now()
        for done, paths in enumerate(batches(survey.pages, _PAGES_AT_ONCE)):
            progress("Saving versions", done * _PAGES_AT_ONCE, len(survey.pages))
            urls = {path: own_url(infostructure.name, path) for path in paths}
            captures = {
                url: Capture(survey.site.stored(path).read_bytes(), HTML, survey.pages[path].charset, url)
                for path, url in urls.items()
            }
            with database.writing(alone=True) as connection:
                Archive(connection).add_all(captures, now)


def addresses_of(directory: Path, url: str) -> list[str]:
    """Returns where a page is now, and then, for one of an infostructure's own, where it was before."""
    name, _, path = url.removeprefix(OWN).partition("/")
    infostructure = infostructures(directory).get(name) if url.startswith(OWN) else None
    if infostructure is None:
        return [url]
    moves = {
        record.name: record.location.path
        for record, _ in open_table(infostructure).old_pages()
        if record.state is State.MOVED and record.location and not record.location.fragment
    }
    now = moves.get(unquote(path), unquote(path))
    return [own_url(name, page) for page in (now, *(old for old, new in moves.items() if new == now != old))]


def readers_copy(database: Database, url: str) -> tuple[int | None, str]:
    """Returns the number of the version that readers get in an outage, and why it is none or no newer."""
    query = select(targets.c.copy, targets.c.copy_note).where(targets.c.key == key_of(url))
    with database.reading() as connection:
        number, note = connection.execute(query).first() or (None, "")
    return number, note


def holdings(database: Database, url: str | None = None) -> list[dict[str, Any]]:
    """Returns a summary of the saved versions of each URL, or of one."""
    facts = (func.count(), func.max(versions.c.taken), func.sum(func.length(versions.c.data)))
    query = select(versions.c.url, *facts).group_by(versions.c.url).order_by(versions.c.url)
    with database.reading() as connection:
        rows = connection.execute(query.where(versions.c.key == key_of(url)) if url else query).all()
    return [
        {"url": url, "versions": count, "latest": as_iso(latest), "stored": size}
        for url, count, latest, size in rows
    ]


def prune(database: Database, url: str, keep: int | None, age: float | None, dry_run: bool) -> int:
    """Removes old versions that neither `keep` nor `age` keeps, and returns how many."""
    with database.writing(alone=True) as connection:
        history = Archive(connection).history(url)
        copy = connection.scalar(select(targets.c.copy).where(targets.c.key == key_of(url)))
        kept = [version.number for version in history[-(keep or 1) :]] + ([copy] if copy else [])
        seen = connection.scalar(select(func.min(followers.c.seen)).where(followers.c.key == key_of(url)))
        moments = filter(None, [seen, age and database.now() - age]) if history else ()
        kept += [(as_of(history, moment) or history[0]).number for moment in moments]
        # Only from the old end, on which no delta depends.
        older = (versions.c.key == key_of(url)) & (versions.c.number < min(kept, default=0))
        return _delete(connection, older, dry_run)


def remove(database: Database, url: str, dry_run: bool) -> int:
    """Removes all of a URL's versions, and returns how many."""
    with database.writing(alone=True) as connection:
        if not dry_run:
            # Without its validators, a watched page is fetched in full, and so gets a copy again.
            target = update(targets).where(targets.c.key == key_of(url))
            connection.execute(target.values(copy=None, etag="", last_modified=""))
        return _delete(connection, versions.c.key == key_of(url), dry_run)


def _delete(connection: Connection, which: ColumnElement[bool], dry_run: bool) -> int:
    if dry_run:
        return connection.execute(select(func.count()).where(which)).scalar_one()
    return connection.execute(delete(versions).where(which)).rowcount


def export_warc(database: Database, urls: Iterable[str], file: Path) -> int:
    """Writes versions to a WARC file, and returns how many. With no headers kept, they are `resource`s."""
    from warcio.warcwriter import WARCWriter

    count = 0
    with replacing(file) as draft, draft.open("wb") as stream:
        writer = WARCWriter(stream, gzip=file.suffix.lower() == ".gz", warc_version="1.1")
        about = {"software": f"WebLinker/{__version__}"}
        writer.write_record(writer.create_warcinfo_record(file.name, about))
        for url in urls:
            with database.reading() as connection:
                archive = Archive(connection)
                for version in archive.history(url):
                    record = writer.create_warc_record(
                        without_fragment(version.found_at) or url,
                        "resource",
                        payload=io.BytesIO(archive.read(version)),
                        length=version.size,
                        warc_content_type=_content_type(version),
                        warc_headers_dict={"WARC-Date": as_iso(version.taken)},
                    )
                    writer.write_record(record)
                    count += 1
    return count


def _content_type(version: Version) -> str:
    return f"{version.media_type}; charset={version.charset}" if version.charset else version.media_type
