"""Tracing a link in a generated page back to where it was written, and spelling its fix as it is there."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import NamedTuple
from urllib.parse import quote, unquote

from lrn_core.addresses.paths import is_page, is_url, is_web_url, quote_name
from lrn_core.addresses.urls import NOWHERE, join
from lrn_core.html.page import Form, Page
from lrn_robot.check.flaws import Flaw
from lrn_robot.check.sources.files import SourceFile, SourceFiles, is_source, key_of
from lrn_robot.check.sources.markup import SUFFIXES, Written
from lrn_robot.site.model import Site
from lrn_robot.site.relinking import respell

_LINK_TO_SOURCE = re.compile(rf"\]\((?!\w+:)[^\s)]+({'|'.join(map(re.escape, SUFFIXES))})[#)]")
_SAFE_IN_ANY_MARKUP = "!#$%&*+,/:;=?@~"


class Origin(NamedTuple):
    """Where a page's link was written."""

    source: SourceFile
    written: Written
    alike: list[Written]  # all in that file that became this link


class Tracer:
    def __init__(self, files: SourceFiles, site: Site) -> None:
        self._files, self._site = files, site
        self._shown = lru_cache(1)(self._links_by_url)  # flaws come page by page
        self._written = lru_cache(64)(self._written_by_meaning)

    def origin_of(self, flaw: Flaw) -> Origin | None:
        """Returns where a link was written, if that is certain."""
        page = self._site.page(flaw.page) if flaw.link and flaw.page in self._names else None
        if page is None or page.form is not Form.PAGE:
            return None
        own = self._files.of_page(page.name)
        found = {own: alike} if own and (alike := self._becoming(flaw.link, page, own)) else {}
        found = found or dict(self._in_other_files(flaw.link, page))
        if len(found) != 1:
            return None
        [(source, alike)] = found.items()
        shown = self._shown(page.name)[_url_of(flaw.link, page)]
        uses = [written for _, written in sorted((use, written) for written in alike for use in written.uses)]
        if len(uses) > len(shown):  # one of them is no link to this generator, and there is no telling which
            return None
        # A theme may repeat a link, and then their order says nothing.
        by_place = dict(zip(shown[::-1], uses[::-1], strict=True)) if len(shown) == len(uses) else {}
        return Origin(source, by_place.get((flaw.line or 0, flaw.link), alike[0]), alike)

    def page_meant(self, flaw: Flaw, origin: Origin) -> str | None:
        """Returns the key of the page whose source a link names, as it does once that file has gone."""
        file, _, _ = unquote(origin.written.url).partition("#")
        if is_url(file) or not is_source(file) or file not in unquote(flaw.link):
            return None
        return self._key_meant(file, flaw.page, origin.source)

    def respelt(self, flaw: Flaw, source: SourceFile, written: Written) -> str | None:
        """Returns a flaw's fix as the source would have it, or None if there is no telling."""
        page = self._site.page(flaw.page)
        assert page
        fix = self._in_style(flaw, page, source, written)
        return fix and quote(fix, safe=_SAFE_IN_ANY_MARKUP)

    def _in_style(self, flaw: Flaw, page: Page, source: SourceFile, written: Written) -> str | None:
        old, _, _ = _as_link(written).partition("#")
        address, mark, fragment = flaw.fix.partition("#")
        if is_url(flaw.fix):
            return None if written.is_reference else flaw.fix
        if address == flaw.link.partition("#")[0]:
            return fragment if written.is_reference and "#" not in written.url else old + mark + fragment
        url = join(page.base_url, address) or ""
        by_source = written.is_reference or is_source(old) or (not old and self._link_by_source)
        if not by_source and _leads_alike(written.url, flaw.link, page):
            return respell(old, page.base_url, url) + mark + fragment
        name = self._site.find(url).file or ""
        target = self._files.of_page(name)
        if target and by_source and target.root == source.root:
            return _link_from(source, old, target.path) + ("#" if written.is_reference else mark) + fragment
        if not by_source and not is_page(name) and (source.root / name).is_file():  # a picture or download
            return _link_from(source, old, name) + mark + fragment
        return None

    def _links_by_url(self, name: str) -> dict[str, list[tuple[int, str]]]:
        """Returns the line and the spelling of each of a page's links."""
        page, shown = self._site.page(name), defaultdict(list)
        assert page
        for link in page.links:
            shown[_url_of(link.url, page)].append((link.line, link.url))
        return shown

    @cached_property
    def _names(self) -> set[str]:
        return set(self._site.names())

    @cached_property
    def _link_by_source(self) -> bool:
        """Whether the authors link to source files, and leave the pages' addresses to the generator."""
        return any(_LINK_TO_SOURCE.search(source.text) for source in self._files.all)

    def _becoming(self, link: str, page: Page, source: SourceFile) -> list[Written]:
        """Returns the links of a source that a generator turns into `link`."""
        address, _, fragment = link.partition("#")
        path = self._site.root.path_of(join(page.base_url, address) or "")
        meanings = [
            _url_of(link, page),
            link,
            *([f"{key_of(path)}#{unquote(fragment)}"] if path is not None else []),
        ]
        by_meaning = self._written(page.name, source)
        return sorted(
            {one for meaning in meanings for one in by_meaning.get(meaning, ())}, key=attrgetter("start")
        )

    def _written_by_meaning(self, name: str, source: SourceFile) -> dict[str, list[Written]]:
        """Returns a source's links by what each may become on a page: a URL, or a page's key and an id."""
        page, by_meaning = self._site.page(name), defaultdict(list)
        assert page
        for written in source.links:
            file, _, id_ = unquote(link := _as_link(written)).partition("#")
            by_meaning[_url_of(link, page)].append(written)
            if not is_url(link):
                by_meaning[f"{self._key_meant(file, name, source)}#{id_}"].append(written)
            if is_source(file):
                by_meaning[f"#{link}"].append(written)  # as MyST leaves one whose file has gone
        return by_meaning

    def _key_meant(self, file: str, page: str, source: SourceFile) -> str:
        """Returns the key of the page that a file becomes. What is included counts from its includer."""
        own = self._files.of_page(page)
        prefix = key_of(page).removesuffix(key_of(own.path)) if own else ""
        return posixpath.join(prefix, key_of(_beside(own or source, file))).strip("/")

    def _in_other_files(self, link: str, page: Page) -> Iterator[tuple[SourceFile, list[Written]]]:
        """Yields the files that have the link, and no link to another site that the page lacks."""
        address, _, fragment = unquote(link).partition("#")
        clue = fragment or key_of(address).rpartition("/")[2]
        for source in self._files.others:
            if clue.casefold() in source.text.casefold() and (alike := self._becoming(link, page, source)):
                outside = [one.url for one in source.links if is_web_url(one.url) and _is_link(source, one)]
                if all(self._shown(page.name).get(_url_of(url, page)) for url in outside):
                    yield source, alike


def _is_link(source: SourceFile, written: Written) -> bool:
    """Says whether an address is marked up as a link. One that just stands in the text may be none."""
    return source.text[written.start - 1] in "(<\"'"


def _as_link(written: Written) -> str:
    """Returns an address with the `#` that a reference to an id can do without."""
    is_id = written.is_reference and "#" not in written.url and not is_source(written.url)
    return f"#{written.url}" if is_id else written.url


def _leads_alike(written: str, link: str, page: Page) -> bool:
    return _url_of(written, page) == _url_of(link, page)


def _url_of(link: str, page: Page) -> str:
    return unquote(join(page.base_url, link) or link)


def _beside(source: SourceFile, file: str) -> str:
    """Returns the path of a file that a source names. It starts with `..` if that is outside the sources."""
    return posixpath.normpath(
        posixpath.join(posixpath.dirname(source.path), file or f"/{source.path}")
    ).lstrip("/")


def _link_from(source: SourceFile, old: str, path: str) -> str:
    return respell(old, NOWHERE + quote_name(source.path), NOWHERE + quote_name(path))
