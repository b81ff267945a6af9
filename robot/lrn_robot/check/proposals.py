"""Where a broken link within the site should lead, and how to spell that."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
from urllib.parse import quote, unquote

from lrn_core import limits
from lrn_core.addresses.paths import (
    INDEX,
    TEXT_DIRECTIVE,
    Location,
    leaf_of,
    quote_fragment,
    with_index,
)
from lrn_core.html.page import Form, Page, ResolvedLink, has_fragment
from lrn_core.lookup.table import Table, fold
from lrn_core.names.record import Record, State
from lrn_core.spelling import near
from lrn_robot.check.flaws import Problem, Proposal
from lrn_robot.match.addresses import Words, split
from lrn_robot.net.verdicts import GOOD
from lrn_robot.site.model import Site
from lrn_robot.site.relinking import respell

_MAIL_ADDRESS = re.compile(
    r"[^/@\s]+@[\w-]+(\.[\w-]+)*\.(?!png$|jpe?g$|gif$|svg$|webp$|avif$|html?$)[a-z]{2,}"
)
_HOST_NAME = re.compile(r"(www\.[\w.-]+|[\w.-]+\.(com|org|net|edu|gov|io))(/.*)?")
_numbers = re.compile(r"\d+").findall
_CACHED = 4096
_CLOSE = 0.8  # two ids of one page share more by chance than two file names do


class FixFinder:
    """The finder of where a broken link should lead: by the name table, or else by a near spelling."""

    def __init__(self, site: Site, table: Table | None) -> None:
        self._site = site
        self._table = table
        self._guesses = 0
        # One missing page may have thousands of links, each with its own fragment.
        self._page_at, self._paths_like = cache(self._find_page), cache(self._spelt_like)
        self._name_for, self._words_of_ids = cache(self._published_as), lru_cache(self._split_ids)
        self.has = lru_cache(_CACHED)(self._has)
        self._address_for = lru_cache(_CACHED)(self._respelt)

    def with_proposal(self, problem: Problem, name: str, fragment: str, page: Page | None) -> Problem:
        """Adds a proposal to a problem: `page` lacks `fragment`, or else the file `name` is missing."""
        id_ = unquote(fragment)
        if self._table and (told := self._as_recorded(problem, Location(self._name_for(name), id_), page)):
            return told
        self._guesses += 1
        if self._guesses > limits.GUESSED_FIXES:
            return problem
        guess = next(self._ids_like(page, id_) if page else self._pages_like(name, id_), None)
        proposal = Proposal(guess, instead_of=with_index(name)) if guess else None
        return Problem(problem.target, problem.text, problem.severity, proposal)

    def _as_recorded(self, problem: Problem, place: Location, page: Page | None) -> Problem | None:
        """Returns a problem with what the table says of its place, if that has moved or is lost."""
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
        return None

    def fix(self, resolved: ResolvedLink, page: Page, proposal: Proposal | None) -> str:
        """Returns the link to write, in the style of the one that is there, or "" if there is none."""
        link = resolved.link
        if "@" in link.url and _MAIL_ADDRESS.fullmatch(link.url) and not (proposal and proposal.is_sure):
            return f"mailto:{link.url}"
        if proposal is None:
            return f"https://{link.url}" if _HOST_NAME.fullmatch(link.url) else ""
        place = proposal.place
        if isinstance(place, str):
            return _with_rest_of(link.url, place) if proposal.instead_of else place
        reached = self._site.find(resolved.url or "").file
        if not self.has(place):
            place = Location(place.path)
            if not self.has(place) or reached == place.path:
                return ""
        address, _, fragment = link.url.partition("#")
        old, mark, directive = fragment.partition(TEXT_DIRECTIVE)
        if TEXT_DIRECTIVE in place.fragment:
            fragment = place.fragment
        elif place.fragment != unquote(old):
            fragment = quote_fragment(place.fragment) + mark + directive
        if reached != place.path:
            address = self._address_for(
                address, resolved.url or "", page.folder_url, proposal.instead_of, place.path
            )
        return f"{address}#{fragment}" if fragment or not address else address

    def _respelt(self, address: str, url: str, folder: str, instead_of: str, path: str) -> str:
        """Returns an address, which leads from `folder` to `url`, so that it leads to `path`."""
        if (asked := self._site.root.path_of(url)) is not None:
            path = self._site.host.address_like(asked, instead_of, path)
        return respell(address, folder, self._site.root.url_of(path))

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
        return Proposal(place, self.has(place) and not record.doubt, asked.path)

    def _has(self, place: Location) -> bool:
        """Says whether a link to a place would work."""
        page = self._page_at(place.path)
        anchor, _, _ = place.fragment.partition(TEXT_DIRECTIVE)
        return page is not None and (page.form is not Form.PAGE or has_fragment(page.ids, quote(anchor)))

    def _find_page(self, path: str) -> Page | None:
        arrival = self._site.find(self._site.root.url_of(path))
        return self._site.page(arrival.name) if arrival.verdict == GOOD else None

    def _ids_like(self, page: Page, id_: str) -> Iterator[Location]:
        """Yields guesses for an id that a page lacks, the likeliest first."""
        ids, words = self._words_of_ids(page.name), split(id_)
        yield from (Location(page.name, other) for other, its in ids.items() if words and its == words)
        yield from (
            Location(page.name, other)
            for other in near(id_, ids, least=_CLOSE)
            if _numbers(other) == _numbers(id_)
        )
        # With a word more or fewer, as `varint` for `varint_format`.
        kin = [other for other, its in ids.items() if its[:1] == words[:1] and len({*words} ^ {*its}) == 1]
        if len(kin) == 1 and _numbers(kin[0]) == _numbers(id_):
            yield Location(page.name, kin[0])
        if holder := self._only_holder(id_):
            yield Location(holder, id_)

    def _split_ids(self, name: str) -> dict[str, Words]:
        page = self._site.page(name)
        return {id_: split(id_) for id_ in sorted(page.ids if page else ())}

    def _pages_like(self, name: str, id_: str) -> Iterator[Location]:
        """Yields guesses for a file that is missing. A page that has the link's id comes first."""
        alike = [Location(path, id_) for path in self._paths_like(name)]
        yield from filter(self.has, alike)
        if holder := self._only_holder(id_):
            yield Location(holder, id_)
        yield from alike

    def _only_holder(self, id_: str) -> str | None:
        """Returns the one page that has an id, unless that is a counter such as `id12`."""
        return self._holders.get(id_) if id_ and not id_[-1].isdigit() else None

    @cached_property
    def _holders(self) -> dict[str, str | None]:
        holders: dict[str, str | None] = {}
        for page in self._site.pages():
            for id_ in page.ids if page.form is Form.PAGE else ():
                holders[id_] = None if id_ in holders else page.name
        return holders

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
