"""Which old block became which new one, and within such a pair, which words and links differ.

Sure pairs split the pages into gaps, and only a small gap is searched in full, so time stays near linear.
"""

import itertools
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein
from turbohtml import Element

from lrn_robot.diff.blocks import IMAGE, Block

_SEARCHED_PAIRS = 900
_SIMILAR, _VERY_SIMILAR = 0.45, 0.7
_SHORTEST_MOVE = 24  # characters. Anything shorter may be the same by chance

_MOST_IF_UNEQUAL = 0.99  # so that an equal block always wins

_FITS_IN_MEMORY = 10**8  # pairs of tokens. Beyond it, only Levenshtein's table is kept small
_LONGEST_JOINED_GAP = 4  # characters. Two changes with no more than this between them read better as one


class Pair(NamedTuple):
    old: Block
    new: Block


class _Chain(NamedTuple):
    score: float = 0.0
    pairs: tuple[Pair, ...] = ()


class Alignment(NamedTuple):
    kept: dict[Block, Block]  # for each new block that is still in order, the old one
    moved: dict[Block, Block]


def align(olds: list[Block], news: list[Block]) -> Alignment:
    """Pairs the old blocks with the new ones that they became, in order or moved."""
    equals = _unique_equals(olds, news)
    steady = _in_order(equals, olds)
    moved = {new: old for old, new in set(equals) - set(steady) if len(new.text) >= _SHORTEST_MOVE}
    gone = set(moved.values())
    olds_left, news_left = [old for old in olds if old not in gone], [new for new in news if new not in moved]
    kept = {new: old for old, new in _pairs(olds_left, news_left, steady)}

    taken = set(kept.values())
    far = _by_shared_words([o for o in olds_left if o not in taken], [n for n in news_left if n not in kept])
    moved |= {new: old for old, new in far if len(new.text) >= _SHORTEST_MOVE}
    _extend_moves(moved, olds, news, taken | set(kept))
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
            yield from (pair for pair in map(Pair, olds, news) if _similarity(*pair) >= _SIMILAR)
        yield from found
        gaps += _gaps(olds, news, found) if found else []


def _gaps(olds: list[Block], news: list[Block], pairs: list[Pair]) -> Iterator[tuple[list[Block], ...]]:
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
        return list(itertools.takewhile(lambda pair: pair.old.key == pair.new.key, pairs))

    start = equal_start(map(Pair, olds, news))
    end = equal_start(map(Pair, olds[len(start) :][::-1], news[len(start) :][::-1]))
    return start + end[::-1]


def _unique_equals(olds: list[Block], news: list[Block]) -> list[Pair]:
    """Pairs the equal blocks that each side has only once, in the new order."""
    return _matched(*(_unique((block.key, block) for block in side) for side in (olds, news)))


def _nearly_in_step(olds: list[Block], news: list[Block]) -> list[Pair]:
    """Pairs many equal blocks, as in a table of ticks. A replacement is one edit, so rows keep in step."""
    edits = Levenshtein.editops([old.key for old in olds], [new.key for new in news])
    if 2 * len(edits) > max(len(olds), len(news)):
        return []
    return [Pair(olds[a + n], news[b + n]) for a, b, size in edits.as_matching_blocks() for n in range(size)]


def _by_shared_words(olds: list[Block], news: list[Block]) -> list[Pair]:
    """Pairs blocks that are much alike, found by the pairs of words that each side has only once."""
    if not olds or not news:
        return []
    old_by_words, new_by_words = (
        _unique((words, block) for block in side for words in set(itertools.pairwise(block.tokens)))
        for side in (olds, news)
    )
    shared = (words for words in new_by_words if words in old_by_words)
    votes = Counter(Pair(old_by_words[words], new_by_words[words]) for words in shared)
    places = {block: at for side in (olds, news) for at, block in enumerate(side)}
    found: dict[Block, Block] = {}
    tried: set[Block] = set()
    for old, new in sorted(votes, key=lambda pair: (-votes[pair], places[pair.old], places[pair.new])):
        if old not in tried and new not in found and _similarity(old, new) >= _VERY_SIMILAR:
            found[new] = old
        tried.add(old)
    return [Pair(found[new], new) for new in news if new in found]


def _by_first_cell(olds: list[Block], news: list[Block]) -> list[Pair]:
    """Pairs rows by their labels, which finds those whose figures are all new."""
    return _matched(*(_unique((row.cell_keys[0], row) for row in side if row.cells) for side in (olds, news)))


def _matched(olds: dict[Hashable, Block], news: dict[Hashable, Block]) -> list[Pair]:
    return [Pair(olds[key], new) for key, new in news.items() if key in olds]


def _in_order(pairs: list[Pair], olds: list[Block]) -> list[Pair]:
    """Returns the most of `pairs`, which are in the new order, that are in the old order too."""
    places = {old: at for at, old in enumerate(olds)}
    ends: list[Pair] = []  # of the best chain of each length
    before: dict[Pair, Pair | None] = {}
    for pair in pairs:
        length = bisect_left(ends, places[pair.old], key=lambda end: places[end.old])
        before[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    chain = ends[-1:]
    while chain and (earlier := before[chain[-1]]):
        chain.append(earlier)
    return chain[::-1]


def _best_in_order(olds: list[Block], news: list[Block]) -> Sequence[Pair]:
    """Returns the pairs, in order on both sides, whose similarities have the greatest sum."""
    best = [_Chain()] * (len(news) + 1)
    for old in olds:
        row = [_Chain()]
        for at, new in enumerate(news):
            choice = max(row[-1], best[at + 1], key=lambda chain: chain.score)
            similarity = _similarity(old, new)
            if similarity >= _SIMILAR and best[at].score + similarity > choice.score:
                choice = _Chain(best[at].score + similarity, (*best[at].pairs, Pair(old, new)))
            row.append(choice)
        best = row
    return best[-1].pairs


def _similarity(old: Block, new: Block) -> float:
    if old.key == new.key:
        return 1.0
    if bool(old.cells) != bool(new.cells) or old.is_preformatted != new.is_preformatted:
        return 0.0
    if old.text.strip() == new.text.strip() == IMAGE:
        return _SIMILAR
    similarity = _MOST_IF_UNEQUAL * Indel.normalized_similarity(old.tokens, new.tokens)
    # For a row, one cell in place is enough, or being one of a very few cells.
    is_narrow = 0 < len(old.cells) == len(new.cells) <= 2
    cells = zip(old.cell_keys, new.cell_keys, strict=False)
    if is_narrow or any(before == after != "" for before, after in cells):
        return _SIMILAR + (1 - _SIMILAR) * similarity
    return similarity


def _extend_moves(
    moved: dict[Block, Block], olds: list[Block], news: list[Block], settled: set[Block]
) -> None:
    """Adds to `moved` each heading, or other short block, that went along with its neighbour."""
    places = {block: at for side in (olds, news) for at, block in enumerate(side)}
    settled = settled | moved.keys() | set(moved.values())
    for (new, old), step in itertools.product(list(moved.items()), (-1, 1)):
        a, b = places[old] + step, places[new] + step
        while 0 <= a < len(olds) and 0 <= b < len(news) and settled.isdisjoint((olds[a], news[b])):
            if _similarity(olds[a], news[b]) < _VERY_SIMILAR:
                break
            moved[news[b]] = olds[a]
            settled.update((olds[a], news[b]))
            a, b = a + step, b + step


def _unique(entries: Iterable[tuple[Hashable, Block]]) -> dict[Hashable, Block]:
    found: dict[Hashable, Block | None] = {}
    for key, block in entries:
        found[key] = None if key in found else block
    return {key: block for key, block in found.items() if block}


class Edit(NamedTuple):
    """A range on each side that differs, in tokens or in characters."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


class LinkChange(NamedTuple):
    """Words that now link elsewhere."""

    old: Element | None
    new: Element | None
    start: int  # of its text in the new block
    end: int


def compare_words(old: Block, new: Block) -> tuple[list[Edit], list[LinkChange]]:
    """Returns the edits between two paired blocks, in characters, and the links that changed."""
    edits = list(_by_lines(old.tokens, new.tokens) if new.is_preformatted else _edits(old.tokens, new.tokens))
    edits = list(_joined(_shifted(edits, old.tokens, new.tokens) if edits else _respaced(old, new), new))
    in_characters = [
        Edit(*_char_range(old, a, a_end), *_char_range(new, b, b_end)) for a, a_end, b, b_end in edits
    ]
    has_links = "\0" in old.key or "\0" in new.key
    return in_characters, list(_link_changes(old, new, edits)) if has_links else []


def _edits(old: Sequence[str], new: Sequence[str], a: int = 0, b: int = 0) -> Iterator[Edit]:
    """Yields the edits between two sequences, which begin at the offsets `a` and `b`."""
    metric = Indel if len(old) * len(new) <= _FITS_IN_MEMORY else Levenshtein
    old_end = new_end = 0
    for old_at, new_at, size in metric.editops(old, new).as_matching_blocks():
        if (old_at, new_at) != (old_end, new_end):
            yield Edit(a + old_end, a + old_at, b + new_end, b + new_at)
        old_end, new_end = old_at + size, new_at + size


def _by_lines(old: list[str], new: list[str]) -> Iterator[Edit]:
    """Yields edits line by line, or the spaces and brackets of unrelated lines would be matched."""
    (old_lines, old_starts), (new_lines, new_starts) = _lines(old), _lines(new)
    for lines in _edits(old_lines, new_lines):
        a, b = old_starts[lines.old_start], new_starts[lines.new_start]
        yield from _edits(old[a : old_starts[lines.old_end]], new[b : new_starts[lines.new_end]], a, b)


def _lines(tokens: list[str]) -> tuple[list[str], list[int]]:
    starts = [0, *(at + 1 for at, token in enumerate(tokens[:-1]) if token == "\n"), len(tokens)]
    return ["".join(tokens[start:end]) for start, end in itertools.pairwise(starts)], starts


def _respaced(old: Block, new: Block) -> Iterator[Edit]:
    """Yields changes of spacing alone: `5 -3` is not `5-3`. Only in ASCII, as some scripts wrap anywhere."""
    gaps = ([end < start for (_, end), (start, _) in itertools.pairwise(block.spans)] for block in (old, new))
    last = -2
    for at, (before, after) in enumerate(zip(*gaps, strict=True)):
        if before != after and at > last + 1 and (new.tokens[at] + new.tokens[at + 1]).isascii():
            yield Edit(at, at + 2, at, at + 2)
            last = at


def _shifted(edits: list[Edit], old: list[str], new: list[str]) -> Iterator[Edit]:
    """Shifts edits forward: an added sentence is "Truly so." after a full stop, not ". Truly so"."""
    for edit, following in itertools.pairwise([*edits, Edit(len(old), 0, len(new), 0)]):
        a, a_end, b, b_end = edit
        tokens, start, end = (new, b, b_end) if a == a_end else (old, a, a_end)
        steps, room = 0, following.new_start - b_end if a == a_end or b == b_end else 0
        while steps < room and tokens[start + steps] == tokens[end + steps]:
            steps += 1
        yield Edit(*(at + steps for at in edit))


def _joined(edits: Iterable[Edit], new: Block) -> Iterator[Edit]:
    pending = None
    for edit in edits:
        between = "".join(new.tokens[pending.new_end : edit.new_start]) if pending else ""
        # One character of a script without spaces says as much as a short word.
        if pending and len(between.encode()) <= _LONGEST_JOINED_GAP and "\n" not in between:
            pending = pending._replace(old_end=edit.old_end, new_end=edit.new_end)
        else:
            yield from [pending] if pending else []
            pending = edit
    yield from [pending] if pending else []


def _char_range(block: Block, start: int, end: int) -> tuple[int, int]:
    """Returns a range of tokens in characters. An empty one lies just after the token before it."""
    if start < end:
        (first, _), (_, last) = block.spans[start], block.spans[end - 1]
        return first, last
    if start:
        _, at = block.spans[start - 1]
    else:
        at, _ = block.spans[0] if block.spans else (0, 0)
    return at, at


def _link_changes(old: Block, new: Block, edits: list[Edit]) -> Iterator[LinkChange]:
    """Yields the words that stayed, or were replaced, within links that lead elsewhere."""
    old_links, new_links = _links_of_tokens(old), _links_of_tokens(new)
    pairs: list[tuple[int, int]] = []
    a = b = 0
    for edit in [*edits, Edit(len(old_links), 0, len(new_links), 0)]:
        pairs += zip(range(a, edit.old_start), range(b, edit.new_start), strict=True)
        is_replaced = edit.old_start < edit.old_end and edit.new_start < edit.new_end
        if is_replaced and None not in (old_links[edit.old_start], new_links[edit.new_start]):
            pairs.append((edit.old_start, edit.new_start))
        a, b = edit.old_end, edit.new_end
    links_at = {new_at: (old_links[old_at], new_links[new_at]) for old_at, new_at in pairs}
    for (before, after), run in itertools.groupby(links_at, links_at.__getitem__):
        if _link_key(old, before) != _link_key(new, after):
            places = list(run)
            yield LinkChange(before, after, *_char_range(new, places[0], places[-1] + 1))


def _links_of_tokens(block: Block) -> list[Element | None]:
    starts = [piece.start for piece in block.pieces]
    parents = (piece.node.parent for piece in block.pieces)
    links = [parent.closest("a[href]") if parent is not None else None for parent in parents]
    overlapped = (
        links[bisect_right(starts, start) - 1 : bisect_right(starts, end - 1)] for start, end in block.spans
    )
    return [next((link for link in some if link is not None), None) for some in overlapped]


def _link_key(block: Block, link: Element | None) -> str | None:
    return None if link is None else block.link_key(link.attr("href") or "")
