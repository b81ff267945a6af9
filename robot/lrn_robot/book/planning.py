"""From START to an outline, with the reason why each page is in or out."""

import hashlib
import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from lrn_core import limits
from lrn_core.addresses.paths import is_web_url, leaf_of, without_fragment
from lrn_core.errors import LrnError
from lrn_robot.book.boilerplate import common_phrases
from lrn_robot.book.crawling import EXCLUDED, REFUSED, Bounds, Crawler, Selection, StartPoint
from lrn_robot.book.ordering import Part, Planner
from lrn_robot.book.pages import BookPage, phrase_length
from lrn_robot.book.parsed import Directive, ParsedPage
from lrn_robot.net.policy import origin_of
from lrn_robot.site.scope import Scope
from lrn_robot.support.findings import Progress

_MOST_HOLDERS = 6  # beyond that it is boilerplate
_HELD = 0.9  # of a piece's text, by the print-all page
_COVERED = 0.8  # of the print-all page's text, by its pieces
_LARGEST_PIECE = 0.95


@dataclass(frozen=True)
class Choices:
    """The options of `lrn flatten` that say what goes into the book."""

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
    """A book's outline, and what is known of the pages that it leaves out."""

    root: Part
    bounds: Bounds
    by_url: dict[str, BookPage]  # by every address that leads to each; a duplicate's lead to its original
    depth: int
    reasons: dict[str, str] = field(default_factory=dict)  # why pages that were read are out, by name

    @property
    def pages(self) -> int:
        return sum(1 for part in self.root.walk() if part.leaf.is_read)

    def keep_only(self, names: Collection[str]) -> None:
        """Reduces the outline to its start and these pages. The parts of a page that goes take its place."""
        parts = list(self.root.walk())
        if missing := set(names) - {part.leaf.name for part in parts}:
            raise LrnError(f"{min(missing)} is no longer in the outline", "Show the outline again.")
        for part in reversed(parts):
            children, part.children = part.children, []
            for child in children:
                is_kept = child.leaf.name in names if child.leaf.url else bool(child.children)
                part.children += [child] if is_kept else child.children
                if child.leaf.url and not is_kept:
                    self.reasons[child.leaf.name] = "it was not chosen"
        for part in self.root.walk():
            for child in part.children:
                child.parent, child.level = part, part.level + 1

    def omissions(self) -> Iterator[Omission]:
        """Yields the pages that the book lacks, although they were read or its own pages link to them."""
        reasons = dict(self.reasons)
        for part in self.root.walk():
            for link in part.leaf.links:
                url = link.url
                if url not in self.by_url and (is_web_url(url) or url.startswith("file:")):
                    reason = self._why_unread(url, link.directive)
                    if link.is_content or not self.bounds.why_outside(url):
                        reasons.setdefault(self.bounds.name_of(url), reason)
        for name in sorted(reasons, key=lambda name: ("://" in name, name)):
            yield Omission(name, reasons[name])

    def idle(self, patterns: tuple[str, ...]) -> list[str]:
        """Returns the patterns that no page or link matched, as when one is mistyped."""
        links = (link for page in set(self.by_url.values()) for link in page.links if link.url)
        urls = {*self.by_url, *(link.url for link in links)}
        selections = {pattern: Selection((pattern,)) for pattern in patterns}
        name_of = self.bounds.name_of
        return [one for one in patterns if not any(selections[one].has(url, name_of(url)) for url in urls)]

    def too_deep(self) -> int:
        """Counts the pages that --depth left out."""
        return sum(1 for _, reason in self.omissions() if reason == _too_deep(self.depth))

    def _why_unread(self, url: str, directive: Directive | None) -> str:
        if self.bounds.is_excluded(url):
            return EXCLUDED
        return self.bounds.why_outside(url) or (
            REFUSED if directive is Directive.EXCLUDE else _too_deep(self.depth)
        )


def plan_book(start_point: StartPoint, choices: Choices, progress: Progress) -> Plan:
    bounds = Bounds(start_point.url, choices.include, (*choices.exclude, *start_point.exclude))
    scope = Scope(ignore=choices.ignore)

    def ignores(url: str, words: str) -> bool:
        return bool(scope.ignore) and scope.ignores(bounds.name_of(url), words.strip())

    crawler = Crawler(start_point.fetcher, bounds, ", ".join(choices.drop), ignores)
    start = start_point.read_start(crawler)
    start.why_omitted = ""
    further = [crawler.read(url) for url in _named_pages(start_point, choices.include)]
    crawler.crawl([start, *further], choices.depth, progress)
    pages = crawler.by_url
    everything = list(dict.fromkeys(pages.values()))

    repeats = _repeats(start, [page for page in everything if page.is_read], bounds)
    distinct = [page for page in everything if page.is_read and page not in repeats]
    originals = _duplicates(_stripped(distinct, progress))
    repeats |= {duplicate: f"it is the same as {original.name}" for duplicate, original in originals.items()}
    pages |= {url: originals[page] for url, page in pages.items() if page in originals}
    _apply_exclusions(start, pages, bounds)

    def page_at(url: str) -> BookPage | None:
        page = pages.get(url)
        return page if page and page.is_page and page not in repeats else None

    kept = [page for page in everything if page_at(page.url) is page]
    further = [page for page in further if page in kept and choices.depth]
    root = Planner(start, page_at, bounds, kept).plan(further)
    reasons = _prune(root, choices.depth) | repeats
    placed = {part.leaf for part in root.walk()}
    why = {
        page.name: page.why_omitted or page.why_missing or reasons.get(page) or "it is no part of the start"
        for page in everything
        if page not in placed
    }
    return Plan(root, bounds, pages, choices.depth, why)


def _named_pages(start_point: StartPoint, include: tuple[str, ...]) -> Iterator[str]:
    """Yields the URL of each `--include` that is one address, and no pattern."""
    for value in include:
        if not re.search(r"[*\[]", value) and (is_web_url(value) or not value.endswith("/")):
            url = start_point.fetcher.resolve(start_point.url, value)
            if url is None:
                raise LrnError(f"--include: {value} is neither a path nor a URL")
            yield start_point.fetcher.canonical(without_fragment(url))


def _repeats(start: BookPage, pages: list[BookPage], bounds: Bounds) -> dict[BookPage, str]:
    """Returns the print-all pages, with reasons. They go first, or their text would pass for boilerplate."""
    repeats: dict[BookPage, str] = {}
    for page, pieces in _print_all_pages(pages).items():
        if page is start:
            repeats |= dict.fromkeys(pieces, "the start has all of its text")
        elif not bounds.is_wanted(page.url):
            repeats[page] = f"it repeats {len(pieces):,} other pages"
    repeats.pop(start, None)
    return repeats


def _apply_exclusions(start: BookPage, pages: dict[str, BookPage], bounds: Bounds) -> None:
    """Leaves out each page whose entry is marked `exclude`, even if `next` leads there too."""
    for page in set(pages.values()):
        for link in page.links:
            target = pages.get(link.url) if link.item and link.directive is Directive.EXCLUDE else None
            if target and target not in (start, page) and not bounds.is_wanted(target.url):
                target.why_omitted = target.why_omitted or REFUSED


def _prune(root: Part, depth: int) -> dict[BookPage, str]:
    """Removes the pages that are too deep or left out, each with its parts, and returns the reasons."""
    reasons = {}
    parts = list(root.walk())
    for part in parts[1:]:
        assert part.parent
        above = part.parent.leaf
        if part.level > depth:
            reasons[part.leaf] = _too_deep(depth)
        elif above in reasons:
            reasons[part.leaf] = f"it is a part of {above.name or above.title}, which is out"
        elif part.leaf.why_omitted:
            reasons[part.leaf] = part.leaf.why_omitted
    for part in reversed(parts):
        kept = (child for child in part.children if child.leaf not in reasons)
        part.children = [child for child in kept if child.leaf.url or child.children]
    return reasons


def _too_deep(depth: int) -> str:
    return f"it is deeper than --depth {depth}"


def _print_all_pages(pages: Sequence[BookPage]) -> dict[BookPage, list[BookPage]]:
    """Returns each page that is made of several others, as a print-all page is, with those."""
    counts = Counter(chain.from_iterable(page.phrases for page in pages))
    most_holders = min(_MOST_HOLDERS, max(4, len(pages)) - 1)
    holders = defaultdict(list)
    weights: Counter[BookPage] = Counter()
    for page in pages:
        weights[page] = sum(
            phrase_length(phrase) for phrase in page.phrases if counts[phrase] <= most_holders
        )
        for phrase in page.phrases:
            if 1 < counts[phrase] <= most_holders:
                holders[phrase].append(page)
    found = {}
    for page in pages:
        shared: Counter[BookPage] = Counter()
        for phrase in page.phrases:
            for other in holders.get(phrase, ()):
                shared[other] += phrase_length(phrase)
        most = _LARGEST_PIECE * weights[page]
        pieces = [
            one for one, weight in shared.items() if one is not page and _HELD * weights[one] <= weight < most
        ]
        covered = set(page.phrases).intersection(chain.from_iterable(piece.phrases for piece in pieces))
        if len(pieces) > 1 and sum(map(phrase_length, covered)) >= _COVERED * sum(
            map(phrase_length, page.phrases)
        ):
            found[page] = pieces
    return found


def _stripped(pages: Sequence[BookPage], progress: Progress) -> Iterator[tuple[BookPage, ParsedPage]]:
    """Takes the boilerplate from each page, and yields it with its content."""
    sites = defaultdict(list)
    for page in pages:
        sites[origin_of(page.url)].append(page)
    learnt = {}
    for origin, site in sites.items():
        sample = site[:: math.ceil(len(site) / limits.BOOK_SAMPLE)]
        common = common_phrases(page.source.parsed() for page in sample if page.source)
        learnt[origin] = common, {title for page in site for title in page.titles}
    for done, page in enumerate(pages):
        progress("Finding the content", done, len(pages))
        yield page, page.strip(*learnt[origin_of(page.url)])


def _duplicates(pages: Iterable[tuple[BookPage, ParsedPage]]) -> dict[BookPage, BookPage]:
    """Returns each page whose content is that of an earlier one, with that one."""
    first: dict[bytes, BookPage] = {}
    found = {}
    for page, content in pages:
        pictures = [leaf_of(image.attr("src") or "") for image in content.body.select("img")]
        # Two pictures may share a file name, so where there are any the title must agree too.
        title = page.title if page.heading is None or pictures else ""
        key = repr((title, "".join(content.body.text.split()), pictures))
        original = first.setdefault(hashlib.sha256(key.encode()).digest(), page)
        if original is not page:
            found[page] = original
    return found
