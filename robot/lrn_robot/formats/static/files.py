"""What a static export adds to a site: stubs, tables, scripts, and the tags that load those."""

import mimetypes
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from html import escape
from itertools import chain

from markupsafe import Markup

from lrn_core.addresses.host import ANY_HOST, reader_url, stem_of_address
from lrn_core.addresses.paths import (
    INDEX,
    INVENTORY,
    STATIC_FULL_TABLE,
    STATIC_TABLE,
    is_page,
    leaf_of,
    quote_name,
    quote_target,
    without_fragment,
    without_query,
)
from lrn_core.addresses.queries import split_query
from lrn_core.forwarding import (
    BY_QUERY,
    OLD_PAGES,
    OWN_FOLDER,
    old_pages_file,
    routes_file,
    routes_path,
    to_json,
)
from lrn_core.html.editing import Editor
from lrn_core.html.page import GENERATOR
from lrn_core.inventory import dump_inventory
from lrn_core.lookup.paging import Pager
from lrn_core.lookup.table import Table, is_listed, is_suggested, page_named_by
from lrn_core.names.record import Kind, Record, State, is_unlisted_page
from lrn_core.pages import wording
from lrn_core.pages.render import by_page, render
from lrn_core.pages.scripts import FORWARD, LOOKUP, script_tag, script_text, set_scripts
from lrn_core.visibility.patterns import is_plain
from lrn_robot.formats.redirects import Layout

NOT_FOUND = "404.html"

_LIST, _NAMES, _STYLE = "list.html", "names.json", "style.css"
_DEEPEST_GUESS = 6  # folders between a missing address and the site's root
_XML_DELAY = "5"  # seconds that a refresh leaves to the script, where <noscript> cannot hide it
_MEDIA_TYPES = mimetypes.MimeTypes()  # Python's own table, so that an export is the same on every machine

File = tuple[str, bytes]


class StaticFiles:
    """Makes those files. Links are relative unless `is_absolute`, so that the site may be below any path."""

    def __init__(self, table: Table, layout: Layout, is_absolute: bool, is_root_known: bool) -> None:
        self._table, self._layout, self._prefix = table, layout, layout.prefix
        self._is_absolute, self._is_root_known = is_absolute, is_root_known
        self._own = layout.prefix + OWN_FOLDER
        self._generator = GENERATOR + table.name
        self._by_query = _old_pages_by_query(table)

    def tables(self) -> Iterator[File]:
        """Yields the files in the folder of the names, less the stubs."""
        table, prefix, own = self._table, self._prefix, self._own
        yield prefix + INDEX, self._lookup_page()
        yield prefix + STATIC_TABLE, b"".join(table.frags(everything=False))
        yield prefix + STATIC_FULL_TABLE, b"".join(table.frags(everything=True))
        yield prefix + INVENTORY, b"".join(dump_inventory(table, self._address))
        yield own + FORWARD, script_text(FORWARD)
        yield own + LOOKUP, script_text(LOOKUP)
        yield own + _STYLE, render(_STYLE).encode()
        named = (
            record for record in table if record.kind is not Kind.ANCHOR and not is_unlisted_page(record)
        )
        yield own + _NAMES, to_json(list(map(self._entry, named)))
        yield own + OLD_PAGES, old_pages_file(table, self._target)
        total = table.about.listed
        groups = by_page(table.search("", Pager(max(total, 1))))
        yield own + _LIST, self._page(_LIST, own + _LIST, groups=groups, total=total, query="", pager=None)
        origins = [record.name for record, has_anchors in table.old_pages() if has_anchors]
        arrivals = [anchor.arrival for origin in origins for anchor in table.old_anchors_of(origin)[:1]]
        for page in filter(is_plain, dict.fromkeys(origins + arrivals)):
            yield own + routes_path(page), routes_file(page, table, self._target) or b"[]"
        for path, records in self._by_query.items():
            yield own + BY_QUERY.format(path), to_json(list(map(self._route_by_query, records)))

    def _route_by_query(self, record: Record) -> list[object]:
        """Returns where a query leads. For what is gone, that is the look-up page, which says so."""
        target = self._target(record) if record.resolves else quote_name(self._prefix) + self._address(record)
        return [split_query(record.name)[1], self._page_with_anchors(record), target]

    def old_path_stubs(self, read: Callable[[str], bytes]) -> Iterator[tuple[Record, File]]:
        """Yields what stands at each path that has moved or gone. `read` gives a page of the site."""
        host = self._layout.host
        # A path that was only ever asked for with a query has no name, but needs a page to run the script.
        unnamed = (
            Record(path, Kind.PATH, State.LOST, "") for path in self._by_query if not self._table.get(path)
        )
        for record in chain(self._table, unnamed):
            if record.kind is not Kind.PATH or record.state is State.LIVE or not (path := stub_path(record)):
                continue
            if self._would_lead_to_itself(path, record):
                continue
            twin = self._table.live_twin_of(path)
            is_namesake = host.kind.ignores_case and self._table.has_file_in_any_case(path)
            if is_namesake or (twin and host.confuses_twins):
                continue  # the stub would hide the page, to which the host leads by itself
            if twin and not host.kind_name and record.resolves and (data := read(twin.name)):
                yield record, (path, self._stand_in(path, record, twin, data))
            else:
                yield record, (path, self._stub(path, record))

    def name_stubs(self) -> Iterator[File]:
        """Yields the stubs in the folder of the names."""
        for record in self._table:
            if path := self._name_path(record):
                yield path, self._stub(path, record)

    def not_found_page(self) -> bytes:
        """Returns a 404 page, which may be shown at any depth."""
        context = {"headline": "There is nothing at this address", "script": self.not_found_tags()}
        return self._page("lookup.html", NOT_FOUND, stylesheet="", **context)

    def not_found_tags(self) -> Markup:
        """Returns what loads the look-up script there. With no known root, each depth is tried."""
        guesses = [] if self._is_root_known else ["../" * depth for depth in range(_DEEPEST_GUESS)]
        return Markup().join(self._tag(LOOKUP, root) for root in [self._layout.root, *guesses])

    def page_tag(self, path: str, has_router: Callable[[], bool]) -> Markup:
        """Returns the tag that one of the site's own pages needs, which for most is none."""
        page, queries = path if self._table.old_anchors_at(path) else None, self._queries_at(path)
        if page or queries:
            return self._tag(FORWARD, self._root_from(path), page=page, queries=queries)
        return (
            self._tag(FORWARD, self._root_from(path))
            if self._table.has_old_pages and has_router()
            else Markup()
        )

    def take_over(self, path: str, data: bytes, record: Record) -> bytes:
        """Returns a generator's own stub with our script in charge, since it has but one target for all."""
        editor = Editor(data)
        for script in editor.tags("script:not([data-weblinker])"):
            editor.set_attribute(script, "type", "text/plain")
        for refresh in editor.tags('meta[http-equiv="refresh" i]'):
            if _is_xml(path):
                content = (refresh.element.attr("content") or "").lstrip("0123456789. ")
                editor.set_attribute(refresh, "content", _XML_DELAY + content)
            elif not refresh.element.closest("noscript"):
                editor.wrap(refresh, "noscript")
        set_scripts(editor, self._stub_tag(path, record))
        return editor.result()

    def _stub(self, path: str, record: Record) -> bytes:
        if not record.resolves:
            data = {"page": self._page_with_anchors(record), "queries": self._queries_at(record.name)}
            return self._page(
                "absent.html",
                path,
                headline=wording.headline(record),
                message=wording.explanation(record.name, record),
                record=record,
                suggestions=self._table.offers_for(record),
                script=self._tag(FORWARD, self._root_from(path), **data) if any(data.values()) else "",
            )
        address = self._layout.address_of(record)
        url, site = reader_url(self._root_from(path), address), self._table.serving.site
        return render(
            "stub.html",
            generator=self._generator,
            url=url,
            canonical=without_fragment(reader_url(site, address) if site else url),
            title=record.target if record.kind is Kind.LINK else record.description or record.name,
            script=self._stub_tag(path, record),
            is_xml=_is_xml(path),
        ).encode()

    def _stub_tag(self, path: str, record: Record, copy: str | None = None) -> Markup:
        rival = self._rival_of(record) if path.startswith(self._prefix) else None
        return self._tag(
            FORWARD,
            self._root_from(path),
            page=self._page_with_anchors(record),
            to=self._target(record),
            named=None if record.kind is Kind.PATH else "",
            bare=rival and f"{quote_name(self._prefix)}?name={quote_name(rival.name)}",
            copy=copy,
            queries=self._queries_at(record.name),
        )

    def _queries_at(self, path: str) -> str | None:
        return path if path in self._by_query else None

    def _stand_in(self, path: str, record: Record, twin: Record, data: bytes) -> bytes:
        """Returns a stub that is also a copy of the page that it would hide on some hosts."""
        editor = Editor(data)
        has_base = any(editor.tags("base[href]"))
        folder = quote_name(leaf_of(stem_of_address(twin.name)))
        base = f'<base href="{folder}/"/>' if leaf_of(twin.name) == INDEX and not has_base else ""
        signature = f'<meta name="generator" content="{escape(self._generator)}"/>'
        for outdated in editor.tags("script[data-weblinker]"):
            editor.remove(outdated)
        editor.begin_head(signature + str(self._stub_tag(path, record, copy=self._target(twin))) + base)
        return editor.result()

    def _lookup_page(self) -> bytes:
        path, start = self._prefix + INDEX, self._table.get(self._table.serving.start)
        roots = [self._root_from(path)]
        if self._layout.host.kind.omits_slash and not self._is_absolute:
            roots.append(self._root_from(self._prefix.rstrip("/")))
        target = self._target(start) if start and start.resolves else "./"
        script = Markup().join(self._tag(LOOKUP, root, start=target) for root in roots)
        return self._page("lookup.html", path, headline="Looking it up…", script=script)

    def _page(self, template: str, path: str, **context: object) -> bytes:
        root, folder = (
            self._layout.root if path == NOT_FOUND else self._root_from(path),
            quote_name(self._prefix),
        )
        own = root + quote_name(self._own)
        site = {"name": self._table.name, "title": self._table.about.title, "home": root}
        site |= {"list": own + _LIST, "names": root + folder, "folder": folder}
        shared = {"generator": self._generator, "stylesheet": own + _STYLE, "href": partial(self._lrn, path)}
        return render(template, site=site, **shared | context).encode()

    def _entry(self, record: Record) -> dict[str, object]:
        """Returns what the look-up script knows of a name."""
        entry: dict[str, object] = {
            "name": record.name,
            "title": not record.hidden and record.description,
            "page": self._page_with_anchors(record),
            "words": is_listed(record) and self._table.search_line(record),
            "isPath": record.kind is Kind.PATH,
            "isOld": record.state is not State.LIVE,
            "isHidden": not is_suggested(record),
        }
        entry = {key: value for key, value in entry.items() if value}
        if record.resolves:
            return entry | {"url": self._target(record)}
        told = {"headline": wording.headline(record), "message": wording.explanation(record.name, record)}
        return entry | told | {"successors": [other.name for other in self._table.offers_for(record)]}

    def _name_path(self, record: Record) -> str | None:
        """Returns the path of a name's stub. Most sections get none, as those files would swamp the site."""
        if record.kind is Kind.PATH:
            host = self._layout.host
            would_mislead = (
                host.strips_html or host.confuses_twins or not record.resolves
            ) and self._rival_of(record)
            has_stub = is_page(record.name) and is_plain(record.name) and not would_mislead
            return self._prefix + record.name if has_stub else None
        is_notable = record.pin or record.marked or page_named_by(record)
        if record.kind is Kind.LINK or (record.kind is Kind.SHORT and is_notable):
            return self._prefix + (record.name if is_page(record.name) else f"{record.name}/{INDEX}")
        return None

    def _rival_of(self, record: Record) -> Record | None:
        """Returns a name such as `news`, for which a host may give the stub of the path `news.html`."""
        host = self._layout.host
        is_clean = (host.clean_urls or not host.kind_name) and record.name.endswith(".html")
        rival = self._table.get(record.name.removesuffix(".html")) if is_clean else None
        return rival if rival and (rival.target, rival.resolves) != (record.target, record.resolves) else None

    def _would_lead_to_itself(self, path: str, record: Record) -> bool:
        """Says whether a stub would be at its own target, as for an imported `/cart` to `/cart/`."""
        host = self._layout.host if self._layout.host.kind_name else ANY_HOST
        return without_query(record.target) in map(self._layout.source, host.addresses_of(path))

    def _page_with_anchors(self, record: Record) -> str | None:
        page = page_named_by(record)
        return page if page and self._table.old_anchors_of(page) else None

    def _tag(self, script: str, root: str, **data: str | None) -> Markup:
        return script_tag(root + quote_name(self._own) + script, "../" * self._own.count("/"), **data)

    def _target(self, record: Record) -> str:
        return quote_target(self._layout.address_of(record))

    def _lrn(self, from_path: str, record: Record) -> str:
        return self._root_from(from_path) + quote_name(self._prefix) + self._address(record)

    def _address(self, record: Record) -> str:
        """Returns a name's address, relative to the folder of the names."""
        stub = self._name_path(record)
        return quote_name(stub.removeprefix(self._prefix)) if stub else f"?name={quote_name(record.name)}"

    def _root_from(self, path: str) -> str:
        return self._layout.root if self._is_absolute else "../" * path.count("/") or "./"


def _old_pages_by_query(table: Table) -> dict[str, list[Record]]:
    """Returns, for each path, the pages that were told apart by a query: those with most parameters first."""
    found = defaultdict(list)
    for record, _ in sorted(table.old_pages(), key=lambda row: -row[0].name.count("&")):
        path, parameters = split_query(record.name)
        if parameters and record.state is not State.LIVE and is_plain(path):
            found[path].append(record)
    return dict(found)


def stub_path(record: Record) -> str | None:
    """Returns where the stub of an old path goes. `wax.asp` gets `wax.asp/index.html`, so as to be a page.

    A picture or a download gets none: a program that asked for it would take the stub for the file.
    """
    if not is_plain(record.name) or split_query(record.name)[1]:
        return None
    if is_page(record.name):
        return record.name
    media_type, packing = _MEDIA_TYPES.guess_type(record.name)
    is_read_in_browser = media_type in (None, "application/pdf") and not packing
    leads_to_page = record.resolves and is_page(without_fragment(record.target))
    return f"{record.name}/{INDEX}" if is_read_in_browser or leads_to_page else None


def _is_xml(path: str) -> bool:
    return path.lower().endswith(".xhtml")
