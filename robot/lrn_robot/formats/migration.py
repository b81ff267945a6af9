"""`lrn migrate`: the redirect map between two editions, with no set-up and nothing kept."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from lrn_core.addresses.paths import (
    Location,
    is_elsewhere,
    is_url,
    is_web_url,
    quote_name,
    quote_target,
    target_on_server,
    without_query,
)
from lrn_core.addresses.urls import Root, schemeless
from lrn_core.home import Infostructure
from lrn_core.lookup.compiling import table_of
from lrn_core.lookup.table import Table
from lrn_core.names.questions import ASKED_DOUBT
from lrn_core.names.record import Ask, Record, Records, State
from lrn_core.pages.render import render
from lrn_core.settings.model import Settings
from lrn_core.settings.values import check_site
from lrn_core.visibility.kinds import Why
from lrn_robot.formats.spreadsheets import dump_csv
from lrn_robot.names.adding import USUALLY_UNNAMED
from lrn_robot.names.lineage import Lineage
from lrn_robot.names.report import Reuse
from lrn_robot.names.review import successors
from lrn_robot.site.bases import Bases
from lrn_robot.site.editions import Edition, EditionReader
from lrn_robot.site.folder import FolderSite
from lrn_robot.site.model import Site
from lrn_robot.site.slugs import slug
from lrn_robot.support.findings import Finding, Progress

_COLUMNS = ("old", "new", "why", "doubt", "old heading", "new heading", "perhaps")
_REPORT_MARK = b'<meta name="generator" content="WebLinker migration report"/>'


class Move(NamedTuple):
    """One old address, and what became of it."""

    old: str
    new: str  # empty if it is lost
    why: str
    doubt: int
    old_heading: str
    new_heading: str
    candidates: list[Record]  # of a lost one

    @property
    def is_doubtful(self) -> bool:
        return bool(self.new) and self.doubt >= ASKED_DOUBT

    def as_json(self) -> dict[str, object]:
        return self._asdict() | {"candidates": [one.target for one in self.candidates]}


@dataclass
class Migration:
    """What `migrate` found."""

    old: str
    new: str
    moves: list[Move]
    unchanged: list[Move]  # the addresses that the new edition has too
    reused: list[Reuse]
    findings: list[Finding]
    notes: list[str]
    _directory: Path
    _settings: Settings
    is_at_another_path: bool  # than the old edition, and nobody said where the redirects are for
    _records: Records

    def beyond_a_server(self) -> list[Move]:
        """Returns the moves of sections that the redirects of their pages do not bring about."""
        pages = {move.old: move.new for move in (*self.moves, *self.unchanged) if "#" not in move.old}
        sections = ((move, *move.old.partition("#")) for move in self.moves if move.new)
        return [move for move, page, mark, id_ in sections if mark and move.new != f"{pages.get(page)}#{id_}"]

    def table(self, label: str = "") -> Table:
        """Returns the map as the exporters take it. Its redirects stay on whichever host serves them.

        It is named after the old edition, so that its export does not replace that of another.
        """
        edition = self.old if is_url(self.old) else Path(self.old).resolve().name
        name = f"from-{slug(f'{schemeless(edition)} {label}')}"
        table = table_of(Infostructure(self._directory, name), self._settings, self._records)
        table.serving = table.serving._replace(site=None)
        return table


@contextmanager
def migrate(
    directory: Path, old: str, new: str, settings: Settings, progress: Progress
) -> Iterator[Migration]:
    """Yields the map. The new edition's files last as long as the block, for a static export."""
    editions = Edition(old), Edition(new)
    for edition in editions:
        edition.refuse_if_missing()
    # What an infostructure keeps private in either folder is private in both.
    bases, folders = Bases(directory), [place.resolve() for one in editions if (place := one.place_on_disk)]
    settings = replace(settings, unnamed=list(USUALLY_UNNAMED))
    reader = EditionReader(
        settings, directory, progress, lambda path: any(bases.excludes(one / path) for one in folders)
    )
    lineage = Lineage(settings)
    with reader.read(Edition(old), known=()) as survey:
        lineage.add(survey, old)
        old_root = None if isinstance(survey.site, FolderSite) else survey.site.root
    before = {name: record for name, record in lineage.records.items() if record.is_address}
    with reader.read(Edition(new), lineage.known_paths) as survey:
        progress("Matching", 0, None)
        lineage.add(survey, new)
        records = {name: one for name, one in lineage.records.items() if one.is_address and _is_public(one)}
        moves = [
            _move(was, records[name], records) for name, was in sorted(before.items()) if name in records
        ]
        yield Migration(
            old,
            new,
            [move for move in moves if records[move.old].state is not State.LIVE],
            [move for move in moves if records[move.old].state is State.LIVE],
            lineage.reused,
            lineage.findings,
            reader.notes,
            directory,
            _at(settings, survey.site, old_root),
            _is_misplaced(settings, survey.site, old_root),
            records,
        )


def _is_public(record: Record) -> bool:
    """Says whether an address is worth a line: not if it is lost, and was a draft or no content."""
    return record.resolves or not (record.hidden or record.ask is Ask.NEVER)


def _at(settings: Settings, site: Site, old_root: Root | None) -> Settings:
    """Returns the settings with the new edition as the base. A folder takes the old site's path."""
    if not isinstance(site, FolderSite):
        host = replace(settings.host, root=settings.host.root or site.root.url)
        return replace(settings, base=site.root.url, host=host)
    host = replace(settings.host, root=settings.host.root or (old_root.path if old_root else None))
    private = (
        "/" + re.sub(r"[*\[ ]", "?", path) for path, why in site.private.items() if why is Why.EXCLUDED
    )
    return replace(settings, base=str(site.folder.root), host=host, exclude=[*settings.exclude, *private])


def _is_misplaced(settings: Settings, site: Site, old_root: Root | None) -> bool:
    return bool(
        old_root and not settings.host.root and site.root.is_known and site.root.path != old_root.path
    )


def _move(was: Record, now: Record, records: Records) -> Move:
    if not now.resolves:
        return Move(now.name, "", now.why, 0, was.description, "", successors(now, records))
    why = "it has the same address" if now.state is State.LIVE else now.why
    return Move(now.name, now.target, why, now.doubt, was.description, now.description, [])


def as_csv(moves: list[Move]) -> bytes:
    rows = ((*cells, " ".join(one.target for one in candidates)) for *cells, candidates in moves)
    return dump_csv([_COLUMNS, *rows])


def is_csv_map(data: bytes) -> bool:
    return data.startswith(",".join(_COLUMNS).encode("utf-8-sig"))


def as_report(migration: Migration, moves: list[Move], output: Path) -> bytes:
    """Returns one page, with the doubtful and the lost first."""
    return render(
        "migration.html",
        migration=migration,
        doubtful=sorted((move for move in moves if move.is_doubtful), key=lambda move: -move.doubt),
        lost=sorted((move for move in moves if not move.new), key=lambda move: not move.candidates),
        sure=[move for move in moves if move.new and not move.is_doubtful],
        old_href=lambda name: _href(migration.old, _target_of(name), output),
        new_href=lambda target: _href(migration.new, target, output),
        generator="WebLinker migration report",
    ).encode()


def is_report(data: bytes) -> bool:
    return _REPORT_MARK in data[:1024]


def _target_of(name: str) -> str:
    path, _, fragment = name.partition("#")
    return target_on_server(path) + Location("", fragment).target.removeprefix("./")


def _href(edition: str, target: str, report: Path) -> str:
    """Returns how the report links to a place in an edition, or nothing if a browser cannot open that."""
    if is_elsewhere(target):
        return quote_target(target) if is_web_url(target) else ""
    if is_web_url(edition):
        return check_site(without_query(edition)) + quote_target(target)
    if not os.path.isdir(edition):
        return ""
    folder = Path(os.path.relpath(edition, report.absolute().parent)).as_posix()
    return f"./{quote_name(folder)}/{quote_target(target)}"
