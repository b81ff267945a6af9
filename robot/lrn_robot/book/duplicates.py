"""Pages that say again what others say."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from lrn_core.html.content import BOILERPLATE
from lrn_robot.book.pages import Leaf

_SHORTEST_PHRASE = 20
_MOST_HOLDERS = 6  # beyond that it is furniture
_HELD = 0.9
_COVERED = 0.8
_LARGEST_PIECE = 0.95


def compilations(leaves: Sequence[Leaf]) -> dict[Leaf, list[Leaf]]:
    """Each page that is made of several others, as a print-all page is, with those."""
    phrases = {leaf: _phrases(leaf) for leaf in leaves}
    holders = defaultdict(list)
    for leaf, own in phrases.items():
        for phrase in own:
            holders[phrase].append(leaf)
    weights: Counter[Leaf] = Counter()
    shared: defaultdict[Leaf, Counter[Leaf]] = defaultdict(Counter)
    for phrase, pages in holders.items():
        if len(pages) <= _MOST_HOLDERS and len(pages) < max(4, len(leaves)):
            for leaf in pages:
                weights[leaf] += len(phrase)
                for other in pages:
                    shared[leaf][other] += len(phrase)
    found = {}
    for leaf, others in shared.items():
        whole = weights[leaf]
        pieces = [
            other
            for other, weight in others.items()
            if _HELD * weights[other] <= weight < _LARGEST_PIECE * whole
        ]
        covered = phrases[leaf] & set().union(*(phrases[piece] for piece in pieces))
        if len(pieces) > 1 and sum(map(len, covered)) >= _COVERED * sum(map(len, phrases[leaf])):
            found[leaf] = pieces
    return found


def twins(leaves: Sequence[Leaf]) -> dict[Leaf, Leaf]:
    """Each page whose content is that of an earlier one, with that one."""
    first: dict[tuple[str, ...], Leaf] = {}
    found = {}
    for leaf in leaves:
        images = (image.attr("src") or "" for image in leaf.body.select("img"))
        pictures = [source.rpartition("/")[2] for source in images]
        # Two pictures may share a file name, so where there are any the title must agree too.
        title = leaf.title * (leaf.heading is None or bool(pictures))
        if (
            original := first.setdefault((title, "".join(leaf.body.text.split()), *pictures), leaf)
        ) is not leaf:
            found[leaf] = original
    return found


def _phrases(leaf: Leaf) -> set[str]:
    around = {text for part in leaf.body.select(f"a[href], {BOILERPLATE}") for text in part.stripped_strings}
    texts = set(leaf.body.stripped_strings) - around
    return {" ".join(text.split()) for text in texts if len(text) >= _SHORTEST_PHRASE}
