"""Where a dead address may lead, when nothing is known of it but its words.

An address is a name in a context: an id on a page, or a page's file name in its folders. The name is compared
with the ids, headings and file names of today's places. The addresses are taken together, so that those which
are plain show where their page went, and the pages show how folders were renamed.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from posixpath import splitext
from typing import NamedTuple

from rapidfuzz import fuzz, process

from lrn_core.addresses.paths import Location, is_page
from lrn_core.addresses.queries import split_query
from lrn_core.visibility.kinds import is_usual
from lrn_robot.match.addresses import Words, change_of_path, letters_of, split, words_of_path
from lrn_robot.match.words import stemmed
from lrn_robot.site.slugs import stem_of

# How alike two names are, from 0 to 1.
ONE_HAS_NUMBERS = 0.92
OTHER_NUMBERS = 0.6
SAME_WORDS = 0.97  # in another order
MISSPELT = 0.8
IN_CONTEXT = 0.85  # what a word counts for that the other has only in its path or title
BY_HEADING = 0.97  # so that an id wins a tie

# Points, which add up like log-odds.
NAME = 8.0
TELLING_NAME = 3.5  # its words are rare, and several
PAGE = 4.5  # it is on the page that the old one became
PATH = 4.0  # of a page: the rest of its path is the same
SECTIONS = 6.0  # of a page: its sections are there
WHOLE_PAGE = 1.5  # a page tends to stay one
WORTH_SHOWING = 3.0
SURE = 10.7
CLEAR_LEAD = 1.5
SURE_LIKENESS = 0.85

_HOLDERS = 60  # of a word or name, beyond which it leads to no candidates
_COMPARED = 40
_TELLING = 14.0  # the weight of words from which on a name is no coincidence
_LEAST_SPELLING = 85  # of 100
_OFFERED = 3
_PAGE_SUFFIXES = ("", ".asp", ".aspx", ".cfm", ".cgi", ".do", ".jsp", ".md", ".php", ".pl", ".rst")
_ID, _FILE_NAME, _HEADING = "id", "file name", "heading"  # the kinds of name, as the author is told


@dataclass(eq=False)
class Place:
    """A page, section or file that a dead address may lead to."""

    target: str
    path: str
    heading: str
    is_whole: bool
    is_file: bool = False
    ids: dict[str, str] = field(default_factory=dict)  # each with its own target
    former_paths: list[str] = field(default_factory=list)  # of a page


class Offer(NamedTuple):
    place: Place
    target: str  # by the id that is most like the old one


class Guess(NamedTuple):
    offers: list[Offer]  # the likeliest first
    is_sure: bool = False
    why: str = ""


class _Name(NamedTuple):
    words: Words
    stems: frozenset[str]
    kind: str
    trust: float = 1.0
    target: str = ""  # of an id


class _Alike(NamedTuple):
    likeness: float = 0.0
    why: str = ""
    target: str = ""  # if an id of its own is what is alike


class _Option(NamedTuple):
    place: Place
    points: float
    alike: _Alike


def guess(dead: Sequence[Location], places: Sequence[Place], are_files: set[str]) -> dict[Location, Guess]:
    """Returns a guess for each dead address, and for its page. Paths that `are_files` stay files."""
    return _Guesser(_Index(places), dead, are_files).run()


def may_be_page(path: str) -> bool:
    """Says whether an address has no ending of a download. `v1.2` and `os.path` have none at all."""
    path, _ = split_query(path)
    suffix = splitext(path)[1].lower()
    return is_page(path) or suffix in _PAGE_SUFFIXES or not is_usual(path)


class _Index:
    """The places by their names and words."""

    def __init__(self, places: Sequence[Place]) -> None:
        self.pages = {path: one for one in places if one.is_whole for path in (*one.former_paths, one.path)}
        self.names = {place: list(dict.fromkeys(_names_of(place))) for place in places}
        self.context = cache(self._context)
        self._holders: dict[str, list[Place]] = defaultdict(list)
        self._on_page: dict[str, list[Place]] = defaultdict(list)
        self._holders_on = cache(self._index_page)
        for place in places:
            self._on_page[place.path].append(place)
            for key in self._keys_of(place):
                self._holders[key].append(place)
        self._in_paths = Counter(word for page in set(self.pages.values()) for word in _stems(page.path))
        self._total = len(places) + 300  # so that a small site has rare words too
        self._stems_of_pages = {"".join(split(stem_of(path))): page for path, page in self.pages.items()}
        self.weight = cache(self._weight)

    def candidates(self, name: _Name, pages: Iterable[str]) -> list[Place]:
        """Returns the places that have most of a name: anywhere, and on the pages that it is likely on."""
        found: list[Place] = []
        for holders in (self._holders, *map(self._holders_on, pages)):
            votes: dict[Place, float] = defaultdict(float)
            for key in _keys(name):
                its = holders.get(key, ())
                for place in its if len(its) <= _HOLDERS else ():
                    votes[place] += self.weight(key) if key in name.stems else math.inf
            found += sorted(votes, key=votes.__getitem__, reverse=True)[:_COMPARED]
        return list(dict.fromkeys(found))

    def misspelt(self, name: _Name) -> list[Place]:
        letters, known = "".join(name.words), self._stems_of_pages
        near = process.extract(
            letters, known.keys(), scorer=fuzz.ratio, score_cutoff=_LEAST_SPELLING, limit=2
        )
        return [known[other] for other, _, _ in near if letters_of((other,)) and other != letters]

    def path_weight(self, word: str) -> float:
        return math.log((len(self.pages) + 10) / (1 + self._in_paths[word]))

    def _weight(self, word: str) -> float:
        rarity = math.log(self._total / (1 + len(self._holders.get(word, ()))))
        return rarity / 2 if word.isdigit() else rarity

    def _context(self, path: str) -> frozenset[str]:
        page = self.pages.get(path)
        return _stems(path) | frozenset(map(stemmed, split(page.heading if page else "")))

    def _keys_of(self, place: Place) -> set[str]:
        return {key for name in self.names[place] for key in _keys(name)}

    def _index_page(self, path: str) -> dict[str, list[Place]]:
        holders = defaultdict(list)
        for place in self._on_page[path]:
            for key in self._keys_of(place):
                holders[key].append(place)
        return holders


class _Guesser:
    def __init__(self, index: _Index, dead: Sequence[Location], are_files: set[str]) -> None:
        self._index, self._dead, self._are_files = index, dead, are_files
        #: For each old page, how likely its sections are on each new one.
        self._successors: dict[str, dict[str, float]] = defaultdict(dict)
        self._sections_went: dict[str, Counter[str]] = defaultdict(Counter)
        self._renamings: Counter[object] = Counter()
        self._alike = cache(self._find_alike)

    def run(self) -> dict[Location, Guess]:
        paths = list(dict.fromkeys(place.path for place in self._dead))
        sections = [place for place in self._dead if place.fragment]
        guesses: dict[Location, Guess] = {}
        for is_first in (True, False):
            guesses = {Location(path): self._guess_page(path) for path in paths}
            guesses |= {place: self._guess_section(place) for place in sections}
            if is_first:
                self._learn(guesses)
        return guesses

    def _learn(self, guesses: dict[Location, Guess]) -> None:
        for old, (offers, is_sure, _) in guesses.items():
            if is_sure and old.fragment:
                self._sections_went[old.path][offers[0].place.path] += 1
            elif is_sure and old.path not in self._index.pages:
                self._renamings[_renaming(old.path, offers[0].place.path)] += 1

    def _guess_page(self, path: str) -> Guess:
        went = self._sections_went[path]
        shares = {new: count / (went.total() + 1) for new, count in went.items()}
        if page := self._index.pages.get(path):
            self._successors[path] = shares | {page.path: 1.0}
            return Guess([Offer(page, page.target)], is_sure=True, why="the page is known")
        name, options = _name(stem_of(path), _FILE_NAME), []
        by_sections = {place: _Alike() for new in shares if (place := self._index.pages.get(new))}
        for place, alike in (by_sections | self._alike(name, path, ())).items():
            points = self._for_name(name, alike.likeness)
            if place.is_whole:
                share, kept = shares.get(place.path, 0.0), self._path_kept(path, place.path)
                points += (WHOLE_PAGE + PATH * kept) * alike.likeness + SECTIONS * share
                reasons = [alike.why, "its sections" if share > 1 / 3 else ""]
                alike = _Alike(alike.likeness, ", ".join(filter(None, reasons)))
            options.append(_Option(place, points, alike))
        most = max((option.points for option in options), default=0)
        for place, points, _ in options:
            nearness = min(1.0, points / SURE) * math.exp(points - most)
            shares[place.path] = max(nearness, shares.get(place.path, 0))
        self._successors[path] = shares
        return _verdict(options)

    def _guess_section(self, old: Location) -> Guess:
        name, pages = _name(old.fragment, _ID), self._successors[old.path]
        likeliest = tuple(sorted(pages, key=pages.__getitem__, reverse=True)[:_OFFERED])
        options = []
        for place, alike in self._alike(name, old.path, likeliest).items():
            nearness = pages.get(place.path, 0.0)
            points = self._for_name(name, alike.likeness) + PAGE * nearness * math.sqrt(alike.likeness)
            where = ", on the page that its own became" if nearness > 1 / 2 else ""
            target = place.ids.get(old.fragment, alike.target)
            # An id that only resembles its own page's name was not found there.
            likeness = (
                min(alike.likeness, MISSPELT) if where and alike.why.endswith(_FILE_NAME) else alike.likeness
            )
            options.append(_Option(place, points, _Alike(likeness, alike.why + where, target)))
        found = _verdict(options)
        page = self._index.pages.get(likeliest[0]) if likeliest and pages[likeliest[0]] > 1 / 2 else None
        if found.offers or page is None:
            return found
        return Guess([Offer(page, page.target)], why="nothing has its id, but this is its page")

    def _for_name(self, name: _Name, likeness: float) -> float:
        telling = min(1.0, sum(map(self._index.weight, name.stems)) / _TELLING)
        return (NAME + TELLING_NAME * telling**2) * likeness**2

    def _path_kept(self, old: str, new: str) -> float:
        """Returns how alike two paths are. A change that other pages share counts as none."""
        if self._renamings[_renaming(old, new)] > 1:
            return 1.0
        before, after = _stems(old), _stems(new)
        return sum(map(self._index.path_weight, before & after)) / sum(
            map(self._index.path_weight, before | after)
        )

    def _find_alike(self, name: _Name, path: str, pages: tuple[str, ...]) -> dict[Place, _Alike]:
        """Returns the places that are called somewhat alike, each with how much, and in what."""
        index, context, is_file = self._index, _stems(path), path in self._are_files
        found = {}
        for place in index.candidates(name, pages):
            around = index.context(place.path)
            likenesses = {other: self._likeness(name, context, other, around) for other in index.names[place]}
            other = max(likenesses, key=likenesses.__getitem__)
            how = "the same" if letters_of(name.words) == letters_of(other.words) else "a similar"
            found[place] = _Alike(likenesses[other], f"{how} {other.kind}", other.target)
        if name.kind != _ID and all(alike.likeness < MISSPELT for alike in found.values()):
            found |= dict.fromkeys(index.misspelt(name), _Alike(MISSPELT, "nearly the same file name"))
        return {
            place: alike
            for place, alike in found.items()
            if place.is_file == is_file and (not is_file or _suffix(place.path) == _suffix(path))
        }

    def _likeness(
        self, old: _Name, around_old: frozenset[str], new: _Name, around_new: frozenset[str]
    ) -> float:
        if old.words == new.words or "".join(old.words) == "".join(new.words):
            return new.trust
        numbers = [[word for word in name.words if word.isdigit()] for name in (old, new)]
        most = OTHER_NUMBERS if all(numbers) and numbers[0] != numbers[1] else ONE_HAS_NUMBERS
        if letters_of(old.words) == letters_of(new.words):
            return most * new.trust
        kept = self._share(old.stems, new.stems, around_new) * self._share(new.stems, old.stems, around_old)
        return min(SAME_WORDS if most > OTHER_NUMBERS else most, SAME_WORDS * math.sqrt(kept)) * new.trust

    def _share(self, words: frozenset[str], name: frozenset[str], context: frozenset[str]) -> float:
        """Returns how much of some words a name has, or else its context."""
        if words.isdisjoint(name):
            return 0.0
        whole, named, around = (
            sum(map(self._index.weight, part)) for part in (words, words & name, (words - name) & context)
        )
        return (named + IN_CONTEXT * around) / whole


def _verdict(options: list[_Option]) -> Guess:
    ranked = sorted(options, key=lambda option: (-option.points, option.place.target))
    offered = [option for option in ranked[:_OFFERED] if option.points >= WORTH_SHOWING]
    if not offered:
        return Guess([])
    best, *rivals = offered
    is_enough = best.points >= SURE and best.alike.likeness >= SURE_LIKENESS
    offers = [Offer(place, alike.target or place.target) for place, _, alike in offered]
    return Guess(offers, is_enough and all(_is_beaten(rival, best) for rival in rivals), best.alike.why)


def _is_beaten(rival: _Option, best: _Option) -> bool:
    """Says whether a rival is clearly worse. On one page, the very name beats those that are only like it."""
    is_only_like = rival.place.path == best.place.path and rival.alike.likeness < best.alike.likeness == 1
    return is_only_like or best.points - rival.points >= CLEAR_LEAD


def _names_of(place: Place) -> Iterator[_Name]:
    yield from (_name(id_, _ID)._replace(target=target) for id_, target in place.ids.items())
    paths = (place.path, *place.former_paths) if place.is_whole else ()
    yield from (_name(stem_of(path), _FILE_NAME) for path in paths)
    if not place.is_file:
        yield _name(place.heading, _HEADING)._replace(trust=BY_HEADING)


def _name(text: str, kind: str) -> _Name:
    words = split(text)
    return _Name(words, frozenset(map(stemmed, words)), kind)


def _keys(name: _Name) -> list[str]:
    whole = letters_of(name.words)
    return [f"={whole}", *sorted(name.stems)] if whole else []


@cache
def _stems(path: str) -> frozenset[str]:
    return frozenset(map(stemmed, words_of_path(path)))


def _renaming(old: str, new: str) -> object:
    return change_of_path(words_of_path(old), words_of_path(new))


def _suffix(path: str) -> str:
    return splitext(path)[1].lower()
