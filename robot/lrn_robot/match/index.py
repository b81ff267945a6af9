"""Which new sections have the words that an old fingerprint sampled, and how common those are."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence

from lrn_core.html.section import Role
from lrn_robot.match.fingerprints import HASH_BYTES, HASHES, Fingerprint, unpack
from lrn_robot.match.nodes import NewNode
from lrn_robot.match.texts import PAIRS_KEPT, Texts, marks
from lrn_robot.support.memory import zeros

_HOLDER_BITS = 32
_HOLDER = (1 << _HOLDER_BITS) - 1
_MOST_BUCKET_BITS = 14
_MOST_COUNTED = 0xFFFF
_COMMON = 40  # holders of a pair or term, beyond which it does not lead to candidates
_LEADERS = 6


class Tally:
    """How often each hash was added."""

    def __init__(self) -> None:
        self.counts = zeros("H", HASHES)

    def add(self, hashes: Iterable[int]) -> None:
        counts = self.counts
        for value in hashes:
            if counts[value] < _MOST_COUNTED:
                counts[value] += 1


class Postings:
    """`add` everything, `seal`, and then ask."""

    def __init__(self, holders: int) -> None:
        # Buckets are sorted one at a time, so that only a few entries are ever Python objects.
        bits = min(_MOST_BUCKET_BITS, holders.bit_length())
        self._shift = 8 * HASH_BYTES - bits
        self._buckets = [array("Q") for _ in range(1 << bits)]
        self.tally = Tally()

    def add(self, hashes: Sequence[int], holder: int) -> None:
        self.tally.add(hashes)
        buckets, shift = self._buckets, self._shift
        for value in hashes:
            buckets[value >> shift].append(value << _HOLDER_BITS | holder)

    def seal(self) -> None:
        for number, bucket in enumerate(self._buckets):
            if len(bucket) > 1:
                self._buckets[number] = array("Q", sorted(bucket))

    def votes(self, hashes: Iterable[int], most: int, into: dict[int, float]) -> None:
        """Adds a vote for each hash, shared among its holders, unless it has more than `most`."""
        counts, so_far = self.tally.counts, into.get
        for value in hashes:
            if 0 < (count := counts[value]) <= most:
                bucket, share = self._buckets[value >> self._shift], 1 / count
                start = bisect_left(bucket, value << _HOLDER_BITS)
                for entry in bucket[start : start + count]:
                    holder = entry & _HOLDER
                    into[holder] = so_far(holder, 0.0) + share


class TextIndex:
    def __init__(self, texts: Texts, fingerprints: Sequence[Fingerprint]) -> None:
        self._nodes = list(texts.of)
        self._old_pairs = Tally()
        self._old_pairs.add(
            pair for p in fingerprints if p.role != Role.SPOT for pair in unpack(p.pairs)[:PAIRS_KEPT]
        )
        terms = (term for fingerprint in fingerprints for term in unpack(fingerprint.terms))
        is_sought = marks(term for term in terms if texts.word_counts[term] <= _COMMON)

        self._with_pair, self._spots_with_pair, self._with_term = (Postings(len(texts.of)) for _ in range(3))
        for position, (node, text) in enumerate(texts.of.items()):
            self._pairs_for(node.role).add(text.remembered_pairs, position)
            self._with_term.add(list(filter(is_sought.__getitem__, text.words)), position)
        for postings in (self._with_pair, self._spots_with_pair, self._with_term):
            postings.seal()

    def weights(self, fingerprint: Fingerprint, most: int) -> dict[int, float]:
        """Returns a weight for each of its first pairs: the more sections had it or have it, the less."""
        had, have = self._old_pairs.counts, self._pairs_for(fingerprint.role).tally.counts
        return {pair: max(1, had[pair], have[pair]) ** -0.5 for pair in unpack(fingerprint.pairs)[:most]}

    def leaders(self, role: str, pairs: Iterable[int], terms: Iterable[int]) -> list[NewNode]:
        """Returns the few nodes that have the most of these, the best first."""
        votes: dict[int, float] = {}
        self._pairs_for(role).votes(pairs, _COMMON, into=votes)
        self._with_term.votes(terms, _COMMON, into=votes)
        enough = 0.2 * max(votes.values(), default=0)
        best = sorted(
            (one for one, got in votes.items() if got >= enough), key=votes.__getitem__, reverse=True
        )
        return [self._nodes[position] for position in best[:_LEADERS]]

    def _pairs_for(self, role: str) -> Postings:
        return self._spots_with_pair if role == Role.SPOT else self._with_pair
