"""Who has each hash. A dict of lists would take twenty times the memory."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable

from lrn_robot.rebinding.prints import HASH_BYTES

_HOLDER_BITS = 32
_HOLDER = (1 << _HOLDER_BITS) - 1
_MOST_SHELF_BITS = 14


class Postings:
    """`add` everything, `seal`, and then ask."""

    def __init__(self, holders: int) -> None:
        # Shelves are sorted one at a time, so that only a few entries are ever Python objects.
        bits = min(_MOST_SHELF_BITS, holders.bit_length())
        self._shift = 8 * HASH_BYTES - bits
        self._shelves = [array("Q") for _ in range(1 << bits)]

    def add(self, hashes: Iterable[int], holder: int) -> None:
        shelves, shift = self._shelves, self._shift
        for value in hashes:
            shelves[value >> shift].append(value << _HOLDER_BITS | holder)

    def seal(self) -> None:
        for number, shelf in enumerate(self._shelves):
            if len(shelf) > 1:
                self._shelves[number] = array("Q", sorted(shelf))

    def count(self, value: int) -> int:
        shelf = self._shelves[value >> self._shift]
        return bisect_left(shelf, value + 1 << _HOLDER_BITS) - bisect_left(shelf, value << _HOLDER_BITS)

    def holders(self, value: int, most: int) -> list[int]:
        """None at all, if there are more than `most`."""
        shelf = self._shelves[value >> self._shift]
        start = bisect_left(shelf, value << _HOLDER_BITS)
        end = bisect_left(shelf, value + 1 << _HOLDER_BITS, start, min(len(shelf), start + most + 1))
        return [entry & _HOLDER for entry in shelf[start:end]] if end - start <= most else []
