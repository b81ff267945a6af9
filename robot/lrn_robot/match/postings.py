"""Who has each hash. A dict of lists would take twenty times the memory."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence

from lrn_robot.match.fingerprints import HASH_BYTES, HASHES
from lrn_robot.support.memory import zeros

_HOLDER_BITS = 32
_HOLDER = (1 << _HOLDER_BITS) - 1
_MOST_SHELF_BITS = 14
_MOST_COUNTED = 0xFFFF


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
        # Shelves are sorted one at a time, so that only a few entries are ever Python objects.
        bits = min(_MOST_SHELF_BITS, holders.bit_length())
        self._shift = 8 * HASH_BYTES - bits
        self._shelves = [array("Q") for _ in range(1 << bits)]
        self.tally = Tally()

    def add(self, hashes: Sequence[int], holder: int) -> None:
        self.tally.add(hashes)
        shelves, shift = self._shelves, self._shift
        for value in hashes:
            shelves[value >> shift].append(value << _HOLDER_BITS | holder)

    def seal(self) -> None:
        for number, shelf in enumerate(self._shelves):
            if len(shelf) > 1:
                self._shelves[number] = array("Q", sorted(shelf))

    def votes(self, hashes: Iterable[int], most: int, into: dict[int, float]) -> None:
        """Each hash shares one vote among its holders, unless it has more than `most`."""
        counts, so_far = self.tally.counts, into.get
        for value in hashes:
            if 0 < (count := counts[value]) <= most:
                shelf, share = self._shelves[value >> self._shift], 1 / count
                start = bisect_left(shelf, value << _HOLDER_BITS)
                for entry in shelf[start : start + count]:
                    holder = entry & _HOLDER
                    into[holder] = so_far(holder, 0.0) + share
