"""The words of the site as it is now: sampled for new fingerprints, and indexed for old ones."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from lrn_core.html.section import Role
from lrn_robot.rebinding.nodes import Contents, New
from lrn_robot.rebinding.prints import Print, pack, unpack
from lrn_robot.rebinding.words import hashes_of

PAIRS_KEPT = 26
_TERMS_KEPT = 8
_PAIRS_KEPT_OF_SPOT = 5
_LEAST_PROSE = 80  # characters; with less, a section's links are what it is known by


class Text(NamedTuple):
    size: int
    lowest_pairs: list[int]
    words: tuple[int, ...]
    remembered_pairs: frozenset[int]  # those that some old fingerprint sampled
    remembered_terms: frozenset[int]


class Texts:
    """Reading every word is the costly part of a build, so make this only when something changed."""

    def __init__(self, contents: Contents, prints: Iterable[Print]) -> None:
        #: In how many old samples each hash is.
        self.old_pairs: Counter[int] = Counter()
        old_terms: set[int] = set()
        sampled_by_spots: set[int] = set()
        for print_ in prints:
            (sampled_by_spots if print_.role == Role.SPOT else self.old_pairs).update(unpack(print_.pairs))
            old_terms.update(unpack(print_.terms))
        remembered = sampled_by_spots.union(self.old_pairs)

        self.of: dict[New, Text] = {}
        self.with_pair: dict[int, list[New]] = defaultdict(list)
        self.spots_with_pair: dict[int, list[New]] = defaultdict(list)
        self.with_term: dict[int, list[New]] = defaultdict(list)
        self._word_counts: Counter[int] = Counter()
        for node in contents.nodes:
            words, pairs = hashes_of(_own_text(node, contents.repeated_text))
            is_spot = node.role == Role.SPOT
            words = set() if is_spot else words
            lowest = sorted(pairs)[: _PAIRS_KEPT_OF_SPOT if is_spot else PAIRS_KEPT]
            text = Text(
                len(pairs), lowest, tuple(words), frozenset(pairs & remembered), frozenset(words & old_terms)
            )
            self.of[node] = text
            self._word_counts.update(words)
            for pair in text.remembered_pairs:
                (self.spots_with_pair if is_spot else self.with_pair)[pair].append(node)
            for term in text.remembered_terms:
                self.with_term[term].append(node)

    def fingerprint(self, node: New) -> Print:
        text = self.of[node]
        rarest = sorted(sorted(text.words), key=self._word_counts.__getitem__)[:_TERMS_KEPT]
        return Print(
            node.id, node.role, node.digest, node.heading, text.size, pack(text.lowest_pairs), pack(rarest)
        )


def _own_text(node: New, repeated: set[str]) -> str:
    blocks = [block for block in node.section.blocks if block.text not in repeated] if node.section else []
    prose = " ".join(block.text for block in blocks if not block.is_links)
    return prose if len(prose) >= _LEAST_PROSE else " ".join(block.text for block in blocks)
