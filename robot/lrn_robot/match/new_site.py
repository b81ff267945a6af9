"""The new side of a re-binding: what the site holds now."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from lrn_core.addresses.paths import Location
from lrn_core.html.page import Page
from lrn_core.html.section import Role, Section
from lrn_robot.match.fingerprints import FILE, short_hash
from lrn_robot.match.links import connect
from lrn_robot.match.minor import mark_minor
from lrn_robot.match.nodes import NewNode
from lrn_robot.match.words import Numbering, numbers_in
from lrn_robot.site.survey import Survey

_DIGEST_LENGTH = 6
_NUMBERS_LENGTH = 2
_HEADING_LENGTH = 80
_LEAST_PROSE = 80  # characters; with less, a section's links are what it is known by


class NewSite:
    """A site as it is now, as a tree of nodes for each page."""

    def __init__(self, survey: Survey, redirects: Mapping[str, str]) -> None:
        """Makes the trees. `redirects` has the final target of each path that redirects."""
        self.redirects, self.hides, self.real_name = redirects, survey.hides, survey.site.real_name
        theme = _theme_anchors(list(survey.pages.values()))
        self.numbering = Numbering(s.heading for page in survey.pages.values() for s in page.sections)
        self.roots = {
            path: _page_tree(path, page, theme, self.numbering) for path, page in survey.pages.items()
        }
        for path, digest in survey.files.items():
            self.roots[path] = NewNode(role=FILE, heading="", digest=digest, path=path)
        self.nodes = [node for root in self.roots.values() for node in root.tree()]
        self._by_id: dict[str, dict[str, NewNode]] = {}
        repeated = self._repeated_text()
        _drop_unnamed_ids(self.nodes, survey)
        for position, node in enumerate(self.nodes):
            node.position = position
            node.text = _text_of(node.section, repeated) if node.section else ""
        #: The addresses that pages link to, though the site lacks them.
        self.dangling = connect(self.nodes, survey, self.at)
        mark_minor(self.nodes)

    def at(self, place: Location) -> NewNode | None:
        """Returns the node that an address belongs to. Any id counts, not only an anchor."""
        root = self.roots.get(place.path)
        if root is None or not place.fragment or root.role == FILE:
            return root
        if place.path not in self._by_id:
            self._by_id[place.path] = {id_: node for node in root.tree() for id_ in _ways_to(node)}
        return self._by_id[place.path].get(place.fragment)

    def _repeated_text(self) -> set[str]:
        """Passages that so many pages have that they say nothing about any."""
        counts: Counter[str] = Counter()
        for root in self.roots.values():
            sections = (node.section for node in root.tree() if node.section)
            counts.update({b.text for section in sections for b in section.blocks if b.text.count(" ") >= 3})
        return {text for text, count in counts.items() if count >= self.many_pages}

    @cached_property
    def many_pages(self) -> float:
        return max(5, 0.5 * sum(1 for root in self.roots.values() if root.role == Role.PAGE))


def _drop_unnamed_ids(nodes: list[NewNode], survey: Survey) -> None:
    for node in nodes if survey.has_unnamed_anchors else ():
        if unnamed := [id_ for id_ in node.ids if survey.is_unnamed(Location(node.path, id_))]:
            node.ids = [id_ for id_ in node.ids if id_ not in unnamed]
            node.is_minor = node.parent is not None and not node.ids


def _text_of(section: Section, repeated: set[str]) -> str:
    blocks = [block for block in section.blocks if block.text not in repeated]
    prose = " ".join(block.text for block in blocks if not block.is_links)
    return prose if len(prose) >= _LEAST_PROSE else " ".join(block.text for block in blocks)


def _ways_to(node: NewNode) -> list[str]:
    section = node.section
    return [section.fragment, *node.ids, *section.anchors, *section.other_ids] if section else []


def _theme_anchors(pages: list[Page]) -> set[str]:
    """Ids in the boilerplate that many pages have, such as a search dialog's."""
    counts = Counter(
        section.fragment for page in pages for section in page.sections if section.is_boilerplate
    )
    return {id_ for id_, count in counts.items() if count >= max(2, len(pages) / 2)}


def _page_tree(path: str, page: Page, theme: set[str], numbering: Numbering) -> NewNode:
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
            ids=list(section.anchors),
            section=section,
        )
        inherited = page.title if section.parent is None else nodes[section.parent].description
        node.description = page.title if section.role is Role.PAGE else section.heading or inherited
        nodes.append(node)
    for node in sorted(nodes, key=lambda node: node.role == Role.SPOT):
        if node.section and node.section.is_boilerplate and node.section.fragment in theme:
            nodes[0].ids += node.ids
        elif node.section and node.section.parent is not None:
            nodes[node.section.parent].adopt(node)
    return nodes[0]
