"""The links of a site as evidence: what each node links to, and what links call it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from lrn_core.addresses.paths import Location
from lrn_core.html.section import Mention
from lrn_robot.match.fingerprints import FILE
from lrn_robot.match.nodes import NewNode
from lrn_robot.match.words import letters_in

_FOLLOWED = 400  # links of one section; one with more is an index, which says little about any of them


class Arrow(NamedTuple):
    """A link of a section, with where it leads."""

    mention: Mention
    place: Location | None  # None, if that is another site
    target: NewNode | None  # None also if the link is broken


Follow = Callable[[NewNode, list[Mention]], Iterator[Arrow]]


class Links(NamedTuple):
    targets: Mapping[NewNode, tuple[NewNode, ...]]  # what each node links to
    texts: Mapping[NewNode, tuple[str, ...]]  # of the links that lead to it alone, squeezed
    dangling: set[str]  # the addresses that pages link to, though the site lacks them


def followed(mentions: list[Mention]) -> list[Mention]:
    """Returns the links of a section that count as evidence."""
    return list(dict.fromkeys(mentions[:_FOLLOWED]))


def links_among(arrows: Iterable[tuple[NewNode, Iterable[Arrow]]]) -> Links:
    """Sums up each node's links."""
    targets: dict[NewNode, tuple[NewNode, ...]] = defaultdict(tuple)
    leads_to: dict[str, NewNode | None] = {}  # None, if links with this text lead to several places, or away
    dangling = set()
    for node, its_arrows in arrows:
        reached: dict[NewNode | None, None] = {}
        page = node.root
        for mention, place, target in its_arrows:
            if place and not target:
                dangling.add(place.name)
            if target is not node and target is not page:
                reached[target] = None
                for text in _texts_of(mention, node, target):
                    leads_to[text] = target if leads_to.get(text, target) is target else None
        targets[node] = tuple(filter(None, reached))
    texts = defaultdict(list)
    for text, target in leads_to.items():
        if target and text:
            texts[target].append(text)
    return Links(targets, defaultdict(tuple, {node: tuple(its) for node, its in texts.items()}), dangling)


def _texts_of(mention: Mention, source: NewNode, target: NewNode | None) -> list[str]:
    """Returns what a link calls its target. "Table 3" calls it nothing that would outlast a renumbering."""
    text = letters_in(mention.text)
    # Links to files often say only "Download", which the heading above tells apart.
    return [text, letters_in(source.heading) + text] if target and target.role == FILE else [text]
