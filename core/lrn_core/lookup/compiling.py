"""Writing the compiled form."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from lrn_core.addresses.host import Style, reader_url
from lrn_core.addresses.paths import INDEX, TEXT_DIRECTIVE, Location, is_page, quote_name, without_fragment
from lrn_core.addresses.queries import split_query
from lrn_core.atomic import replacing
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.lookup import rule_index
from lrn_core.lookup.resolving import Outcome, answer_of
from lrn_core.lookup.searching import search_line
from lrn_core.lookup.sources import Sources, is_damaged, open_compiled, seal
from lrn_core.lookup.table import (
    BATCH,
    CELL_SEPARATOR,
    INDEXES,
    SCHEMA,
    WATCHED,
    About,
    OldAnchor,
    Serving,
    Table,
    fold,
    is_listed,
    page_named_by,
)
from lrn_core.names.file import load_names, to_row
from lrn_core.names.pins import apply_pins
from lrn_core.names.public import public_records
from lrn_core.names.questions import questions, tally
from lrn_core.names.record import Kind, Record, Records, State
from lrn_core.rules.file import load_rules
from lrn_core.rules.rule import Rule
from lrn_core.settings.file import load_settings
from lrn_core.settings.model import Settings


class _Contents(NamedTuple):
    settings: Settings
    records: Records
    rules: Sequence[Rule]
    is_built: bool = True
    stamp: Sequence[int] = ()
    digest: str = ""


def refresh_compiled(infostructure: Infostructure, published: Records | None = None) -> None:
    """Compiles the table, unless that is done. `published` is its records, if the caller has them."""
    sources = Sources.read(infostructure)
    if _is_compiled(infostructure, sources):
        return
    infostructure.make_cache()
    try:
        with replacing(infostructure.compiled_file) as draft:
            with closing(sqlite3.connect(draft)) as database:
                database.execute("PRAGMA journal_mode = OFF")
                _fill(database, _read(infostructure, sources, published))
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
    return _in_memory(_read(infostructure, sources))


def table_of(
    infostructure: Infostructure, settings: Settings, records: Records, rules: Sequence[Rule] = ()
) -> Table:
    """Returns a table that no files stand for, such as one that is only made to be exported."""
    return Table(infostructure, _in_memory(_Contents(settings, records, rules)))


def _in_memory(contents: _Contents) -> sqlite3.Connection:
    database = sqlite3.connect(":memory:", check_same_thread=False)
    _fill(database, contents)
    return database


def _read(infostructure: Infostructure, sources: Sources, published: Records | None = None) -> _Contents:
    settings = load_settings(sources.settings, infostructure.settings_file)
    if published is None:
        published = {} if sources.names is None else load_names(sources.names, infostructure.names_file)
    imported = [] if sources.rules is None else load_rules(sources.rules, infostructure.rules_file).rules
    rules = settings.rule_book(infostructure.settings_file.name).rules + imported
    return _Contents(settings, published, rules, sources.names is not None, sources.stamp, sources.digest)


def _fill(database: sqlite3.Connection, contents: _Contents) -> None:
    settings, published, rules, is_built, stamp, digest = contents
    records = public_records(apply_pins(published, settings.names, today=""), settings.exclude)
    listed = sorted(filter(is_listed, records.values()), key=_listing_order)
    serving = _serving(settings, records)
    start = records.get(serving.start)
    title = start.description if start else ""
    states: dict[str, int] = Counter(record.state for record in records.values())
    waiting = tally(questions(published.values()))
    about = About(list(stamp), digest, title, len(listed), states, len(rules), is_built, *waiting)

    database.executescript(SCHEMA)
    facts = {"serving": serving._asdict(), "about": about._asdict()}
    database.execute("INSERT INTO about VALUES (?)", [json.dumps(facts)])
    old_anchors = list(_old_anchors(records))
    origins = {anchor.origin for anchor in old_anchors}
    names = (
        (key, fold(r.name), CELL_SEPARATOR.join(to_row(r)))
        for key, r in sorted((quote_name(name), record) for name, record in records.items())
    )
    database.executemany("INSERT INTO names VALUES (?, ?, ?)", names)
    shortcuts = ((name, _shortcut(records[name], serving, origins)) for name in sorted(records))
    database.executemany("INSERT INTO shortcuts VALUES (?, ?)", (row for row in shortcuts if row[1]))
    database.executemany("INSERT INTO listing VALUES (?, ?)", enumerate(quote_name(r.name) for r in listed))
    database.executemany("INSERT INTO searchable VALUES (?, ?)", _searchable(listed, records))
    anchors = ((old.origin, old.fragment, old.arrival, quote_name(old.record.name)) for old in old_anchors)
    database.executemany("INSERT OR IGNORE INTO old_anchors VALUES (?, ?, ?, ?)", anchors)
    database.executemany("INSERT INTO old_pages VALUES (?, ?)", _old_pages(records, origins))
    database.executemany("INSERT INTO rules VALUES (?, ?, ?)", rule_index.to_rows(rules))
    database.executescript(INDEXES)
    database.commit()


def _shortcut(record: Record, serving: Serving, with_old_anchors: set[str]) -> str | None:
    """Returns the redirect that a name gives every request, if it has one."""
    answer = answer_of(record, as_asked=True)
    is_plain = answer.outcome is Outcome.MOVED or (answer.outcome is Outcome.FOUND and not serving.inline)
    is_seldom_asked_for = record.kind is Kind.ANCHOR
    if (
        not is_plain
        or is_seldom_asked_for
        or (with_old_anchors and page_named_by(record) in with_old_anchors)
    ):
        return None
    target = reader_url("./", serving.address_of(record))
    if record.is_watched and target != answer.target:  # its health is filed under the spelling in the table
        return None
    return f"{answer.status}{WATCHED if record.is_watched else ''} {target}"


def _searchable(listed: list[Record], records: Records) -> Iterator[tuple[int, str]]:
    @lru_cache(1)  # the list is in the order of pages
    def title_of(target: str) -> str:
        page = records.get(Location.of(target).path)
        return page.description if page else ""

    for first in range(0, len(listed), BATCH):
        batch = listed[first : first + BATCH]
        yield first, "\n".join(search_line(one, title_of(without_fragment(one.target))) for one in batch)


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
        style=_style(settings),
        cors=settings.cors,
        queries=sorted({key for name in records if "?" in name for key, _ in split_query(name)[1]}),
    )


def _style(settings: Settings) -> Style:
    """Returns how readers' addresses are spelt."""
    host = settings.host.rules
    if not settings.base:
        return Style()
    # Where the resolver serves the pages, `faq` is more likely to be a short name.
    is_clean = bool(settings.site) and (host.strips_html or bool(settings.host.clean_urls))
    return Style(hides_index=list(host.indexes[:1]) == [INDEX], hides_html=is_clean)


def _listing_order(record: Record) -> tuple[str, bool, bool, str]:
    page, _, fragment = record.target.partition("#")
    is_own_path = record.kind is Kind.PATH and record.state is State.LIVE
    return page, not is_own_path, bool(fragment), fold(record.name)


def _old_anchors(records: Records) -> Iterator[OldAnchor]:
    """Yields the fragments that went astray. A browser finds the others, by carrying them over a redirect."""
    for record in records.values():
        if record.state is State.LIVE:
            continue
        if record.kind is Kind.ANCHOR and (origin := _page_of_anchor(record.name, records)):
            fragment = record.name.removeprefix(f"{origin.name}#")
        elif f"#{TEXT_DIRECTIVE}" in record.first and (origin := records.get(Location.of(record.first).path)):
            fragment = unquote(Location.of(record.first).fragment)  # of a heading that has no id
        else:
            continue
        _, _, new_fragment = record.target.partition("#")
        is_carried = without_fragment(record.target) == origin.target and unquote(new_fragment) == fragment
        if not (record.resolves and origin.resolves and is_carried):
            arrival = origin.location if origin.resolves else None
            yield OldAnchor(origin.name, fragment, arrival.path if arrival else origin.name, record)


def _old_pages(records: Records, with_old_anchors: set[str]) -> Iterator[tuple[str, bool]]:
    for name, record in records.items():
        is_old_path = record.kind is Kind.PATH and record.state is not State.LIVE
        if name in with_old_anchors or (is_old_path and (is_page(name) or split_query(name)[1])):
            yield quote_name(name), name in with_old_anchors


def _page_of_anchor(name: str, records: Records) -> Record | None:
    """Returns the page in an anchor's name. A file's own name may hold a `#` too."""
    pages = (records.get(name[:end]) for end, character in enumerate(name) if character == "#")
    return next((page for page in pages if page and page.kind is Kind.PATH), None)
