"""`match(old, new)`: where each part of a remembered site is now. It knows nothing of names."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

from lrn_core.addresses.paths import Location, is_elsewhere
from lrn_robot.match.fingerprints import Fingerprint, short_hash
from lrn_robot.match.nodes import NewNode, NewSite, OldNode, OldSite, old_nodes
from lrn_robot.match.pairing import Match, Pairing, id_of_copy, shape_of
from lrn_robot.match.rounds import likely_places, pair_all
from lrn_robot.match.scoring import Scorer
from lrn_robot.match.texts import Texts
from lrn_robot.support.memory import release_cycles


def match(old: OldSite, new: NewSite) -> "Matching":
    """Finds the content of `old` in `new`, and changes neither."""
    nodes = old_nodes(old, new)
    # What was last seen on a page that could not be read is not looked for elsewhere.
    sought = [node for node in nodes.values() if not new.hides(node.path)]
    redirected = _redirected(old, nodes, new)
    pairing = Pairing(sought, new, redirected, _duplicates(old, new))
    texts = cache(lambda: Texts(new, old.fingerprints))
    likely = _pair(old, pairing, Scorer(pairing, texts, old.fingerprints))
    release_cycles(len(nodes))  # the indexes, which would otherwise stay beside the new table
    return Matching(nodes, pairing, likely, texts)


def _redirected(old: OldSite, nodes: dict[str, OldNode], new: NewSite) -> dict[OldNode, NewNode | None]:
    """Returns the pages and files that now redirect, each with its target, or None if that is elsewhere."""
    redirected: dict[OldNode, NewNode | None] = {}
    for path, target in new.redirects.items():
        node = nodes.get(old.content_at.get(path, ""))
        if node and node.path == path:
            if is_elsewhere(target):
                redirected[node] = None
            elif found := new.at(Location.of(target)):
                redirected[node] = found
    return redirected


def _duplicates(old: OldSite, new: NewSite) -> set[str]:
    """Returns the new paths at which a symbolic link shows a file again. The file itself is the candidate."""
    fresh = new.roots.keys() - old.paths.values() if old.fingerprints else ()
    return {path for path in fresh if (real := new.real_name(path)) != path and real in new.roots}


def _pair(old: OldSite, pairing: Pairing, scorer: Scorer) -> dict[str, list[NewNode]]:
    """Settles the pairs, and returns where a reader might look for what is in use and was not found."""
    pair_all(pairing, scorer)
    missed = (node for node in pairing.unmatched() if node.fingerprint.id in old.in_use)
    return {node.fingerprint.id: likely_places(node, pairing, scorer) for node in missed}


class Matching:
    """What `match` found. Old content goes by the id of its fingerprint."""

    def __init__(
        self,
        olds: dict[str, OldNode],
        pairing: Pairing,
        likely: dict[str, list[NewNode]],
        texts: Callable[[], Texts],
    ) -> None:
        self._olds, self._pairing, self._likely, self._texts = olds, pairing, likely, texts
        self._contents = pairing.contents
        #: The fingerprint's id of each new node: that of the old one which it is, or else a fresh one.
        self.ids = dict(self._give_ids())

    def of(self, content: str) -> Match | None:
        """Returns where some old content is now, if it was found."""
        return self._pairing.matches.get(self._olds[content]) if content in self._olds else None

    def remembers(self, content: str) -> bool:
        return content in self._olds

    def redirected_from(self, content: str) -> str | None:
        """Returns the path of this page or file, if that now redirects."""
        old = self._olds.get(content)
        return old.path if old and old in self._pairing.redirected else None

    def likely(self, content: str) -> list[NewNode]:
        """Returns where to look for content that is in use, and was not found."""
        return self._likely.get(content, [])

    def fingerprints(self, followed: set[str], undecided: set[str]) -> list[Fingerprint]:
        """Returns the fingerprints to keep: of pages that have a name, and of absent content in use.

        `undecided` content was not found, but is not lost either, since part of the site was not read.
        """
        trees = [list(root.tree()) for root in self._contents.roots.values()]
        present = [
            self._fingerprint(new)
            for tree in trees
            if any(self.ids[new] in followed for new in tree)
            for new in tree
        ]
        absent = self._unmatched(followed)
        keeping = self._unmatched(undecided) | {old for old in absent if self._contents.hides(old.path)}
        return present + [old.fingerprint if old in keeping else _lost(old) for old in absent]

    def _unmatched(self, contents: Iterable[str]) -> set[OldNode]:
        """Returns those that were not found, with their sub-sections, by which they are known too."""
        roots = filter(None, map(self._olds.get, contents))
        found = set(self._pairing.taken.values())
        return {old for root in roots if root not in found for old in root.tree()} - found

    def _give_ids(self) -> Iterator[tuple[NewNode, str]]:
        used = set(self._olds)
        taken = self._pairing.taken
        originals = {shape_of(new): old.fingerprint.id for new, old in taken.items() if new.parent is None}
        for new in self._contents.nodes:
            if old := taken.get(new):
                yield new, old.fingerprint.id
                continue
            # From the content and its place, so that two branches that add the same page agree.
            id_ = short_hash(f"{new.location.name}\n{new.digest}")
            if originals and new.parent is None and (original := originals.get(shape_of(new))):
                id_ = id_of_copy(original)
            while id_ in used:
                id_ = short_hash(id_)
            used.add(id_)
            yield new, id_

    def _fingerprint(self, new: NewNode) -> Fingerprint:
        """Returns a node's fingerprint. An unchanged one keeps its line, though other words become rare."""
        old = self._pairing.taken.get(new)
        fingerprint = (
            old.fingerprint
            if old and old.digest == new.digest
            else self._texts().fingerprint(new, self.ids[new])
        )
        children = tuple(self.ids[child] for child in new.children)
        return fingerprint._replace(
            role=new.role, heading=new.heading, children=children, is_lost=False, former_parent=""
        )


def _lost(old: OldNode) -> Fingerprint:
    if old.fingerprint.is_lost:
        return old.fingerprint
    return old.fingerprint._replace(
        is_lost=True, former_parent=old.parent.fingerprint.id if old.parent else ""
    )
