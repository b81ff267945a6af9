"""The old side of a re-binding: a site as it is remembered, by fingerprints or by addresses alone."""

from collections import defaultdict
from collections.abc import Mapping, Set
from typing import NamedTuple

from lrn_core.addresses.paths import Location, is_page
from lrn_core.html.section import Role
from lrn_robot.match.fingerprints import FILE, Fingerprint
from lrn_robot.match.new_site import NewSite
from lrn_robot.match.nodes import OldNode
from lrn_robot.match.words import letters_in


class OldSite(NamedTuple):
    """A site as it is remembered. Content goes by the id of its fingerprint."""

    fingerprints: list[Fingerprint]
    paths: dict[str, str]  # the page that each content was on
    anchors: dict[str, list[str]]  # and the ids that it had there
    content_at: dict[str, str]  # for each path, what was published under it
    in_use: set[str]  # the content for which likely places are wanted, should it not be found
    judged: Set[str] = frozenset()  # lost content for which an earlier build has weighed those

    @classmethod
    def empty(cls) -> "OldSite":
        return cls([], paths={}, anchors=defaultdict(list), content_at={}, in_use=set())

    def add_addresses(self, places: Mapping[str, Location], headings: Mapping[str, str]) -> None:
        """Adds content, by its id, of which only the address is known, and perhaps the heading."""
        pages = {place.path: id_ for id_, place in places.items() if not place.fragment}
        for id_, (path, fragment) in places.items():
            role = Role.HEADING if fragment else Role.PAGE if is_page(path) else FILE
            parent = pages.get(path, "") if fragment else ""
            self.fingerprints.append(Fingerprint(id_, role, "", headings.get(id_, ""), former_parent=parent))
            self.paths[id_], self.anchors[id_] = path, [fragment] if fragment else []
            self.in_use.add(id_)


def old_nodes(site: OldSite, contents: NewSite) -> dict[str, OldNode]:
    """Returns the remembered nodes by their ids, linked into trees."""
    digests = {node.digest for node in contents.nodes}
    # Of the versions that a merge kept, the one nearest to the merged site comes last and stays.
    versions = sorted(
        site.fingerprints, key=lambda p: (p.id, not p.is_lost, p.digest in digests, len(p.children), p)
    )
    olds = {
        p.id: OldNode(
            role=p.role,
            heading=contents.conventions.numbering.strip_count(p.heading),
            digest=p.digest,
            numbers=p.numbers,
            is_teaser=p.is_teaser,
            is_minor=p.is_minor,
            fingerprint=p,
        )
        for p in versions
    }
    _link_up(olds)
    for id_, old in olds.items():
        old.path, old.ids = site.paths.get(id_, ""), site.anchors.get(id_, old.ids)
    for old in olds.values():
        old.path = old.path or old.root.path
        old.is_minor |= _was_line_or_footnote(old)
    return olds


def _was_line_or_footnote(old: OldNode) -> bool:
    """Tells those in format 1, which marked nothing as minor and kept no first words: by their numbers."""
    is_bare_spot = old.role == Role.SPOT and not (old.fingerprint.opening or letters_in(old.heading))
    return is_bare_spot and bool(old.ids) and all(id_[-1].isdigit() for id_ in old.ids)


def _link_up(olds: dict[str, OldNode]) -> None:
    listed = {id_ for old in olds.values() for id_ in old.fingerprint.children}
    placed: set[OldNode] = set()
    # Two merged branches may disagree about who holds whom, even in a circle.
    for top in sorted(olds.values(), key=lambda old: old.fingerprint.id in listed and old.role != Role.PAGE):
        waiting: list[tuple[OldNode | None, OldNode]] = [(None, top)]
        while waiting:
            parent, old = waiting.pop()
            if old not in placed:
                placed.add(old)
                if parent:
                    parent.adopt(old)
                waiting += [(old, child) for child in reversed(_children(old, olds))]
    for old in olds.values():
        parent = olds.get(old.fingerprint.former_parent)
        if parent and old.parent is None and old not in (parent, *parent.ancestors()):
            old.parent = parent


def _children(old: OldNode, olds: dict[str, OldNode]) -> list[OldNode]:
    listed = filter(None, map(olds.get, old.fingerprint.children))
    # A lost section still lists the children that had moved on, and may since have been lost elsewhere.
    ours = (child for child in listed if child.fingerprint.former_parent in ("", old.fingerprint.id))
    return [c for c in ours if c.fingerprint.is_lost == old.fingerprint.is_lost and c.role != Role.PAGE]
