"""The two sides of a re-binding: what the site holds now, and what the table remembers."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

from lrn_core.addresses.paths import Location
from lrn_core.html.page import Page
from lrn_core.html.section import Role, Section
from lrn_robot.match.fingerprints import FILE, Fingerprint, short_hash
from lrn_robot.match.words import without_numbering
from lrn_robot.site.survey import Survey

_DIGEST_LENGTH = 6
_HEADING_LENGTH = 80
_LEAST_PROSE = 80  # characters; with less, a section's links are what it is known by


@dataclass(eq=False, kw_only=True, slots=True)
class Node:
    """A page, section or file, in the tree of its page."""

    role: str
    heading: str
    digest: str
    path: str = ""
    ids: list[str] = field(default_factory=list)
    parent: Self | None = None
    children: list[Self] = field(default_factory=list)  # in order, the spots last
    before: Self | None = None
    after: Self | None = None

    def adopt(self, child: Self) -> None:
        last = self.children[-1] if self.children else None
        if last and (last.role == Role.SPOT) == (child.role == Role.SPOT):
            last.after, child.before = child, last
        child.parent = self
        self.children.append(child)

    def tree(self) -> Iterator[Self]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting.extend(reversed(node.children))

    def ancestors(self) -> Iterator[Self]:
        node = self
        while node.parent:
            yield (node := node.parent)

    @property
    def label(self) -> str:
        """How the log calls it."""
        return Location(self.path, min(self.ids, default=self.heading) if self.parent else "").name

    @property
    def root(self) -> Self:
        node = self
        while node.parent:
            node = node.parent
        return node


@dataclass(eq=False, kw_only=True, slots=True)
class NewNode(Node):
    section: Section | None = None  # a file has none
    description: str = ""
    text: str = ""  # what it is known by
    position: int = 0  # among all the nodes, to break ties

    @property
    def location(self) -> Location:
        return Location(self.path, self.section.fragment if self.section else "")


@dataclass(eq=False, kw_only=True, slots=True)
class OldNode(Node):
    fingerprint: Fingerprint


class OldSite(NamedTuple):
    """A site as it is remembered. Content goes by the id of its fingerprint."""

    fingerprints: list[Fingerprint]
    paths: dict[str, str]  # the page that each content was on
    anchors: dict[str, list[str]]  # and the ids that it had there
    content_at: dict[str, str]  # for each path, what was published under it
    in_use: set[str]  # the content that some name leads to


class NewSite:
    """A site as it is now, as a tree of nodes for each page."""

    def __init__(self, survey: Survey, redirects: Mapping[str, str]) -> None:
        """Makes the trees. `redirects` has the final target of each path that redirects."""
        self.redirects, self.hides, self.real_name = redirects, survey.hides, survey.site.real_name
        theme = _theme_anchors(list(survey.pages.values()))
        self.roots = {path: _page_tree(path, page, theme) for path, page in survey.pages.items()}
        for path, digest in survey.files.items():
            self.roots[path] = NewNode(role=FILE, heading="", digest=digest, path=path)
        self.nodes = [node for root in self.roots.values() for node in root.tree()]
        self._by_id: dict[str, dict[str, NewNode]] = {}
        repeated = self._repeated_text()
        for position, node in enumerate(self.nodes):
            node.position = position
            node.text = _text_of(node.section, repeated) if node.section else ""

    def at(self, place: Location) -> NewNode | None:
        """Returns the node that an address belongs to. Any id counts, not only an anchor."""
        root = self.roots.get(place.path)
        if root is None or not place.fragment or root.role == FILE:
            return root
        if place.path not in self._by_id:
            self._by_id[place.path] = {id_: node for node in root.tree() for id_ in _ways_to(node)}
        return self._by_id[place.path].get(place.fragment)

    def at_former_addresses(self, old: OldNode) -> list[NewNode]:
        fragments = [""] if old.role == Role.PAGE else old.ids
        return [new for fragment in fragments if (new := self.at(Location(old.path, fragment)))]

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


def _text_of(section: Section, repeated: set[str]) -> str:
    blocks = [block for block in section.blocks if block.text not in repeated]
    prose = " ".join(block.text for block in blocks if not block.is_links)
    return prose if len(prose) >= _LEAST_PROSE else " ".join(block.text for block in blocks)


def _ways_to(node: NewNode) -> list[str]:
    return [node.section.fragment, *node.ids, *node.section.other_ids] if node.section else []


def _theme_anchors(pages: list[Page]) -> set[str]:
    """Ids in the boilerplate that many pages have, such as a search dialog's."""
    counts = Counter(
        section.fragment for page in pages for section in page.sections if section.is_boilerplate
    )
    return {id_ for id_, count in counts.items() if count >= max(2, len(pages) / 2)}


def _page_tree(path: str, page: Page, theme: set[str]) -> NewNode:
    """Returns a page's tree. The theme's anchors count as the page's own, not as content."""
    nodes: list[NewNode] = []
    for section in page.sections:
        heading = without_numbering(section.heading)[:_HEADING_LENGTH].strip()
        text = " ".join(block.text for block in section.blocks)
        digest = short_hash(text, _DIGEST_LENGTH)
        node = NewNode(
            role=section.role,
            heading=heading,
            digest=digest,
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


def old_nodes(site: OldSite, contents: NewSite) -> dict[str, OldNode]:
    """Returns the remembered nodes by their ids, linked into trees."""
    digests = {node.digest for node in contents.nodes}
    # Of the versions that a merge kept, the one nearest to the merged site comes last and stays.
    versions = sorted(
        site.fingerprints, key=lambda p: (p.id, not p.is_lost, p.digest in digests, len(p.children), p)
    )
    olds = {p.id: OldNode(role=p.role, heading=p.heading, digest=p.digest, fingerprint=p) for p in versions}
    _link_up(olds)
    for id_, old in olds.items():
        old.path, old.ids = site.paths.get(id_, ""), site.anchors.get(id_, old.ids)
    for old in olds.values():
        old.path = old.path or old.root.path
    return olds


def _link_up(olds: dict[str, OldNode]) -> None:
    def may_adopt(parent: OldNode, child: OldNode) -> bool:
        # Two merged branches may disagree about who holds whom.
        return child.parent is None and child is not parent and child not in parent.ancestors()

    for old in olds.values():
        for child in filter(None, map(olds.get, old.fingerprint.children)):
            if (
                child.fingerprint.is_lost == old.fingerprint.is_lost
                and child.role != Role.PAGE
                and may_adopt(old, child)
            ):
                old.adopt(child)
    for old in olds.values():
        parent = olds.get(old.fingerprint.former_parent)
        if parent and may_adopt(parent, old):
            old.parent = parent
