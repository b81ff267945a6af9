"""How alike an old node and a new one are in themselves, and which new ones are worth comparing."""

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from lrn_core.html.section import Role
from lrn_robot.match.fingerprints import FILE, unpack
from lrn_robot.match.index import TextIndex
from lrn_robot.match.nodes import NewNode, NewSite, Node, OldNode
from lrn_robot.match.texts import PAIRS_KEPT, Texts
from lrn_robot.match.words import words_of
from lrn_robot.site.slugs import is_readable, slug, stem_of

_KEPT = 1 << 12
_LARGE = 400  # word pairs
_BY_NAME = 8
_ID, _FILE_NAME = "#", "/"  # what such names of a node start with
_NUMBER = re.compile(r"\d+(?:\.\d+)*")


class Clash(IntEnum):
    """How the numbers in two headings differ."""

    NONE = 0
    COUNT = 1  # Chapter 3 may have become Chapter 4
    VERSION = 2  # Release 1.2 is not Release 1.3, nor 2023 2024, however alike they read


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
    heading: float
    heading_rarity: float
    heading_words: int
    clash: Clash
    same_id: float  # the rarity of one that a person chose; for pages, of their files' name
    same_address: bool
    are_pages: bool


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
        self._by_name: dict[str, list[NewNode]] = defaultdict(list)
        self._heading_words: Counter[str] = Counter()
        # A comparison is asked for again in every round, its parts only while their page has its turn.
        self.compare = lru_cache(16 * _KEPT)(self._compare)
        self.names_of = lru_cache(_KEPT)(_names_of)
        self._own_sample = lru_cache(_KEPT)(self._sample_own_text)
        self._tree_sample = lru_cache(_KEPT)(self._sample_tree)
        self._tree_held = lru_cache(_KEPT // 2)(self._hold_tree)
        self._heading_weights = lru_cache(_KEPT)(self._weigh_heading)
        for new in contents.nodes:
            self._heading_words.update(set(words_of(new.heading)))
            for name in self.names_of(new):
                self._by_name[name].append(new)
        self._editions = _site_wide_numbers(olds) | _site_wide_numbers(contents.nodes)
        self._old_names = Counter(name for old in olds for name in self.names_of(old))

    def candidates(self, old: OldNode) -> set[NewNode]:
        """Returns the new nodes worth comparing, by the indexes: all pairs would not scale."""
        tree, own = self._tree_sample(old), self._own_sample(old)
        leaders = self._index.leaders(old.role, tree.pairs, tree.terms)
        found = {*leaders, *(above for new in leaders[:3] for above in new.ancestors())}
        if old.children:
            found.update(self._index.leaders(old.role, own.pairs, own.terms))
        for name in self.names_of(old):
            holders = self._by_name.get(name, [])
            found.update(holders if len(holders) <= _BY_NAME else [])
        found.update(self._contents.at_former_addresses(old))
        return {new for new in found if is_comparable(old, new)}

    def _compare(self, old: OldNode, new: NewNode) -> Likeness:
        text = self._texts.of[new]
        own = _overlap(self._own_sample(old), _Held(text.size, text.remembered_pairs, text.words))
        tree = _overlap(self._tree_sample(old), self._tree_held(new)) if old.children or new.children else own
        are_pages = old.role == new.role == Role.PAGE
        kind = _FILE_NAME if are_pages else _ID
        shared = [name for name in self.names_of(old) & self.names_of(new) if name.startswith(kind)]
        return Likeness(
            own=own,
            tree=tree,
            same_text=old.digest == new.digest,
            heading=self._heading_likeness(old, new),
            heading_rarity=self._rarity(_heading_key(old.heading)),
            heading_words=len(self._heading_weights(old.heading)),
            clash=self.clash(old, new),
            same_id=max(map(self._rarity, shared), default=0.0),
            same_address=old.path == new.path and (are_pages or not set(old.ids).isdisjoint(new.ids)),
            are_pages=are_pages,
        )

    def clash(self, old: OldNode, new: NewNode) -> Clash:
        before, after = (set(_NUMBER.findall(node.heading)) - self._editions for node in (old, new))
        if before <= after or after <= before:
            return Clash.NONE
        is_count = all(number.isdigit() and len(number) < 3 for number in before ^ after)
        return Clash.COUNT if is_count else Clash.VERSION

    def size_of(self, old: OldNode) -> int:
        return self._tree_sample(old).size

    def gain(self, former: OldNode, new: NewNode, without: OldNode) -> float:
        """Returns how much more text `new` has in all than it had as `former`, not counting `without`."""
        had = self.size_of(former) - (self.size_of(without) if former in without.ancestors() else 0)
        return self._tree_held(new).size - had

    def _rarity(self, name: str) -> float:
        return 1 / math.sqrt(max(1, self._old_names[name], len(self._by_name.get(name, ()))))

    def _sample_own_text(self, old: OldNode) -> _Sample:
        return _Sample(
            old.fingerprint.size, self._index.weights(old.fingerprint), unpack(old.fingerprint.terms)
        )

    def _sample_tree(self, old: OldNode) -> _Sample:
        """Samples a subtree. The lowest hashes of a union are among the lowest of its parts."""
        parts = [self._own_sample(node) for node in old.tree() if node is old or node.role != Role.SPOT]
        if len(parts) == 1:
            return parts[0]
        pairs = sorted({pair: weight for part in parts for pair, weight in part.pairs.items()}.items())
        terms = sorted({term for part in parts for term in part.terms})
        return _Sample(sum(part.size for part in parts), dict(pairs[: 2 * PAIRS_KEPT]), terms[:PAIRS_KEPT])

    def _hold_tree(self, new: NewNode) -> _Held:
        parts = [self._texts.of[node] for node in new.tree() if node is new or node.role != Role.SPOT]
        pairs, words = array("I"), array("I")
        for part in parts:
            pairs.extend(part.remembered_pairs)
            words.extend(part.words)
        size = sum(part.size for part in parts)
        return _Held(size, pairs, words) if size < _LARGE else _Held(size, frozenset(pairs), frozenset(words))

    def _weigh_heading(self, heading: str) -> dict[str, float]:
        total = len(self._contents.nodes) + 10
        return {_stem(word): math.log(total / (1 + self._heading_words[word])) for word in words_of(heading)}

    def _heading_likeness(self, old: OldNode, new: NewNode) -> float:
        if old.heading and _heading_key(old.heading) == _heading_key(new.heading):
            return 1.0
        before, after = self._heading_weights(old.heading), self._heading_weights(new.heading)
        if not before or not after:
            return 0.5 if old.heading == new.heading else 0.0  # two without one neither agree nor differ
        kept = sum(weight for word, weight in before.items() if word in after) / sum(before.values())
        share = sum(weight for word, weight in after.items() if word in before) / sum(after.values())
        return 0.9 * math.sqrt(kept * share)


def is_comparable(old: Node, new: Node) -> bool:
    return FILE not in (old.role, new.role) and (old.role == Role.SPOT) == (new.role == Role.SPOT)


def _names_of(node: Node) -> set[str]:
    """Returns what a node is called: its heading, and the ids or file name that a person chose."""
    names = {_ID + id_.casefold() for id_ in node.ids if is_readable(id_, node.heading, node.root.heading)}
    stem = stem_of(node.path)
    if node.role == Role.PAGE and (not stem or is_readable(stem, node.heading)):
        names.add(_FILE_NAME + slug(stem).replace("_", "-"))
    return names | set(filter(None, [_heading_key(node.heading), f"={node.digest}"]))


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


@lru_cache(_KEPT)
def _heading_key(heading: str) -> str:
    return " " + (" ".join(words_of(heading)) or heading) if heading else ""


def _stem(word: str) -> str:
    return word.removesuffix("s")[:6] if word.isalpha() and len(word) > 3 else word


def _site_wide_numbers(nodes: Iterable[Node]) -> set[str]:
    """Returns the numbers that most titles have, such as the site's version."""
    titles = [node.heading for node in nodes if node.role == Role.PAGE]
    counts = Counter(number for title in titles for number in set(_NUMBER.findall(title)))
    return {number for number, count in counts.items() if count >= max(5, len(titles) / 2)}
