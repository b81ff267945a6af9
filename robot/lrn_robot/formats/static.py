"""`lrn export static`: files that make the same links work on a host that only serves files."""

import json
from collections.abc import Iterator
from functools import partial

from lrn_core.addresses.host import reader_url
from lrn_core.addresses.paths import (
    INDEX,
    INVENTORY,
    STATIC_FULL_TABLE,
    STATIC_TABLE,
    Location,
    is_page,
    quote_name,
    quote_target,
)
from lrn_core.forwarding import Route
from lrn_core.html.page import GENERATOR
from lrn_core.inventory import dump_inventory
from lrn_core.lookup.paging import Pager
from lrn_core.lookup.table import OldAnchor, Table, is_listed
from lrn_core.names.record import Kind, Record, State
from lrn_core.pages import wording
from lrn_core.pages.render import by_page, forwarding_script, render
from lrn_core.visibility.patterns import is_plain

_LIST = "-/list.html"
_OTHERS = "-/others.json"
NOT_FOUND = "404.html"
#: The files beside the look-up page that cannot be signed. They belong to whoever signed that page.
TABLES = (STATIC_TABLE, STATIC_FULL_TABLE, INVENTORY, _OTHERS)


class StaticFiles:
    """All links in them are relative, so the site may be hosted below any path."""

    def __init__(self, table: Table, prefix: str) -> None:
        self._table = table
        self._generator = GENERATOR + table.name
        self._prefix = prefix  # the folder of the names, with its slash

    def __iter__(self) -> Iterator[tuple[str, bytes]]:
        """Each path with its contents. Where two want one path, the first should have it."""
        table, prefix = self._table, self._prefix
        yield prefix + INDEX, self._page("lookup.html", prefix + INDEX, start=self._start())
        yield prefix + STATIC_TABLE, b"".join(table.frags(everything=False))
        yield prefix + STATIC_FULL_TABLE, b"".join(table.frags(everything=True))
        yield prefix + INVENTORY, b"".join(dump_inventory(table, self._address))
        yield prefix + _OTHERS, json.dumps(list(self._others()), separators=(",", ":")).encode()
        listed, total = table.search("", Pager(table.about.listed)), table.about.listed
        yield (
            prefix + _LIST,
            self._page(
                "list.html", prefix + _LIST, groups=by_page(listed), total=total, query="", pager=None
            ),
        )
        for record in table:
            if record.kind is Kind.PATH and record.state is not State.LIVE and (old := _page_at(record.name)):
                yield old, self._stub(old, record)
            if path := self._stub_path(record):
                yield path, self._stub(path, record)
        yield (
            NOT_FOUND,
            render("not_found.html", generator=self._generator, prefix=f"/{quote_name(prefix)}").encode(),
        )

    def routes(self, page: str) -> list[Route]:
        """A moved page's stub sees the fragment itself, so its target needs no help with that."""
        return self._routes(page, self._table.old_anchors(page, origin=page))

    def _routes(self, path: str, old_anchors: list[OldAnchor]) -> list[Route]:
        return [
            Route(anchor.origin, anchor.fragment, self._destination(path, anchor.record))
            for anchor in old_anchors
        ]

    def _stub_path(self, record: Record) -> str | None:
        """A file for every section would swamp the site."""
        if record.kind is Kind.PATH:
            return self._prefix + record.name if is_page(record.name) and is_plain(record.name) else None
        was_page = "#" not in record.original or "#" not in record.target
        if record.kind is Kind.LINK or (
            record.kind is Kind.SHORT and (record.pin or record.marked or was_page)
        ):
            return self._prefix + (record.name if is_page(record.name) else f"{record.name}/{INDEX}")
        return None

    def _stub(self, path: str, record: Record) -> bytes:
        routes = self._old_fragments(path, record)
        if record.resolves:
            url = self._destination(path, record)
            script = forwarding_script(routes, otherwise=url)
            title = record.target if record.kind is Kind.LINK else record.description or record.name
            return render(
                "stub.html", generator=self._generator, url=url, title=title, script=script
            ).encode()
        return self._page(
            "absent.html",
            path,
            headline=wording.headline(record),
            story=wording.story(record.name, record),
            record=record,
            suggestions=self._table.successors(record),
            searchable=False,
            script=forwarding_script(routes) if routes else "",
        )

    def _old_fragments(self, path: str, page: Record) -> list[Route]:
        arrival = page.location if page.resolves else Location(page.name)
        if page.state is State.LIVE or arrival is None:
            return []
        return self._routes(path, self._table.old_anchors(arrival.path, origin=page.name))

    def _page(self, template: str, path: str, **context: object) -> bytes:
        up = _up_from(path)
        site = {
            "name": self._table.name,
            "title": self._table.about.title,
            "home": up,
            "list": up + quote_name(self._prefix + _LIST),
        }
        return render(
            template, generator=self._generator, site=site, href=partial(self._lrn, path), **context
        ).encode()

    def _lrn(self, from_path: str, record: Record) -> str:
        return _up_from(from_path) + quote_name(self._prefix) + self._address(record)

    def _address(self, record: Record) -> str:
        """Relative to the folder of the names."""
        stub = self._stub_path(record)
        return quote_name(stub.removeprefix(self._prefix)) if stub else f"?name={quote_name(record.name)}"

    def _destination(self, from_path: str, record: Record) -> str:
        return (
            reader_url(_up_from(from_path), record.target)
            if record.resolves
            else self._lrn(from_path, record)
        )

    def _start(self) -> str:
        start = self._table.get(self._table.serving.start)
        return quote_target(start.target) if start and start.resolves else ""

    def _others(self) -> Iterator[tuple[str, dict[str, object]]]:
        """What the look-up page cannot tell from `?frags`."""
        for record in self._table:
            if not record.resolves:
                successors = [(other.name, other.description) for other in self._table.successors(record)]
                story = wording.story(record.name, record)
                yield (
                    record.name,
                    {"headline": wording.headline(record), "story": story, "successors": successors},
                )
            elif _is_unlisted(record):
                yield record.name, {"target": quote_target(record.target)}


def _is_unlisted(record: Record) -> bool:
    """Says whether a name answers although it is neither in `?frags` nor an address that exists."""
    return not is_listed(record) and not (record.is_address and record.state is State.LIVE)


def _page_at(name: str) -> str | None:
    """The file that a static host would answer an old path with, if that can be a page."""
    if not is_plain(name):
        return None
    return name if is_page(name) else None if "." in name.rpartition("/")[2] else f"{name}/{INDEX}"


def _up_from(path: str) -> str:
    return "../" * path.count("/") or "./"
