"""Links that go through a resolver: logical links, and plain ones to an LRN that is kept here."""

from functools import cache, cached_property
from urllib.parse import parse_qs, unquote, urlsplit

from lrn_core.addresses.paths import is_web_url, quote_name
from lrn_core.addresses.urls import Root, join, schemeless
from lrn_core.home import Infostructure
from lrn_core.html.links import Link, is_logical
from lrn_core.lookup.opening import open_table
from lrn_core.lookup.resolving import Answer, look_up, suggestions
from lrn_core.lookup.table import Table
from lrn_core.pages.wording import explanation
from lrn_core.settings.file import read_settings
from lrn_robot.check.flaws import Problem, Proposal
from lrn_robot.publish.peer import BadLinkError
from lrn_robot.publish.peers import Peers, Tables, lrn_of, sibling_lrns
from lrn_robot.site.subject import Subject
from lrn_robot.support.findings import Severity


class LrnLinks:
    """Judges the links that go by name."""

    def __init__(self, subject: Subject, root: Root) -> None:
        self._subject = subject
        self._root = root
        asker = subject.infostructure or Infostructure(subject.directory, "NAME")
        self._peers = Peers(asker, subject.settings, Tables(may_write=False))
        self._table = cache(open_table)

    @cached_property
    def own_table(self) -> Table | None:
        return self._table(self._subject.infostructure) if self._subject.infostructure else None

    def judge_logical(self, link: Link) -> Problem | None:
        """Returns what is wrong with a logical link, if anything."""
        target = f"lrn:{link.logical}"
        is_raw = not link.url or is_logical(link.url)
        try:
            peer, name = self._peers.named_in(link.logical)
        except BadLinkError as error:
            # Without settings, nothing says where the other infostructure is.
            is_unknowable = self._subject.infostructure is None and not is_raw
            return Problem(target, str(error), Severity.UNKNOWN if is_unknowable else Severity.ERROR)
        try:
            peer.lrn_of_name(name)
        except BadLinkError as error:
            return Problem(target, str(error))
        if peer.trouble:
            return Problem(target, peer.trouble, Severity.UNKNOWN)
        if is_raw:
            return Problem(target, "no browser can follow it until `lrn build` rewrites it", Severity.WARNING)
        return None

    def knows(self, logical: str) -> bool:
        try:
            self._peers.named_in(logical)
        except BadLinkError:
            return False
        return True

    def judge_lrn(self, url: str) -> Answer | Problem | None:
        """Returns the answer to an LRN, or its problem; None if it is no LRN of an infostructure here."""
        address, _, _ = url.partition("?")
        prefix = next((prefix for prefix in self._lrns if f"{address}/".startswith(prefix)), None)
        if prefix is None:
            return self._judge_rewritten(url)
        table = self._table(self._lrns[prefix])
        name = unquote(address[len(prefix) :]) or parse_qs(urlsplit(url).query).get("name", [""])[0]
        answer = look_up(name, table)
        if answer.target or not name:
            return answer
        target = f"lrn:{table.name}#{name}"
        if table.about.is_empty:
            return Problem(target, f"{table.name} has not been built yet", Severity.UNKNOWN)
        lrn = lrn_of(table.infostructure, read_settings(table.infostructure.settings_file))
        others = (other for other in suggestions(name, answer, table) if other.resolves)
        offers = (Proposal(f"{lrn}/{quote_name(other.name)}") for other in others)
        return Problem(target, explanation(name, answer.record), proposal=next(offers, None))

    def _judge_rewritten(self, url: str) -> Problem | None:
        """Returns the problem of an LRN such as `was:` writes, if the other site has since lost that name."""
        for infostructure, link in self._subject.settings.links.items():
            if link.was and not link.is_inventory and schemeless(url).startswith(schemeless(link.folder)):
                try:
                    peer = self._peers[infostructure]
                    peer.lrn_of_name(peer.known_name_in(url) or "")
                except BadLinkError as error:
                    return Problem(url, str(error))
        return None

    def is_own_short_name(self, path: str) -> bool:
        """Says whether a path is a short name, which pages that the resolver serves may link to."""
        record = self.own_table.get(path) if self.own_table and not self._subject.settings.hosted_at else None
        return record is not None and record.resolves and not record.is_address

    @cached_property
    def _lrns(self) -> dict[str, Infostructure]:
        return {
            join(self._root.url, f"{lrn}/") or lrn: sibling
            for lrn, sibling in sibling_lrns(self._subject.directory).items()
            if is_web_url(lrn) or not self._subject.settings.hosted_at
        }
