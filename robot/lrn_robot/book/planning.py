"""From START to an outline, with the reason why each page is in or out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lrn_core.addresses.paths import is_web_url
from lrn_core.errors import LrnError
from lrn_robot.book.boilerplate import strip_boilerplate
from lrn_robot.book.duplicates import compilations, twins
from lrn_robot.book.gathering import EXCLUDED, REFUSED, Bounds, Gathering, Selection
from lrn_robot.book.opening import Opening
from lrn_robot.book.ordering import Part, Planner
from lrn_robot.book.pages import Leaf, Wish
from lrn_robot.site.scope import Scope
from lrn_robot.support.findings import Progress


@dataclass(frozen=True)
class Choices:
    depth: int = 4
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()  # CSS selectors


class Omission(NamedTuple):
    page: str
    reason: str


@dataclass
class Plan:
    root: Part
    bounds: Bounds
    leaves: dict[str, Leaf]  # by every address that leads to each; a duplicate's lead to its original
    depth: int
    reasons: dict[str, str] = field(default_factory=dict)  # why pages that were read are out, by name

    @property
    def pages(self) -> int:
        return sum(bool(part.leaf.base) for part in self.root.walk())

    def omissions(self) -> Iterator[Omission]:
        """The pages that the book's own link to, or that were read, and that it lacks."""
        reasons = dict(self.reasons)
        for part in self.root.walk():
            for pointer in part.leaf.pointers:
                url = pointer.url
                if url not in self.leaves and (is_web_url(url) or url.startswith("file:")):
                    reason = self._why_unread(url, pointer.wish)
                    if pointer.is_content or not self.bounds.why_outside(url):
                        reasons.setdefault(self.bounds.name_of(url), reason)
        return map(Omission._make, sorted(reasons.items(), key=lambda item: ("://" in item[0], item[0])))

    def idle(self, patterns: tuple[str, ...]) -> list[str]:
        """Those that no page or link matched, as when one is mistyped."""
        leaves = set(self.leaves.values())
        urls = {*self.leaves, *(pointer.url for leaf in leaves for pointer in leaf.pointers if pointer.url)}
        selections = ((pattern, Selection((pattern,))) for pattern in patterns)
        return [
            p
            for p, chosen in selections
            if not any(chosen.has(url, self.bounds.name_of(url)) for url in urls)
        ]

    def too_deep(self) -> int:
        return sum(reason == _too_deep(self.depth) for _, reason in self.omissions())

    def _why_unread(self, url: str, wish: Wish | None) -> str:
        if self.bounds.is_excluded(url):
            return EXCLUDED
        return self.bounds.why_outside(url) or (REFUSED if wish is Wish.EXCLUDE else _too_deep(self.depth))


def plan_book(opening: Opening, choices: Choices, progress: Progress) -> Plan:
    bounds = Bounds(opening.url, choices.include, (*choices.exclude, *opening.exclude))
    scope = Scope(ignore=choices.ignore)
    gathering = Gathering(
        opening.shelf,
        bounds,
        ", ".join(choices.drop),
        lambda url, words: scope.ignores(bounds.name_of(url), words.strip()) if scope.ignore else False,
    )
    start = opening.read_start(gathering)
    start.why_out = ""
    further = [gathering.read(url) for url in _named_pages(opening, choices.include)]
    gathering.spread([start, *further], choices.depth, progress)
    leaves = gathering.leaves
    everything = list(dict.fromkeys(leaves.values()))

    repeats = _repeats(start, [leaf for leaf in everything if _is_readable(leaf)], bounds)
    distinct = [leaf for leaf in everything if _is_readable(leaf) and leaf not in repeats]
    strip_boilerplate(distinct)
    originals = twins(distinct)
    repeats |= {twin: f"it is the same as {original.name}" for twin, original in originals.items()}
    leaves |= {url: originals[leaf] for url, leaf in leaves.items() if leaf in originals}
    _heed_refusals(start, leaves, bounds)

    def leaf_at(url: str) -> Leaf | None:
        leaf = leaves.get(url)
        return leaf if leaf and leaf.is_page and leaf not in repeats else None

    kept = [leaf for leaf in everything if leaf_at(leaf.url) is leaf]
    root = Planner(start, leaf_at, bounds, kept).plan(
        [leaf for leaf in further if leaf in kept and choices.depth]
    )
    reasons = _prune(root, choices.depth) | repeats
    placed = {part.leaf for part in root.walk()}
    why = {
        leaf.name: leaf.why_out or leaf.why_missing or reasons.get(leaf) or "it is no part of the start"
        for leaf in everything
        if leaf not in placed
    }
    return Plan(root, bounds, leaves, choices.depth, why)


def _is_readable(leaf: Leaf) -> bool:
    return leaf.is_page and not leaf.why_missing and bool(leaf.base)


def _named_pages(opening: Opening, include: tuple[str, ...]) -> Iterator[str]:
    """Those of `--include` that are one address each."""
    for value in include:
        if not re.search(r"[*\[]", value) and (is_web_url(value) or not value.endswith("/")):
            url = opening.shelf.resolve(opening.url, value)
            if url is None:
                raise LrnError(f"--include: {value} is neither a path nor a URL")
            yield opening.shelf.canonical(url.partition("#")[0])


def _repeats(start: Leaf, leaves: list[Leaf], bounds: Bounds) -> dict[Leaf, str]:
    """Print-all pages. They must go first, or the text that they repeat would pass for furniture."""
    repeats: dict[Leaf, str] = {}
    for leaf, pieces in compilations(leaves).items():
        if leaf is start:
            repeats |= dict.fromkeys(pieces, "the start has all of its text")
        elif not bounds.is_wanted(leaf.url):
            repeats[leaf] = f"it repeats {len(pieces):,} other pages"
    repeats.pop(start, None)
    return repeats


def _heed_refusals(start: Leaf, leaves: dict[str, Leaf], bounds: Bounds) -> None:
    """A marked entry keeps its page out, though `next` leads there too."""
    for leaf in set(leaves.values()):
        for pointer in leaf.pointers:
            page = leaves.get(pointer.url) if pointer.item and pointer.wish is Wish.EXCLUDE else None
            if page and page not in (start, leaf) and not bounds.is_wanted(page.url):
                page.why_out = page.why_out or REFUSED


def _prune(root: Part, depth: int) -> dict[Leaf, str]:
    """A page that is out takes its parts with it."""
    reasons = {}
    parts = list(root.walk())
    for part in parts[1:]:
        assert part.parent
        above = part.parent.leaf
        if part.level > depth:
            reasons[part.leaf] = _too_deep(depth)
        elif above in reasons:
            reasons[part.leaf] = f"it is a part of {above.name or above.title}, which is out"
        elif part.leaf.why_out:
            reasons[part.leaf] = part.leaf.why_out
    for part in reversed(parts):
        part.children = [
            child
            for child in part.children
            if child.leaf not in reasons and (child.leaf.url or child.children)
        ]
    return reasons


def _too_deep(depth: int) -> str:
    return f"it is deeper than --depth {depth}"
