"""One page's links to other infostructures, as LRNs."""

import re
from urllib.parse import unquote

import ada_url
from turbohtml import Element

from lrn_core.html.editing import Editor
from lrn_core.html.page import Page
from lrn_core.settings.model import Settings
from lrn_robot.findings import Finding, Severity
from lrn_robot.linking.peer import BadLinkError
from lrn_robot.linking.peers import Peers
from lrn_robot.traversal.root import NOWHERE, join

_SCHEME = "lrn:"
_LINKS = "a:not(template *), area:not(template *)"
_ABSOLUTE = re.compile(r"\s*(https?:)?//", re.IGNORECASE)


class Rewriter:
    def __init__(self, settings: Settings, peers: Peers) -> None:
        self._peers = peers
        former = [(_schemeless(was), name) for name, link in settings.links.items() for was in link.was]
        self._former = sorted(former, reverse=True)  # a longer address before one that it starts with
        self._lrns = tuple(
            _schemeless(re.sub(r"/[^/]*\.txt$", "", link.lrn)) + "/" for link in settings.links.values()
        )
        self.findings: list[Finding] = []
        self.changed = 0

    def concerns(self, page: Page) -> bool:
        hrefs = (link.url for link in page.links if link.tag in ("a", "area"))
        return page.has_logical_links or any(is_logical(href) or self._formerly(href, page) for href in hrefs)

    def rewrite(self, path: str, page: Page, data: bytes) -> bytes:
        editor = Editor(data, page.charset)
        for tag in editor.tags(_LINKS):
            href = tag.element.attr("href") or ""
            attribute, logical = _logical_name(tag.element)
            try:
                lrn = self._by_name(logical) if logical else self._by_address(href, page)
            except BadLinkError as error:
                line = tag.element.source_line
                self.findings.append(Finding(path, line, logical or href, str(error), Severity.ERROR))
                continue
            if lrn and lrn != href:
                self.changed += 1
                editor.set_attribute(tag, "href", lrn, after=attribute)
                if logical and attribute == "href":
                    editor.set_attribute(tag, "data-urn", logical, after="href")
        return editor.result()

    def _by_name(self, logical: str) -> str:
        infostructure, *name = re.split("[#/]", logical, maxsplit=1)
        return self._peers[infostructure].lrn_of_name("".join(name))

    def _by_address(self, href: str, page: Page) -> str | None:
        found = self._formerly(href, page)
        if found is None:
            return None
        name, path, url = found
        return self._peers[name].lrn_of_place(path, url.search, url.hash)

    def _formerly(self, href: str, page: Page) -> tuple[str, str, ada_url.URL] | None:
        """The infostructure and path, if this is a plain link under a `was:` address."""
        if not self._former or not (_ABSOLUTE.match(href) or _ABSOLUTE.match(page.base)):
            return None
        absolute = join(join(NOWHERE, page.base) or NOWHERE, href)
        if absolute is None:
            return None
        url = ada_url.URL(absolute)
        address = unquote(url.host + url.pathname)
        if f"{address}/".startswith(self._lrns):
            return None
        return next(
            ((name, address[len(was) :], url) for was, name in self._former if f"{address}/".startswith(was)),
            None,
        )


def _logical_name(element: Element) -> tuple[str, str]:
    """With the attribute that holds it."""
    href = element.attr("href") or ""
    if is_logical(href):
        return "href", unquote(href.strip()[len(_SCHEME) :])
    for attribute in ("data-urn", "urn"):
        value = (element.attr(attribute) or "").strip()
        if value and not value.lower().startswith("urn:"):  # a real URN, such as an ISBN, is not ours
            return attribute, value
    return "href", ""


def is_logical(href: str) -> bool:
    return href.lstrip()[: len(_SCHEME)].lower() == _SCHEME


def _schemeless(url: str) -> str:
    return unquote(url.partition("://")[2] or url)
