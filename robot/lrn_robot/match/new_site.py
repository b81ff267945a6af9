"""The new side of a re-binding: what the site holds now."""

import math
from collections import Counter
from collections.abc import Collection, Container, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from lrn_core.addresses.paths import Location
from lrn_core.html.page import Page
from lrn_core.html.section import Mention, Role, Section
from lrn_robot.match.fingerprints import FILE, short_hash
from lrn_robot.match.links import Arrow, Links, followed, links_among
from lrn_robot.match.minor import mark_minor
from lrn_robot.match.nodes import NewNode
from lrn_robot.match.words import Numbering, numbers_in
from lrn_robot.site.survey import Survey

_DIGEST_LENGTH = 6
_NUMBERS_LENGTH = 2
_HEADING_LENGTH = 80
_LEAST_PROSE = 80  # characters; with less, a section's links are what it is known by


class Conventions(NamedTuple):
    """What a site as a whole says about how to read each of its pages."""

    theme: Collection[str]  # the ids in the boilerplate that many pages have
    numbering: Numbering
    repeated: Collection[str]  # passages that so many pages have that they say nothing about any


class NewSite:
    """A site as it is now, as a tree of nodes for each page."""

    def __init__(
        self, survey: Survey, redirects: Mapping[str, str], conventions: Conventions | None = None
    ) -> None:
        """Makes the trees. `redirects` has the final target of each path that redirects.

        If `survey` has only some of a site's pages, give the `conventions` of the whole.
        """
        self.redirects, self.hides, self.real_name = redirects, survey.hides, survey.site.real_name
        self._survey, pages = survey, survey.pages
        #: So many of them share only what is boilerplate.
        self.many_pages = max(5, math.ceil(len(pages) / 2))
        theme, numbering, repeated = conventions or _conventions_of(list(pages.values()))
        self.roots = {path: _page_tree(path, page, theme, numbering) for path, page in pages.items()}
        for path, digest in survey.files.items():
            self.roots[path] = NewNode(role=FILE, heading="", digest=digest, path=path)
        self.nodes = [node for root in self.roots.values() for node in root.tree()]
        self._by_id: dict[str, dict[str, NewNode]] = {}
        passages = Counter() if conventions else self._count_passages()
        self._passage_counts = set(passages.values())
        repeated = {*repeated, *(text for text, count in passages.items() if count >= self.many_pages)}
        self.conventions = Conventions(theme, numbering, repeated)
        _drop_unnamed_ids(self.nodes, survey)
        for position, node in enumerate(self.nodes):
            node.position = position
            node.text = text_of(node.section, repeated) if node.section else ""
        #: The pages on which the length of a text may decide what is content.
        self.measured = mark_minor(self.nodes, self._follow)
        self._mentions = {n: n.section.mentions for n in self.nodes if n.section and n.section.mentions}

    @cached_property
    def links(self) -> Links:
        """The links between the nodes. An edit to a text seldom needs them, so they are followed late."""
        mentions = self._mentions
        return links_among((node, self._follow(node, followed(mentions.pop(node)))) for node in [*mentions])

    def forget_text(self) -> None:
        """Drops the nodes' texts and links, once they have been fingerprinted."""
        self.links = Links({}, {}, self.links.dangling)
        for node in self.nodes:
            node.text = ""

    def _follow(self, node: NewNode, mentions: list[Mention]) -> Iterator[Arrow]:
        if not mentions:
            return
        page, hrefs = self._survey.pages[node.path], (mention.href for mention in mentions)
        for mention, place in zip(mentions, self._survey.places_linked(page, hrefs), strict=True):
            yield Arrow(mention, place, place and self.at(place))

    def at(self, place: Location) -> NewNode | None:
        """Returns the node that an address belongs to. Any id counts, not only an anchor."""
        root = self.roots.get(place.path)
        if root is None or not place.fragment or root.role == FILE:
            return root
        if place.path not in self._by_id:
            self._by_id[place.path] = {id_: node for node in root.tree() for id_ in _ways_to(node)}
        return self._by_id[place.path].get(place.fragment)

    def copies(self) -> Counter[tuple[str, str]]:
        """Returns how many nodes have each heading and digest."""
        return Counter((node.heading, node.digest) for node in self.nodes)

    def leeway(self) -> int:
        """Returns how many sections may be edited before some text can become boilerplate, or cease to be."""
        counts, many = {0, *self._passage_counts, *self.copies().values()}, self.many_pages
        return min(count - many if count >= many else many - 1 - count for count in counts)

    def _count_passages(self) -> Counter[str]:
        """Returns how many pages have each passage."""
        counts: Counter[str] = Counter()
        for root in self.roots.values():
            sections = (node.section for node in root.tree() if node.section)
            counts.update({b.text for section in sections for b in section.blocks if b.text.count(" ") >= 3})
        return counts


def _drop_unnamed_ids(nodes: list[NewNode], survey: Survey) -> None:
    for node in nodes if survey.has_unnamed_anchors else ():
        if unnamed := [id_ for id_ in node.ids if survey.is_unnamed(Location(node.path, id_))]:
            node.ids = [id_ for id_ in node.ids if id_ not in unnamed]
            node.is_minor = node.parent is not None and not node.ids


def text_of(section: Section, repeated: Container[str]) -> str:
    """Returns the text that a section is known by."""
    blocks = [block for block in section.blocks if block.text not in repeated]
    prose = " ".join(block.text for block in blocks if not block.is_links)
    return prose if len(prose) >= _LEAST_PROSE else " ".join(block.text for block in blocks)


def _ways_to(node: NewNode) -> list[str]:
    section = node.section
    return [section.fragment, *node.ids, *section.anchors, *section.other_ids] if section else []


def _conventions_of(pages: list[Page]) -> Conventions:
    """Returns all but the repeated passages, which are counted once the pages are trees."""
    sections = [section for page in pages for section in page.sections]
    counts = Counter(section.fragment for section in sections if section.is_boilerplate)
    theme = {id_ for id_, count in counts.items() if count >= max(2, len(pages) / 2)}
    return Conventions(theme, Numbering.of(section.heading for section in sections), repeated=())


def _page_tree(path: str, page: Page, theme: Container[str], numbering: Numbering) -> NewNode:
    """Returns a page's tree. The theme's anchors count as the page's own, not as content."""
    nodes: list[NewNode] = []
    for section in page.sections:
        heading = numbering.strip(section.heading)[:_HEADING_LENGTH].strip()
        text = " ".join(block.text for block in section.blocks)
        digest = short_hash(text, _DIGEST_LENGTH)
        node = NewNode(
            role=section.role,
            heading=heading,
            digest=digest,
            numbers=short_hash(numbers, _NUMBERS_LENGTH) if (numbers := numbers_in(text)) else "",
            path=path,
            ids=section.anchors,
            section=section,
        )
        inherited = page.title if section.parent is None else nodes[section.parent].description
        node.description = page.title if section.role is Role.PAGE else section.heading or inherited
        nodes.append(node)
    for node in sorted(nodes, key=lambda node: node.role == Role.SPOT):
        if node.section and node.section.is_boilerplate and node.section.fragment in theme:
            nodes[0].ids = [*nodes[0].ids, *node.ids]
        elif node.section and node.section.parent is not None:
            nodes[node.section.parent].adopt(node)
    return nodes[0]
