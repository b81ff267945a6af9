"""Where a page's links lead, by the URL standard."""

from collections.abc import Iterator
from urllib.parse import unquote

from lrn_core.addresses.paths import TEXT_DIRECTIVE, Location, is_page, quote_name, with_index
from lrn_core.addresses.urls import NOWHERE, join
from lrn_core.html.links import ANCHORS, Use
from lrn_core.html.page import Page

_NAVIGATING_TAGS = ("frame", "iframe", "meta", "link")


class Root:
    """The URL of a site's base. A folder that has none is taken to be the root of a host."""

    def __init__(self, url: str | None) -> None:
        self.url = url or NOWHERE
        self.is_known = url is not None
        self._decoded = unquote(self.url)

    def url_of(self, path: str) -> str:
        return self.url + quote_name(path)

    def path_of(self, url: str) -> str | None:
        """The path that `url` has below the base, as written: `dir/` stays so."""
        decoded = unquote(url.partition("#")[0].partition("?")[0])
        return decoded[len(self._decoded) :] if f"{decoded}/".startswith(self._decoded) else None

    def target_of(self, url: str) -> str:
        path = self.path_of(url)
        if path is None:
            return url
        fragment = unquote(url.partition("#")[2].partition(TEXT_DIRECTIVE)[0])
        return Location(with_index(path), fragment).target

    def base_of(self, path: str, page: Page) -> str:
        return join(self.url_of(path), page.base) or self.url_of(path)

    def paths_linked(self, path: str, page: Page, with_assets: bool = False) -> Iterator[tuple[str, bool]]:
        """The paths below the base that a page leads to, and for each whether that earns a file a name."""
        base = self.base_of(path, page)
        folder = join(base, ".") or base
        links = (link for link in page.links if link.use is not Use.MENTIONED)
        for written, tag in {(link.url.partition("#")[0], link.tag) for link in links}:
            is_own = not written.strip() or written.startswith("?")
            url = join(base if is_own else folder, written)
            linked = self.path_of(url) if url else None
            if linked is None:
                continue
            navigates = tag in _NAVIGATING_TAGS and is_page(with_index(linked))
            if with_assets or navigates or tag in ANCHORS:
                yield linked, tag in ANCHORS


def schemeless(url: str) -> str:
    return unquote(url.partition("://")[2] or url)
