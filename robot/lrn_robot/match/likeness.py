"""How alike an old node and a new one are in themselves, and which new ones are worth comparing."""

from array import array
from collections.abc import Collection, Iterable
from functools import lru_cache
from posixpath import splitext
from typing import NamedTuple

from lrn_core.addresses.paths import Location
from lrn_core.html.section import Role
from lrn_robot.match.fingerprints import FILE, unpack
from lrn_robot.match.index import TextIndex
from lrn_robot.match.labels import CACHED, AddressLikeness, HeadingLikeness, Labels
from lrn_robot.match.new_site import NewSite
from lrn_robot.match.nodes import NewNode, OldNode
from lrn_robot.match.texts import PAIRS_KEPT, PAIRS_OF_WHOLE_TEXT, Texts
from lrn_robot.match.words import hash_of

_LARGE = 400  # word pairs
_PLAINLY = 0.75


class Overlap(NamedTuple):
    kept: float  # the share of the old text that the new one has
    share: float  # the share of the new text that is old
    terms: float  # the share of the old rare words that the new text has
    weight: float  # how much there was to find, counting what is common for less
    rarity: float  # of what was found: 1 if no other section has it


class Likeness(NamedTuple):
    own: Overlap
    tree: Overlap  # with sub-sections
    same_text: bool
    is_other_subject: bool  # though they have text in common
    has_other_numbers: bool  # in its text
    heading: HeadingLikeness
    address: AddressLikeness
    same_address: bool
    same_links_to_it: bool
    are_pages: bool  # or files
    are_files: bool
    is_page_to_section: bool


class _Sample(NamedTuple):
    size: int
    pairs: dict[int, float]  # with their weights
    terms: list[int]


class _Held(NamedTuple):
    size: int
    pairs: Collection[int]
    terms: Collection[int]


class Comparer:
    """Compares old nodes with new ones in themselves, whatever surrounds them."""

    def __init__(self, olds: list[OldNode], contents: NewSite, texts: Texts, index: TextIndex) -> None:
        self._texts = texts
        self._index = index
        self._contents = contents
        self._sampled = PAIRS_KEPT
        self.labels = Labels(olds, contents)
        # A comparison is asked for again in every round, its parts only while their page has its turn.
        self.compare = lru_cache(8 * CACHED)(self._compare)
        self._own_sample = lru_cache(CACHED)(self._sample_own_text)
        self._tree_sample = lru_cache(CACHED)(self._sample_tree)
        self._own_held = lru_cache(CACHED // 2)(lambda new: self._hold([new]))
        self._tree_held = lru_cache(CACHED // 2)(self._hold_tree)

    def use_whole_text(self) -> None:
        self._sampled = PAIRS_OF_WHOLE_TEXT
        for cached in (self.compare, self._own_sample, self._tree_sample):
            cached.cache_clear()

    def candidates(self, old: OldNode) -> set[NewNode]:
        """Returns the new nodes worth comparing, by the indexes: all pairs would not scale."""
        if (namesake := self.labels.only_namesake(old)) and self._is_plainly(old, namesake):
            return {namesake}
        tree, own = self._tree_sample(old), self._own_sample(old)
        leaders = self._index.leaders(old.role, tree.pairs, tree.terms)
        places = (Location(old.path, fragment) for fragment in ([""] if old.role == Role.PAGE else old.ids))
        at_address = list(filter(None, map(self._contents.at, places)))
        if leaders and leaders[0].heading == old.heading and self._is_plainly(old, leaders[0]):
            return {leaders[0], *(new for new in at_address if new.heading == old.heading)}
        if self.labels.is_stock_part(old) and not old.children:
            return {new for new in (*leaders[:1], *at_address) if self.is_option(old, new)}
        found = {*leaders, *(above for new in leaders[:3] for above in new.ancestors())}
        if old.children:
            found.update(self._index.leaders(old.role, own.pairs, own.terms))
        found.update(self.labels.namesakes(old), at_address)
        found.update([new.full_text for new in found if new.full_text])
        return {new for new in found if self.is_option(old, new)}

    def _is_plainly(self, old: OldNode, new: NewNode) -> bool:
        """Says whether a node has nearly all of a text that no other has, so that no search is needed."""
        if new.is_teaser or not is_comparable(old, new):
            return False
        like = self.compare(old, new)
        is_found = min(like.own.kept, like.tree.kept, like.own.rarity) >= _PLAINLY
        return is_found and like.own.weight >= _PLAINLY * PAIRS_KEPT

    def is_option(self, old: OldNode, new: NewNode) -> bool:
        """Says whether two nodes can be one. A spot shares its text, so only its name makes it a section."""
        if is_comparable(old, new):
            return True
        return FILE not in (old.role, new.role) and self.labels.addresses(old, new).kept == 1

    def _compare(self, old: OldNode, new: NewNode) -> Likeness:
        own = _overlap(self._own_sample(old), self._own_held(new))
        tree = _overlap(self._tree_sample(old), self._tree_held(new)) if old.children or new.children else own
        are_pages = old.role == new.role and old.role in (Role.PAGE, FILE)
        return Likeness(
            own=own,
            tree=tree,
            same_text=old.digest == new.digest and bool(new.text),
            is_other_subject=bool(tree.kept) and self._is_other_subject(old, new),
            has_other_numbers=bool(old.numbers and new.numbers) and old.numbers != new.numbers,
            heading=self.labels.headings(old, new),
            address=self.labels.addresses(old, new),
            same_address=old.path == new.path and (are_pages or not set(old.ids).isdisjoint(new.ids)),
            same_links_to_it=self.labels.by_links(old, new),
            are_pages=are_pages,
            is_page_to_section=old.role == Role.PAGE and new.parent is not None,
            are_files=old.role == FILE,
        )

    def _is_other_subject(self, old: OldNode, new: NewNode) -> bool:
        """Says whether a word of the heading gave way to another, and is not even in the text any more."""
        dropped, added = self.labels.words_replaced(old, new)
        return bool(added) and any(hash_of(word) not in self._own_held(new).terms for word in dropped)

    def size_of(self, old: OldNode) -> int:
        return self._tree_sample(old).size

    def gain(self, former: OldNode, new: NewNode, without: OldNode) -> float:
        """Returns how much more text `new` has than it had as `former`, in itself or in all but `without`."""
        had = self.size_of(former) - (self.size_of(without) if former in without.ancestors() else 0)
        return max(self._tree_held(new).size - had, self._own_held(new).size - former.fingerprint.size)

    def _sample_own_text(self, old: OldNode) -> _Sample:
        return _Sample(
            old.fingerprint.size,
            self._index.weights(old.fingerprint, self._sampled),
            unpack(old.fingerprint.terms),
        )

    def _sample_tree(self, old: OldNode) -> _Sample:
        """Samples a subtree. The lowest hashes of a union are among the lowest of its parts."""
        if not old.children:
            return self._own_sample(old)
        parts = [self._own_sample(node) for node in old.tree() if node is old or node.role != Role.SPOT]
        pairs = sorted({pair: weight for part in parts for pair, weight in part.pairs.items()}.items())
        terms = sorted({term for part in parts for term in part.terms})
        kept = max(PAIRS_KEPT, *(len(part.pairs) for part in parts))
        return _Sample(sum(part.size for part in parts), dict(pairs[: 2 * kept]), terms[:kept])

    def _hold_tree(self, new: NewNode) -> _Held:
        return self._hold([node for node in new.tree() if node is new or node.role != Role.SPOT])

    def _hold(self, nodes: list[NewNode]) -> _Held:
        parts = [self._texts.of[node] for node in nodes]
        pairs, words = array("I"), array("I")
        for part in parts:
            pairs.extend(part.remembered_pairs)
            words.extend(part.words)
        size = sum(part.size for part in parts)
        return _Held(size, pairs, words) if size < _LARGE else _Held(size, frozenset(pairs), frozenset(words))


def is_comparable(old: OldNode, new: NewNode) -> bool:
    if FILE in (old.role, new.role):
        return old.role == new.role and splitext(old.path.lower())[-1] == splitext(new.path.lower())[-1]
    return (old.role == Role.SPOT) == (new.role == Role.SPOT) or old.is_only_address


def _overlap(sample: _Sample, held: _Held) -> Overlap:
    weight = sum(sample.pairs.values())
    found = _shared(held.pairs, sample.pairs.keys())
    kept = sum(map(sample.pairs.__getitem__, found)) / weight if found else 0.0
    terms = len(_shared(held.terms, sample.terms)) / len(sample.terms) if sample.terms else kept
    share = min(1.0, max(kept, terms / 2) * sample.size / max(held.size, 1))
    return Overlap(kept, share, terms, weight, rarity=kept * weight / len(found) if found else 1.0)


def _shared(held: Collection[int], sampled: Iterable[int]) -> Collection[int]:
    """Returns the hashes in both. A large section is a set, so that this is as quick as the sample."""
    return held.intersection(sampled) if isinstance(held, frozenset) else set(sampled).intersection(held)
