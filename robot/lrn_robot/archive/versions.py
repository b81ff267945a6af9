"""The archive as a whole: what it holds, pruning it, and taking it elsewhere."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from lrn_core import __version__
from lrn_core.atomic import replacing
from lrn_core.data.archive import Archive, Version, as_of
from lrn_core.data.database import Database
from lrn_core.data.places import key_of
from lrn_core.data.schema import followers, targets, versions
from lrn_core.durations import as_iso


def holdings(database: Database, url: str | None = None) -> list[dict[str, Any]]:
    facts = (func.count(), func.max(versions.c.taken), func.sum(func.length(versions.c.data)))
    query = select(versions.c.url, *facts).group_by(versions.c.url).order_by(versions.c.url)
    with database.reading() as connection:
        rows = connection.execute(query.where(versions.c.key == key_of(url)) if url else query).all()
    return [
        {"url": url, "versions": count, "latest": as_iso(latest), "stored": size}
        for url, count, latest, size in rows
    ]


def prune(database: Database, url: str, keep: int | None, age: float | None, dry_run: bool) -> int:
    """With both rules, only what neither keeps goes. It takes from the old end, on which nothing depends."""
    with database.writing(alone=True) as connection:
        history = Archive(connection).history(url)
        copy = connection.scalar(select(targets.c.copy).where(targets.c.key == key_of(url)))
        kept = [version.number for version in history[-(keep or 1) :]] + ([copy] if copy else [])
        seen = connection.scalar(select(func.min(followers.c.seen)).where(followers.c.key == key_of(url)))
        moments = filter(None, [seen, age and database.now() - age]) if history else ()
        kept += [(as_of(history, moment) or history[0]).number for moment in moments]
        older = (versions.c.key == key_of(url)) & (versions.c.number < min(kept, default=0))
        return _delete(connection, older, dry_run)


def remove(database: Database, url: str, dry_run: bool) -> int:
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
    """As `resource` records, since the headers of the responses were not kept."""
    from warcio.warcwriter import WARCWriter

    count = 0
    with replacing(file) as draft, draft.open("wb") as stream:
        writer = WARCWriter(stream, gzip=file.suffix.lower() == ".gz", warc_version="1.1")
        writer.write_record(
            writer.create_warcinfo_record(file.name, {"software": f"WebLinker/{__version__}"})
        )
        for url in urls:
            with database.reading() as connection:
                archive = Archive(connection)
                for version in archive.history(url):
                    record = writer.create_warc_record(
                        version.found_at.partition("#")[0] or url,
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
