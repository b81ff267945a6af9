"""Where a broken link should lead: by the name table, or else by a near spelling."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import quote, unquote

from lrn_core import limits
from lrn_core.addresses.paths import INDEX, TEXT_DIRECTIVE, Location, with_index
from lrn_core.html.page import Form, Page, ResolvedLink, has_fragment
from lrn_core.lookup.table import Table, fold
from lrn_core.names.record import Record, State
from lrn_core.spelling import near
from lrn_robot.check.flaws import Problem, Proposal
from lrn_robot.net.verdicts import GOOD
from lrn_robot.site.model import Site
from lrn_robot.site.relinking import respell

_MAIL_ADDRESS = re.compile(
    r"[^/@\s]+@[\w-]+(\.[\w-]+)*\.(?!png$|jpe?g$|gif$|svg$|webp$|avif$|html?$)[a-z]{2,}"
)
_HOST_NAME = re.compile(r"(www\.[\w.-]+|[\w.-]+\.(com|org|net|edu|gov|io))(/.*)?")
_numbers = re.compile(r"\d+").findall


class Adviser:
    def __init__(self, site: Site, table: Table | None) -> None:
        self._site = site
        self._table = table
        self._guesses = 0

    def advise(self, problem: Problem, name: str, fragment: str, page: Page | None) -> Problem:
        """`page` is the one that lacks `fragment`, or None if it is the file `name` that is missing."""
        place = Location(self._published_as(name), unquote(fragment))
        record = self._record(place) or (None if page else self._record(Location(place.path)))
        if record and record.state is State.MOVED:
            text = f"{problem.text}; it moved to {record.target}"
            return problem._replace(text=text, proposal=self._by_table(record, place))
        if record and not record.resolves and self._table:
            heirs = (heir.location or heir.target for heir in self._table.successors(record))
            proposal = next((Proposal(heir, instead_of=place.path) for heir in heirs), None)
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
        return problem._replace(
            proposal=Proposal(guesses[0], instead_of=with_index(name)) if guesses else None
        )

    def fix(self, resolved: ResolvedLink, document: Page, proposal: Proposal | None) -> str:
        """The link to write, in the style of the one that is there."""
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
            asked = root.path_of(resolved.url or "")
            path = (
                place.path
                if asked is None
                else self._site.host.address_like(asked, proposal.instead_of, place.path)
            )
            address = respell(address, document.base_url, root.url_of(path))
        return f"{address}#{fragment}" if fragment or not address else address

    def _published_as(self, name: str) -> str:
        name = with_index(name.partition("?")[0].removeprefix("./"))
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
        document = self._site.page(arrival.name) if arrival.verdict == GOOD else None
        anchor = quote(place.fragment.partition(TEXT_DIRECTIVE)[0])
        is_there = document is not None and (
            document.form is not Form.PAGE or has_fragment(document.ids, anchor)
        )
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
            paths[_known_by(path).rpartition("/")[2]].append(path)
        return paths

    @cached_property
    def _by_folder(self) -> dict[str, dict[str, str]]:
        paths: dict[str, dict[str, str]] = defaultdict(dict)
        for path in self._site.names():
            folder, _, leaf = _known_by(path).rpartition("/")
            paths[folder][leaf] = path
        return paths


def _with_rest_of(link: str, url: str) -> str:
    """`url`, with the link's query and fragment unless it has its own."""
    (old, _, old_fragment), (new, _, new_fragment) = link.partition("#"), url.partition("#")
    query = "" if "?" in new else "".join(old.partition("?")[1:])
    fragment = new_fragment or old_fragment
    return f"{new}{query}#{fragment}" if fragment else new + query


def _known_by(path: str) -> str:
    """An index goes by the name of its folder."""
    return fold(path).removesuffix(f"/{INDEX}")


def _misspelt(word: str, others: Iterable[str]) -> list[str]:
    """What has another number in it is another thing."""
    return [other for other in near(word, others) if _numbers(other) == _numbers(word)]


def _near_leaves(leaf: str, others: Iterable[str]) -> list[str]:
    """A shared `.html` does not make two names alike."""
    stem = leaf.rpartition(".")[0] or leaf
    return [other for other in _misspelt(leaf, others) if near(stem, [other.rpartition(".")[0] or other])]
