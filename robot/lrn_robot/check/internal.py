"""Links within the site: whether a browser would get there, and where a broken one should lead."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from urllib.parse import quote, unquote

from lrn_core import limits
from lrn_core.addresses.host import RedirectLoopError
from lrn_core.addresses.paths import INDEX, TEXT_DIRECTIVE, Location, leaf_of, with_index, without_fragment
from lrn_core.addresses.urls import NOWHERE
from lrn_core.html.page import Form, Page, ResolvedLink, has_fragment, is_script_route
from lrn_core.lookup.table import Table, fold
from lrn_core.names.record import Record, State
from lrn_core.spelling import near
from lrn_robot.check.flaws import Problem, Proposal
from lrn_robot.net.verdicts import GOOD, Condition
from lrn_robot.site.model import Arrival, Site
from lrn_robot.site.relinking import respell
from lrn_robot.support.findings import Severity

_MAIL_ADDRESS = re.compile(
    r"[^/@\s]+@[\w-]+(\.[\w-]+)*\.(?!png$|jpe?g$|gif$|svg$|webp$|avif$|html?$)[a-z]{2,}"
)
_HOST_NAME = re.compile(r"(www\.[\w.-]+|[\w.-]+\.(com|org|net|edu|gov|io))(/.*)?")
_numbers = re.compile(r"\d+").findall
_SEVERITIES = {Condition.FALSE: Severity.WARNING, Condition.UNKNOWN: Severity.UNKNOWN}
_SVG_VIEW = re.compile(r"svgView\(|xywh=|t=")
_ON_DISK = re.compile(r"file:|[a-z]:[/\\]")


class FixFinder:
    """The finder of where a broken link should lead: by the name table, or else by a near spelling."""

    def __init__(self, site: Site, table: Table | None) -> None:
        self._site = site
        self._table = table
        self._guesses = 0

    def with_proposal(self, problem: Problem, name: str, fragment: str, page: Page | None) -> Problem:
        """Adds a proposal to a problem: `page` lacks `fragment`, or else the file `name` is missing."""
        place = Location(self._published_as(name), unquote(fragment))
        record = self._record(place) or (None if page else self._record(Location(place.path)))
        if record and record.state is State.MOVED:
            text = f"{problem.text}; it moved to {record.target}"
            return problem._replace(text=text, proposal=self._by_table(record, place))
        if record and not record.resolves and self._table:
            successors = (
                successor.location or successor.target for successor in self._table.successors(record)
            )
            proposal = next((Proposal(successor, instead_of=place.path) for successor in successors), None)
            was = f"“{record.description}”" if record.description else "it"
            fate = "is lost" if record.state is State.LOST else "was retired"
            return problem._replace(text=f"{problem.text}; {was} {fate}", proposal=proposal)
        self._guesses += 1
        if self._guesses > limits.GUESSED_FIXES:
            return problem
        if page:
            guesses = [Location(name, anchor) for anchor in _misspelt(place.fragment, sorted(page.ids))[:1]]
        else:
            guesses = [Location(path, place.fragment) for path in self._spelt_like(name)[:1]]
        proposal = Proposal(guesses[0], instead_of=with_index(name)) if guesses else None
        return problem._replace(proposal=proposal)

    def fix(self, resolved: ResolvedLink, page: Page, proposal: Proposal | None) -> str:
        """Returns the link to write, in the style of the one that is there, or "" if there is none."""
        link, root = resolved.link, self._site.root
        if _MAIL_ADDRESS.fullmatch(link.url) and not (proposal and proposal.is_sure):
            return f"mailto:{link.url}"
        if proposal is None:
            return f"https://{link.url}" if _HOST_NAME.fullmatch(link.url) else ""
        place = proposal.place
        if isinstance(place, str):
            return _with_rest_of(link.url, place) if proposal.instead_of else place
        address, _, fragment = link.url.partition("#")
        old, mark, directive = fragment.partition(TEXT_DIRECTIVE)
        if TEXT_DIRECTIVE in place.fragment:
            fragment = place.fragment
        elif place.fragment != unquote(old):
            fragment = quote(place.fragment, safe="!$&*+,;=@~/:?") + mark + directive
        if self._site.find(resolved.url or "").file != place.path:
            path = place.path
            if (asked := root.path_of(resolved.url or "")) is not None:
                path = self._site.host.address_like(asked, proposal.instead_of, path)
            address = respell(address, page.base_url, root.url_of(path))
        return f"{address}#{fragment}" if fragment or not address else address

    def _published_as(self, name: str) -> str:
        path, _, _ = name.partition("?")
        name = with_index(path.removeprefix("./"))
        spellings = self._site.host.files_meant_by(name)
        return next((path for path in spellings if self._record(Location(path))), name)

    def _record(self, place: Location) -> Record | None:
        record = self._table.get(place.name) if self._table else None
        return record if record and record.is_address else None

    def _by_table(self, record: Record, asked: Location) -> Proposal:
        place = record.location
        if place is None:
            return Proposal(record.target, not record.doubt, asked.path)
        if record.name != asked.name:  # the table knows the page, but not this id
            place = place._replace(fragment=asked.fragment)
        arrival = self._site.find(self._site.root.url_of(place.path))
        page = self._site.page(arrival.name) if arrival.verdict == GOOD else None
        anchor, _, _ = place.fragment.partition(TEXT_DIRECTIVE)
        is_there = page is not None and (page.form is not Form.PAGE or has_fragment(page.ids, quote(anchor)))
        return Proposal(place, is_there and not record.doubt, asked.path)

    def _spelt_like(self, name: str) -> list[str]:
        path = name.removeprefix("./").removesuffix(f"/{INDEX}").rstrip("/")
        folder, _, leaf = fold(path).rpartition("/")
        namesakes = self._by_leaf.get(leaf, [])
        siblings = self._by_folder.get(folder, {})
        in_any_case = [siblings[other] for other in (leaf, f"{leaf}.html") if other in siblings]
        elsewhere = namesakes if len(namesakes) == 1 else _misspelt(path, namesakes)
        return in_any_case or elsewhere or [siblings[other] for other in _near_leaves(leaf, siblings)]

    @cached_property
    def _by_leaf(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._site.names():
            paths[leaf_of(_lookup_key(path))].append(path)
        return paths

    @cached_property
    def _by_folder(self) -> dict[str, dict[str, str]]:
        paths: dict[str, dict[str, str]] = defaultdict(dict)
        for path in self._site.names():
            folder, _, leaf = _lookup_key(path).rpartition("/")
            paths[folder][leaf] = path
        return paths


def _with_rest_of(link: str, url: str) -> str:
    """Returns `url` with the link's query and fragment, unless it has its own."""
    (old, _, old_fragment), (new, _, new_fragment) = link.partition("#"), url.partition("#")
    _, mark, old_query = old.partition("?")
    query = "" if "?" in new else mark + old_query
    fragment = new_fragment or old_fragment
    return f"{new}{query}#{fragment}" if fragment else new + query


def _lookup_key(path: str) -> str:
    """Returns a path in folded case. An index goes by the name of its folder."""
    return fold(path).removesuffix(f"/{INDEX}")


def _misspelt(word: str, others: Iterable[str]) -> list[str]:
    """Returns those of `others` that are spelt like `word`, and have the same numbers in them."""
    return [other for other in near(word, others) if _numbers(other) == _numbers(word)]


def _near_leaves(leaf: str, others: Iterable[str]) -> list[str]:
    """Returns the file names that are spelt like `leaf`. A shared `.html` does not make two alike."""
    return [other for other in _misspelt(leaf, others) if near(_stem(leaf), [_stem(other)])]


def _stem(leaf: str) -> str:
    stem, _, _ = leaf.rpartition(".")
    return stem or leaf


class InternalLinks:
    """Judges the links that stay within the site."""

    def __init__(self, site: Site, fix_finder: FixFinder) -> None:
        self._site = site
        self._fix_finder = fix_finder

    def judge(self, arrival: Arrival, fragment: str, is_part_used: bool) -> Problem | None:
        """Returns a place's problem, if any. A drawing's id matters only if used: fonts carry stale ones."""
        name, (condition, reason) = arrival.name, arrival.verdict
        if condition is not Condition.GOOD:
            problem = Problem(name, reason, _SEVERITIES.get(condition, Severity.ERROR))
            is_absent = condition is Condition.ABSENT
            return self._fix_finder.with_proposal(problem, name, fragment, None) if is_absent else problem
        is_its_own = arrival.fragment is None
        if arrival.fragment is not None:
            fragment, _, _ = arrival.fragment.partition(TEXT_DIRECTIVE)
        page = self._site.page(name) if fragment else None
        if page is None or not _has_parts(page, fragment, is_part_used):
            return None
        if has_fragment(page.ids, fragment) or self._is_past_stub(page, fragment):
            return None
        target = f"{name}#{unquote(fragment)}"
        if is_script_route(fragment):
            return Problem(target, "only the page's scripts know what it means", Severity.UNKNOWN)
        holder = "the page" if page.form is Form.PAGE else "it"
        problem = Problem(target, f"{holder} has no such id")
        return self._fix_finder.with_proposal(problem, name, fragment, page) if is_its_own else problem

    def judge_stub(self, page: Page) -> Problem | None:
        try:
            if page.redirect:
                self._site.follow_stubs(page.redirect)
        except RedirectLoopError:
            return Problem(page.name, "its redirects run in a circle")
        return None

    def judge_way_out(self, url: str) -> Problem | None:
        """Returns the problem, if any, of a relative link that stays on the host but leaves the site."""
        root = self._site.root
        path = "/" + url.removeprefix(root.origin).removeprefix("/")
        within = self._site.find(root.url + path[1:]) if path != "/" else None
        if within and within.verdict == GOOD:
            proposal = Proposal(Location(within.name), instead_of=within.name)
            text = f"it leads out of {root.path}, though the site has a file of that name"
            return Problem(path, text, Severity.WARNING, proposal)
        if url.startswith(NOWHERE):
            return Problem(path, "it leads out of the site, on a host that is not known", Severity.UNKNOWN)
        return None

    def _is_past_stub(self, page: Page, fragment: str) -> bool:
        """Says whether the id is where a redirect stub leads: generators' stubs pass the fragment on."""
        with suppress(RedirectLoopError):
            for url in self._site.follow_stubs(page.redirect) if page.redirect else ():
                file = self._site.find(without_fragment(url)).file
                onward = self._site.page(file) if file else None
                if onward is None or has_fragment(onward.ids, fragment):
                    return True  # if the stub itself is broken, that is reported there
        return False


def judge_scheme(url: str, tag: str) -> Problem | None:
    """Returns the problem, if any, of a link that is not to the web."""
    scheme, _, rest = url.partition(":")
    if _ON_DISK.match(url):
        problem = Problem(url, "it names a file on the author's disk", Severity.WARNING)
        return None if tag == "link" else problem
    is_mistyped = rest.startswith("//") and "ftp" not in scheme and "+" not in scheme and scheme[0] in "ht"
    if is_mistyped and (meant := near(scheme, ["https", "http"], 1)):
        return Problem(url, f"no browser knows {scheme}:", proposal=Proposal(f"{meant[0]}:{rest}"))
    return None


def _has_parts(page: Page, fragment: str, is_part_used: bool) -> bool:
    if page.form is Form.DRAWING:
        return is_part_used and not _SVG_VIEW.match(fragment)
    return page.form is Form.PAGE
