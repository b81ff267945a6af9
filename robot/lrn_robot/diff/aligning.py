"""Which old block became which new one.

Sure pairs split the pages into gaps, and only a small gap is searched in full, so time stays near linear.
"""

import itertools
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from lrn_robot.diff.blocks import IMAGE, Block

_SEARCHED_PAIRS = 900
_ALIKE, _ALIKE_FROM_AFAR = 0.45, 0.7
_WORTH_A_MOVE = 24  # characters. Anything shorter may be the same by chance

Pair = tuple[Block, Block]


class Alignment(NamedTuple):
    kept: dict[Block, Block]  # for each new block that is still in order, the old one
    moved: dict[Block, Block]


def align(olds: list[Block], news: list[Block]) -> Alignment:
    twins = _twins(olds, news)
    steady = _in_order(twins, olds)
    moved = {new: old for old, new in set(twins) - set(steady) if len(new.text) >= _WORTH_A_MOVE}
    gone = set(moved.values())
    olds_left, news_left = [old for old in olds if old not in gone], [new for new in news if new not in moved]
    kept = {new: old for old, new in _pairs(olds_left, news_left, steady)}

    taken = set(kept.values())
    old_anchors = _by_shared_words(
        [o for o in olds_left if o not in taken], [n for n in news_left if n not in kept]
    )
    moved |= {new: old for old, new in old_anchors if len(new.text) >= _WORTH_A_MOVE}
    _widen(moved, olds, news, taken | set(kept))
    return Alignment(kept, moved)


def _pairs(olds: list[Block], news: list[Block], sure: list[Pair]) -> Iterator[Pair]:
    yield from sure
    gaps = list(_gaps(olds, news, sure))
    while gaps:
        olds, news = gaps.pop()
        found = _equal_ends(olds, news)
        if not found and len(olds) * len(news) <= _SEARCHED_PAIRS:
            yield from _best_in_order(olds, news)
            continue
        found = found or _nearly_in_step(olds, news) or _in_order(_by_shared_words(olds, news), olds)
        found = found or _in_order(_by_first_cell(olds, news), olds)
        if not found and len(olds) == len(news):
            yield from (pair for pair in zip(olds, news, strict=True) if _likeness(*pair) >= _ALIKE)
        yield from found
        gaps += _gaps(olds, news, found) if found else []


def _gaps(
    olds: list[Block], news: list[Block], pairs: list[Pair]
) -> Iterator[tuple[list[Block], list[Block]]]:
    a = b = 0
    for old, new in pairs:
        old_end, new_end = olds.index(old, a), news.index(new, b)
        if old_end > a and new_end > b:
            yield olds[a:old_end], news[b:new_end]
        a, b = old_end + 1, new_end + 1
    if a < len(olds) and b < len(news):
        yield olds[a:], news[b:]


def _equal_ends(olds: list[Block], news: list[Block]) -> list[Pair]:
    def equal_start(pairs: Iterable[Pair]) -> list[Pair]:
        return list(itertools.takewhile(lambda pair: pair[0].key == pair[1].key, pairs))

    start = equal_start(zip(olds, news, strict=False))
    end = equal_start(zip(olds[len(start) :][::-1], news[len(start) :][::-1], strict=False))
    return start + end[::-1]


def _twins(olds: list[Block], news: list[Block]) -> list[Pair]:
    """Equal blocks that each side has only once, in the new order."""
    return _matched(*(_unique((block.key, block) for block in side) for side in (olds, news)))


def _nearly_in_step(olds: list[Block], news: list[Block]) -> list[Pair]:
    """For many equal blocks, as in a table of ticks. A replacement costs one edit, so rows keep in step."""
    edits = Levenshtein.editops([old.key for old in olds], [new.key for new in news])
    if 2 * len(edits) > max(len(olds), len(news)):
        return []
    return [(olds[a + n], news[b + n]) for a, b, size in edits.as_matching_blocks() for n in range(size)]


def _by_shared_words(olds: list[Block], news: list[Block]) -> list[Pair]:
    """Blocks that are much alike, found by the pairs of words that each side has only once."""
    if not olds or not news:
        return []
    old_by_words, new_by_words = (
        _unique((words, block) for block in side for words in set(itertools.pairwise(block.tokens)))
        for side in (olds, news)
    )
    votes = Counter(
        (old_by_words[words], new) for words, new in new_by_words.items() if words in old_by_words
    )
    places = {block: at for side in (olds, news) for at, block in enumerate(side)}
    found: dict[Block, Block] = {}
    tried: set[Block] = set()
    for old, new in sorted(votes, key=lambda pair: (-votes[pair], places[pair[0]], places[pair[1]])):
        if old not in tried and new not in found and _likeness(old, new) >= _ALIKE_FROM_AFAR:
            found[new] = old
        tried.add(old)
    return [(found[new], new) for new in news if new in found]


def _by_first_cell(olds: list[Block], news: list[Block]) -> list[Pair]:
    """Rows whose figures are all new are still known by their labels."""
    return _matched(*(_unique((row.cell_keys[0], row) for row in side if row.cells) for side in (olds, news)))


def _matched(olds: dict[Hashable, Block], news: dict[Hashable, Block]) -> list[Pair]:
    return [(olds[key], new) for key, new in news.items() if key in olds]


def _in_order(pairs: list[Pair], olds: list[Block]) -> list[Pair]:
    """The most of `pairs`, which are in the new order, that are in the old order too."""
    places = {old: at for at, old in enumerate(olds)}
    ends: list[Pair] = []  # of the best chain of each length
    before: dict[Pair, Pair | None] = {}
    for pair in pairs:
        length = bisect_left(ends, places[pair[0]], key=lambda end: places[end[0]])
        before[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    chain = ends[-1:]
    while chain and (earlier := before[chain[-1]]):
        chain.append(earlier)
    return chain[::-1]


def _best_in_order(olds: list[Block], news: list[Block]) -> Sequence[Pair]:
    best: list[tuple[float, tuple[Pair, ...]]] = [(0.0, ())] * (len(news) + 1)
    for old in olds:
        row = [best[0]]
        for at, new in enumerate(news):
            choice = max(row[-1], best[at + 1], key=lambda option: option[0])
            likeness = _likeness(old, new)
            if likeness >= _ALIKE and best[at][0] + likeness > choice[0]:
                choice = best[at][0] + likeness, (*best[at][1], (old, new))
            row.append(choice)
        best = row
    return best[-1][1]


def _likeness(old: Block, new: Block) -> float:
    if old.key == new.key:
        return 1.0
    if bool(old.cells) != bool(new.cells) or old.is_preformatted != new.is_preformatted:
        return 0.0
    if old.text.strip() == new.text.strip() == IMAGE:
        return _ALIKE
    likeness = 0.99 * Indel.normalized_similarity(old.tokens, new.tokens)
    # For a row, one cell in place is enough, or being one of a very few cells.
    is_narrow = 0 < len(old.cells) == len(new.cells) <= 2
    if is_narrow or any(
        before == after != "" for before, after in zip(old.cell_keys, new.cell_keys, strict=False)
    ):
        return _ALIKE + (1 - _ALIKE) * likeness
    return likeness


def _widen(moved: dict[Block, Block], olds: list[Block], news: list[Block], settled: set[Block]) -> None:
    """A heading, or any short block, that went along with its neighbour has moved too."""
    places = {block: at for side in (olds, news) for at, block in enumerate(side)}
    settled = settled | moved.keys() | set(moved.values())
    for (new, old), step in itertools.product(list(moved.items()), (-1, 1)):
        a, b = places[old] + step, places[new] + step
        while 0 <= a < len(olds) and 0 <= b < len(news) and settled.isdisjoint((olds[a], news[b])):
            if _likeness(olds[a], news[b]) < _ALIKE_FROM_AFAR:
                break
            moved[news[b]] = olds[a]
            settled.update((olds[a], news[b]))
            a, b = a + step, b + step


def _unique(entries: Iterable[tuple[Hashable, Block]]) -> dict[Hashable, Block]:
    found: dict[Hashable, Block | None] = {}
    for key, block in entries:
        found[key] = None if key in found else block
    return {key: block for key, block in found.items() if block}
