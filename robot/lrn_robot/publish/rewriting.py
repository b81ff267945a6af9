"""One page's links to other infostructures, as LRNs."""

import re
from urllib.parse import unquote

import ada_url

from lrn_core.addresses.urls import NOWHERE, join, schemeless
from lrn_core.html.editing import Editor
from lrn_core.html.links import ANCHORS, logical_name
from lrn_core.html.page import Page
from lrn_core.settings.model import Settings
from lrn_robot.publish.peer import BadLinkError
from lrn_robot.publish.peers import Peers
from lrn_robot.support.findings import Finding, Severity

_LINKS = "a:not(template *), area:not(template *)"
_ABSOLUTE = re.compile(r"\s*(https?:)?//", re.IGNORECASE)


class Rewriter:
    def __init__(self, settings: Settings, peers: Peers) -> None:
        self._peers = peers
        former = [(schemeless(was), name) for name, link in settings.links.items() for was in link.was]
        self._former = sorted(former, reverse=True)  # a longer address before one that it starts with
        self._lrns = tuple(schemeless(link.folder) for link in settings.links.values())
        self.findings: list[Finding] = []
        self.changed = 0

    def concerns(self, page: Page) -> bool:
        """Says whether a page has any link to rewrite."""
        anchors = (link for link in page.links if link.tag in ANCHORS)
        return any(link.logical or self._formerly(link.url, page) for link in anchors)

    def rewrite(self, path: str, page: Page, data: bytes) -> bytes:
        editor = Editor(data, page.charset)
        for tag in editor.tags(_LINKS):
            href = tag.element.attr("href") or ""
            attribute, logical = logical_name(tag.element, href)
            line = tag.element.source_line
            try:
                lrn, doubt = (self._by_name(logical), "") if logical else self._by_address(href, page)
            except BadLinkError as error:
                self.findings.append(Finding(path, line, logical or href, str(error), Severity.ERROR))
                continue
            if doubt:
                self.findings.append(Finding(path, line, href, doubt, Severity.WARNING))
            if lrn and lrn != href:
                self.changed += 1
                editor.set_attribute(tag, "href", lrn, after=attribute)
                if logical and attribute == "href":
                    editor.set_attribute(tag, "data-urn", logical, after="href")
        return editor.result()

    def _by_name(self, logical: str) -> str:
        peer, name = self._peers.named_in(logical)
        return peer.lrn_of_name(name)

    def _by_address(self, href: str, page: Page) -> tuple[str | None, str]:
        """Returns a plain link's LRN, and a warning if it may mean either of two contents of its address."""
        found = self._formerly(href, page)
        if found is None:
            return None, ""
        name, path, url = found
        peer = self._peers[name]
        lrn, former = peer.lrn_of_place(path, url.search, url.hash), peer.former_content(path, url.hash)
        if not former:
            return lrn, ""
        cause = f"{name} has given this address to other content, so the link now leads to what it had before"
        return lrn, f"{cause}. Write lrn:{name}#{former} for that, or the new content's name."

    def _formerly(self, href: str, page: Page) -> tuple[str, str, ada_url.URL] | None:
        """Returns the infostructure and path, if this is a plain link under a `was:` address."""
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
