"""Pages, sections and files as the matcher sees them: a tree of nodes for each page."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

from lrn_core.addresses.paths import Location
from lrn_core.html.section import Role, Section
from lrn_robot.match.fingerprints import Fingerprint

_DEEPEST = 12  # only unclosed tags nest sections deeper, and walking such a chain would take quadratic time


@dataclass(eq=False, kw_only=True, slots=True)
class Node:
    """A page, section or file, in the tree of its page."""

    role: str
    heading: str
    digest: str
    numbers: str = ""  # a digest of those in its text
    path: str = ""
    ids: list[str] = field(default_factory=list)
    is_teaser: bool = False  # a heading and a few words, with a link to the full text
    is_minor: bool = False  # no content of its own: see minor.py
    depth: int = 0
    parent: Self | None = None
    children: list[Self] = field(default_factory=list)  # in order, the spots last
    before: Self | None = None
    after: Self | None = None

    def adopt(self, child: Self) -> None:
        """Adds a last child. Give a node its parent before its children."""
        if self.parent and self.depth >= _DEEPEST:
            self.parent.adopt(child)
            return
        last = self.children[-1] if self.children else None
        if last and (last.role == Role.SPOT) == (child.role == Role.SPOT):
            last.after, child.before = child, last
        child.parent, child.depth = self, self.depth + 1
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
    full_text: "NewNode | None" = None  # of a teaser, unless its link is broken

    @property
    def location(self) -> Location:
        return Location(self.path, self.section.fragment if self.section else "")


@dataclass(eq=False, kw_only=True, slots=True)
class OldNode(Node):
    fingerprint: Fingerprint

    @property
    def is_only_address(self) -> bool:
        """Whether nothing is known of its text, or of its place among the other sections."""
        return not self.digest

    def is_younger_than(self, other: "OldNode") -> bool:
        return self.fingerprint.generation > other.fingerprint.generation
