"""Writing the compiled form."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from urllib.parse import urlsplit

from lrn_core.addresses.host import reader_url
from lrn_core.addresses.paths import Location, quote_name
from lrn_core.atomic import replacing
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.lookup import rule_index
from lrn_core.lookup.resolving import Outcome, answer_of
from lrn_core.lookup.sources import Sources, is_damaged, open_compiled, seal
from lrn_core.lookup.table import (
    BATCH,
    CELL_SEPARATOR,
    INDEXES,
    SCHEMA,
    WATCHED,
    About,
    Serving,
    fold,
    is_listed,
    search_line,
)
from lrn_core.names.file import load_names, to_row
from lrn_core.names.pins import apply_pins
from lrn_core.names.public import public_records
from lrn_core.names.record import Kind, Record, Records, State
from lrn_core.rules.file import load_rules
from lrn_core.settings.file import load_settings
from lrn_core.settings.model import Settings


def refresh_compiled(infostructure: Infostructure, published: Records | None = None) -> None:
    """`published` is what the names file holds, if the caller has that in hand."""
    sources = Sources.read(infostructure)
    if _is_compiled(infostructure, sources):
        return
    infostructure.make_cache()
    try:
        with replacing(infostructure.compiled_file) as draft:
            with closing(sqlite3.connect(draft)) as database:
                database.execute("PRAGMA journal_mode = OFF")
                _fill(database, infostructure, sources, published)
            seal(draft)
    except (OSError, sqlite3.OperationalError) as error:
        # On Windows a running resolver holds the old file. It sees that it is old, and reads the sources.
        is_held = isinstance(error, PermissionError) and getattr(error.__cause__, "filename2", None)
        if not is_held:
            cause = getattr(error, "strerror", None) or str(error)
            raise LrnError(
                cause, "Mend that, then run `lrn index`.", file=infostructure.compiled_file
            ) from None


def _is_compiled(infostructure: Infostructure, sources: Sources) -> bool:
    compiled = None if is_damaged(infostructure.compiled_file) else open_compiled(infostructure)
    if compiled is None:
        return False
    with closing(compiled):
        return (compiled.about.stamp, compiled.about.digest) == (sources.stamp, sources.digest)


def compile_in_memory(infostructure: Infostructure, sources: Sources) -> sqlite3.Connection:
    database = sqlite3.connect(":memory:", check_same_thread=False)
    _fill(database, infostructure, sources)
    return database


def _fill(
    database: sqlite3.Connection,
    infostructure: Infostructure,
    sources: Sources,
    published: Records | None = None,
) -> None:
    settings = load_settings(sources.settings, infostructure.settings_file)
    if published is None:
        published = {} if sources.names is None else load_names(sources.names, infostructure.names_file)
    records = public_records(apply_pins(published, settings.names, today=""), settings.exclude)
    listed = sorted(filter(is_listed, records.values()), key=_listing_order)
    serving = _serving(settings, records)
    start = records.get(serving.start)
    title = start.description if start else ""
    imported = [] if sources.rules is None else load_rules(sources.rules, infostructure.rules_file).rules
    rules = settings.rule_book(infostructure.settings_file.name).rules + imported
    states: dict[str, int] = Counter(record.state for record in records.values())
    about = About(
        sources.stamp, sources.digest, title, len(listed), states, len(rules), sources.names is not None
    )

    database.executescript(SCHEMA)
    facts = {"serving": serving._asdict(), "about": about._asdict()}
    database.execute("INSERT INTO about VALUES (?)", [json.dumps(facts)])
    old_anchors = list(_old_anchors(records)) if settings.forward else []
    origins = {origin for _, origin, _ in old_anchors}
    names = (
        (key, fold(r.name), CELL_SEPARATOR.join(to_row(r)))
        for key, r in sorted((quote_name(name), record) for name, record in records.items())
    )
    database.executemany("INSERT INTO names VALUES (?, ?, ?)", names)
    shortcuts = ((name, _shortcut(records[name], serving, origins)) for name in sorted(records))
    database.executemany("INSERT INTO shortcuts VALUES (?, ?)", (row for row in shortcuts if row[1]))
    database.executemany("INSERT INTO listing VALUES (?, ?)", enumerate(quote_name(r.name) for r in listed))
    database.executemany("INSERT INTO searchable VALUES (?, ?)", _searchable(listed))
    database.executemany("INSERT INTO strays VALUES (?, ?, ?)", old_anchors)
    database.executemany("INSERT INTO rules VALUES (?, ?, ?)", rule_index.to_rows(rules))
    database.executescript(INDEXES)
    database.commit()


def _shortcut(record: Record, serving: Serving, origins_of_strays: set[str]) -> str | None:
    answer = answer_of(record, as_asked=True)
    is_plain = answer.outcome is Outcome.MOVED or (answer.outcome is Outcome.FOUND and not serving.inline)
    is_seldom_asked_for = record.kind is Kind.ANCHOR
    if not is_plain or is_seldom_asked_for or record.name in origins_of_strays:
        return None
    target = reader_url("./", answer.target)
    if record.is_watched and target != answer.target:  # its health is filed under the spelling in the table
        return None
    return f"{answer.status}{WATCHED if record.is_watched else ' '}{target}"


def _searchable(listed: list[Record]) -> Iterator[tuple[int, str]]:
    for first in range(0, len(listed), BATCH):
        yield first, "\n".join(map(search_line, listed[first : first + BATCH]))


def _serving(settings: Settings, records: Records) -> Serving:
    start, host = settings.start_paths[0], settings.host.rules
    if not settings.start:
        start = next(filter(records.__contains__, host.files_meant_by(start)), start)
    return Serving(
        folder=settings.base_folder,
        site=settings.hosted_at,
        lrn=settings.lrn,
        start=start,
        host=host,
        root=urlsplit(settings.root_url or settings.base_url or "/").path,
        publishing=settings.publishing,
        inline=settings.deliver == "inline",
        forward=settings.forward,
    )


def _listing_order(record: Record) -> tuple[str, bool, bool, str]:
    page, _, fragment = record.target.partition("#")
    is_own_path = record.kind is Kind.PATH and record.state is State.LIVE
    return page, not is_own_path, bool(fragment), fold(record.name)


def _old_anchors(records: Records) -> Iterator[tuple[str, str, str]]:
    for record in records.values():
        if record.kind is Kind.ANCHOR and record.state is not State.LIVE:
            origin = _page_of_anchor(record.name, records)
            if origin is None:
                continue
            arrival = origin.location if origin.resolves else Location(origin.name)
            if arrival:
                yield arrival.path, origin.name, quote_name(record.name)


def _page_of_anchor(name: str, records: Records) -> Record | None:
    """A file's own name may hold a `#` too."""
    pages = (records.get(name[:end]) for end, character in enumerate(name) if character == "#")
    return next((page for page in pages if page and page.kind is Kind.PATH), None)
