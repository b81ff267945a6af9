"""The one change that a static export makes to a site's own pages: the tag that loads a script."""

from collections.abc import Callable, Iterator
from functools import cache

from lrn_core.addresses.host import stem_of_address
from lrn_core.addresses.paths import INDEX
from lrn_core.addresses.urls import NOWHERE, Root, join
from lrn_core.html.editing import Editor
from lrn_core.html.page import read_page
from lrn_core.lookup.table import Table
from lrn_core.names.record import Kind, Record, State
from lrn_core.pages.scripts import MARK, has_router, is_router, set_scripts
from lrn_robot.formats.redirects import Layout
from lrn_robot.formats.static.files import NOT_FOUND, StaticFiles
from lrn_robot.site.model import Unread
from lrn_robot.support.findings import Finding, warning


class ForwardingPages:
    """Gives each page the tag that it needs, and takes away one that it no longer does."""

    def __init__(
        self,
        table: Table,
        layout: Layout,
        files: StaticFiles,
        read: Callable[[str], bytes | Unread],
        edit: Callable[[str, bytes], bool],
    ) -> None:
        self._table, self._files, self._read, self._edit = table, files, read, edit
        self._root = Root(join(NOWHERE, layout.root))
        self._is_router = cache(self._read_router)
        self.count = 0
        self.stubs: set[str] = set()  # the generator's own
        self.taken_over: set[str] = set()  # the old paths that those answer

    def add_to(self, path: str) -> Iterator[Finding]:
        table, data = self._table, self._read(path)
        if isinstance(data, Unread):
            if table.serving.forward and table.old_anchors_at(path):
                yield warning(path, f"forwards no old links, as {data.reason}.")
            return
        if not (table.has_old_pages or path == NOT_FOUND or _has_tag(data)):
            return
        page = read_page(data, url=self._root.url_of(path))
        if page.exported_by:
            return
        if page.redirect:
            self._take_over(path, data)
            return
        tags = ""
        if table.serving.forward and path == NOT_FOUND:
            tags = self._files.not_found_tags()
        elif table.serving.forward:
            tags = self._files.page_tag(path, lambda: has_router(page, data, self._is_router))
        if tags or _has_tag(data):
            editor = Editor(data)
            set_scripts(editor, tags)
            if self._edit(path, editor.result()) and tags:
                self.count += 1

    def _read_router(self, url: str) -> bool:
        script = self._read(self._root.path_of(url) or "")
        return isinstance(script, bytes) and is_router(script)

    def _take_over(self, path: str, data: bytes) -> None:
        if records := self._moved_from(path):
            self.stubs.add(path)
            # The names of a page that was there know more than the one that its stub was given.
            record = max(records, key=lambda one: bool(self._table.old_anchors_of(one.name)))
            if self._table.serving.forward and self._edit(path, self._files.take_over(path, data, record)):
                self.count += 1
                self.taken_over.update(one.name for one in records if path.startswith(one.name))

    def _moved_from(self, stub: str) -> list[Record]:
        """Returns the old paths that a stub stands for. That of `figs.html` may be `figs.html/index.html`."""
        stem = stem_of_address(stub)
        records = map(self._table.get, dict.fromkeys([stub, stub.removesuffix(f"/{INDEX}"), f"{stem}.html"]))
        return [one for one in records if one and one.kind is Kind.PATH and one.state is State.MOVED]


def _has_tag(data: bytes) -> bool:
    return MARK.encode() in data.replace(b"\0", b"")  # which finds it in UTF-16 too
