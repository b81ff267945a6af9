"""Within two blocks that belong together: which words and which links differ."""

import itertools
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein
from turbohtml import Element

from lrn_robot.diff.blocks import Block

_FITS_IN_MEMORY = 10**8  # pairs of tokens. Beyond it, only Levenshtein's table is kept small
_BRIDGED = 4  # characters. Two changes with no more than this between them read better as one


class Edit(NamedTuple):
    """From where to where on each side: in tokens, or in characters."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


class Relink(NamedTuple):
    old: Element | None
    new: Element | None
    start: int  # of its text in the new block
    end: int


def compare_words(old: Block, new: Block) -> tuple[list[Edit], list[Relink]]:
    edits = list(_by_lines(old.tokens, new.tokens) if new.is_preformatted else _edits(old.tokens, new.tokens))
    edits = list(_bridged(_slid(edits, old.tokens, new.tokens) if edits else _respaced(old, new), new))
    in_characters = [Edit(*_stretch(old, *edit[:2]), *_stretch(new, *edit[2:])) for edit in edits]
    has_links = "\0" in old.key or "\0" in new.key
    return in_characters, list(_relinks(old, new, edits)) if has_links else []


def _edits(old: Sequence[str], new: Sequence[str], a: int = 0, b: int = 0) -> Iterator[Edit]:
    """`a` and `b` are where the two begin."""
    metric = Indel if len(old) * len(new) <= _FITS_IN_MEMORY else Levenshtein
    old_end = new_end = 0
    for old_at, new_at, size in metric.editops(old, new).as_matching_blocks():
        if (old_at, new_at) != (old_end, new_end):
            yield Edit(a + old_end, a + old_at, b + new_end, b + new_at)
        old_end, new_end = old_at + size, new_at + size


def _by_lines(old: list[str], new: list[str]) -> Iterator[Edit]:
    """Lines first, or the spaces and brackets of unrelated lines would be matched."""
    old_starts, new_starts = (
        [0, *(at + 1 for at, token in enumerate(side[:-1]) if token == "\n"), len(side)]
        for side in (old, new)
    )
    old_lines, new_lines = (
        ["".join(side[start:end]) for start, end in itertools.pairwise(starts)]
        for side, starts in ((old, old_starts), (new, new_starts))
    )
    for lines in _edits(old_lines, new_lines):
        a, b = old_starts[lines.old_start], new_starts[lines.new_start]
        yield from _edits(old[a : old_starts[lines.old_end]], new[b : new_starts[lines.new_end]], a, b)


def _respaced(old: Block, new: Block) -> Iterator[Edit]:
    """Of blocks with the same tokens: `5 -3` is not `5-3`. Some scripts break their lines anywhere."""
    gaps = ([end < start for (_, end), (start, _) in itertools.pairwise(block.spans)] for block in (old, new))
    last = -2
    for at, (before, after) in enumerate(zip(*gaps, strict=True)):
        if before != after and at > last + 1 and (new.tokens[at] + new.tokens[at + 1]).isascii():
            yield Edit(at, at + 2, at, at + 2)
            last = at


def _slid(edits: list[Edit], old: list[str], new: list[str]) -> Iterator[Edit]:
    """An added sentence is "Truly so." after a full stop, not ". Truly so" before one."""
    for edit, following in itertools.pairwise([*edits, Edit(len(old), 0, len(new), 0)]):
        tokens, start, end = (new, *edit[2:]) if edit.old_start == edit.old_end else (old, *edit[:2])
        is_one_sided = edit.old_start == edit.old_end or edit.new_start == edit.new_end
        steps, room = 0, (following.new_start - edit.new_end) * is_one_sided
        while steps < room and tokens[start + steps] == tokens[end + steps]:
            steps += 1
        yield Edit(*(at + steps for at in edit))


def _bridged(edits: Iterable[Edit], new: Block) -> Iterator[Edit]:
    pending = None
    for edit in edits:
        between = "".join(new.tokens[pending.new_end : edit.new_start]) if pending else ""
        # One character of a script without spaces says as much as a short word.
        if pending and len(between.encode()) <= _BRIDGED and "\n" not in between:
            pending = pending._replace(old_end=edit.old_end, new_end=edit.new_end)
        else:
            yield from [pending] if pending else []
            pending = edit
    yield from [pending] if pending else []


def _stretch(block: Block, start: int, end: int) -> tuple[int, int]:
    """An empty one lies just after the token before it."""
    if start < end:
        return block.spans[start][0], block.spans[end - 1][1]
    at = block.spans[start - 1][1] if start else block.spans[0][0] if block.spans else 0
    return at, at


def _relinks(old: Block, new: Block, edits: list[Edit]) -> Iterator[Relink]:
    """Words that stayed, or were replaced, within links that lead elsewhere."""
    old_links, new_links = _links_of_tokens(old), _links_of_tokens(new)
    pairs: list[tuple[int, int]] = []
    a = b = 0
    for edit in [*edits, Edit(len(old_links), 0, len(new_links), 0)]:
        pairs += zip(range(a, edit.old_start), range(b, edit.new_start), strict=True)
        is_replaced = edit.old_start < edit.old_end and edit.new_start < edit.new_end
        if is_replaced and None not in (old_links[edit.old_start], new_links[edit.new_start]):
            pairs.append((edit.old_start, edit.new_start))
        a, b = edit.old_end, edit.new_end
    for (before, after), run in itertools.groupby(pairs, key=lambda at: (old_links[at[0]], new_links[at[1]])):
        if _meaning(old, before) != _meaning(new, after):
            places = [at for _, at in run]
            yield Relink(before, after, *_stretch(new, places[0], places[-1] + 1))


def _links_of_tokens(block: Block) -> list[Element | None]:
    starts = [piece.start for piece in block.pieces]
    parents = (piece.node.parent for piece in block.pieces)
    links = [parent.closest("a[href]") if parent is not None else None for parent in parents]
    overlapped = (
        links[bisect_right(starts, start) - 1 : bisect_right(starts, end - 1)] for start, end in block.spans
    )
    return [next((link for link in some if link is not None), None) for some in overlapped]


def _meaning(block: Block, link: Element | None) -> str | None:
    return None if link is None else block.identify(link.attr("href") or "")
