"""`match(old, new)`: where each part of a remembered site is now. It knows nothing of names."""

from collections.abc import Iterable, Iterator

from lrn_core.addresses.paths import Location, is_elsewhere
from lrn_core.html.section import Role
from lrn_robot.match.edits import pair_edits
from lrn_robot.match.fingerprints import FILE, Fingerprint, pack, short_hash, unpack
from lrn_robot.match.new_site import NewSite
from lrn_robot.match.nodes import NewNode, OldNode
from lrn_robot.match.old_site import OldSite, old_nodes
from lrn_robot.match.pairing import Match, Pairing, pair_in_place
from lrn_robot.match.past import pasts
from lrn_robot.match.rounds import Likely, likely_places, pair_all
from lrn_robot.match.scoring import Scorer
from lrn_robot.match.texts import PAIRS_KEPT, PAIRS_OF_WHOLE_TEXT, Texts
from lrn_robot.match.words import hash_of, letters_in, opening_of
from lrn_robot.support.memory import release_cycles

_LINKS_KEPT = 6
_LINK_TEXTS_KEPT = 2


def match(old: OldSite, new: NewSite, pairs_kept: int = PAIRS_KEPT) -> "Matching":
    """Finds the content of `old` in `new`, and changes neither. New fingerprints sample `pairs_kept`."""
    nodes, pairing = _begin(old, new)
    if edits := _as_edits(old, nodes, pairing, pairs_kept):
        return edits
    texts = Texts(new, old.fingerprints, pairs_kept)
    likely = _search(old, pairing, Scorer(pairing, texts, old.fingerprints))
    release_cycles(len(nodes))  # the indexes, which would otherwise stay beside the new table
    return Matching(nodes, pairing, texts, likely, has_searched=True)


def match_edits(old: OldSite, new: NewSite) -> "Matching | None":
    """Returns what `match` would, unless that takes a search. Unchanged pages may be left out of both."""
    return _as_edits(old, *_begin(old, new), PAIRS_KEPT)


def _begin(old: OldSite, new: NewSite) -> tuple[dict[str, OldNode], Pairing]:
    """Returns the old nodes by their ids, and a pairing of the pages that have not changed at all."""
    nodes = old_nodes(old, new)
    # What was last seen on a page that could not be read is not looked for elsewhere.
    sought = [node for node in nodes.values() if not new.hides(node.path)]
    pairing = Pairing(sought, new, _redirected(old, nodes, new), _duplicates(old, new))
    pair_in_place(pairing)
    return nodes, pairing


def _as_edits(
    old: OldSite, nodes: dict[str, OldNode], pairing: Pairing, pairs_kept: int
) -> "Matching | None":
    left = [node.fingerprint for node in pairing.unmatched()]
    if any(one.is_lost and one.id in old.in_use and one.id not in old.judged for one in left):
        return None
    texts = Texts(pairing.contents, left, pairs_kept)
    return Matching(nodes, pairing, texts, {}, has_searched=False) if pair_edits(pairing, texts) else None


def as_old(site: NewSite, pairs_kept: int = PAIRS_OF_WHOLE_TEXT) -> tuple[OldSite, dict[NewNode, str]]:
    """Returns a site that is at hand as the old side of a match, with its whole text, and each node's id."""
    pairing = Pairing([], site, redirected={}, duplicates=set())
    first = Matching({}, pairing, Texts(site, [], pairs_kept), {}, has_searched=False)
    contents = set(first.ids.values())
    old = OldSite(
        first.fingerprints(contents, undecided=set()),
        paths={id_: node.path for node, id_ in first.ids.items()},
        anchors={id_: node.ids for node, id_ in first.ids.items()},
        content_at={path: first.ids[root] for path, root in site.roots.items()},
        in_use=contents,
    )
    return old, first.ids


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


def _search(old: OldSite, pairing: Pairing, scorer: Scorer) -> dict[str, Likely]:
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
        texts: Texts,
        likely: dict[str, Likely],
        has_searched: bool,
    ) -> None:
        self._olds, self._pairing, self._likely, self._texts = olds, pairing, likely, texts
        self.has_searched = has_searched
        self._contents = pairing.contents
        self._out_of_sight = {hash_of(id_) for id_, old in olds.items() if self._contents.hides(old.path)}
        self._pasts = pasts(pairing)
        self._present: list[Fingerprint] = []  # by the nodes' positions
        self._generation = max((old.fingerprint.generation + 1 for old in olds.values()), default=0)
        #: The fingerprint's id of each new node: that of the old one which it is, or else a fresh one.
        self.ids = dict(self._give_ids())

    def of(self, content: str) -> Match | None:
        """Returns where some old content is now, if it was found."""
        return self._pairing.matches.get(self._olds[content]) if content in self._olds else None

    def remembered(self, content: str) -> OldNode | None:
        return self._olds.get(content)

    def edited_pages(self) -> set[str]:
        """Returns the paths at which some text is not what was fingerprinted."""
        return {new.path for new in self._contents.nodes if not self._is_unchanged(new)}

    def _is_unchanged(self, new: NewNode) -> bool:
        old = self._pairing.taken.get(new)
        return old is not None and old.digest == new.digest

    def has_drifted(self) -> bool:
        """Says whether some text has changed so much that its fingerprint should be taken again."""
        return any(self._has_drifted(new, old) for new, old in self._pairing.taken.items())

    def _has_drifted(self, new: NewNode, old: OldNode) -> bool:
        if old.fingerprint.is_lost or (old.fingerprint.size and new.text and not old.fingerprint.opening):
            return True  # it has come back, or its line is of format 1
        if old.digest == new.digest:
            return False
        return new.role == FILE or self._texts.has_drifted(new, old.fingerprint)

    def redirected_from(self, content: str) -> str | None:
        """Returns the path of this page or file, if that now redirects."""
        old = self._olds.get(content)
        return old.path if old and old in self._pairing.redirected else None

    def likely(self, content: str) -> Likely:
        """Returns where to look for content that is in use, and was not found."""
        return self._likely.get(content, Likely([]))

    def take_fingerprints(self) -> None:
        """Fingerprints each new node, unless that is done, and lets go of the hashes of its text."""
        if self._present:
            return
        nodes, taken = self._contents.nodes, self._pairing.taken
        # An unchanged node keeps its line, though other words become rare.
        fresh = self._texts.fingerprints({new: self.ids[new] for new in nodes if not self._is_unchanged(new)})
        self._present = [
            self._placed(new, fresh.pop(new) if new in fresh else taken[new].fingerprint) for new in nodes
        ]

    def fingerprints(self, followed: set[str], undecided: set[str]) -> list[Fingerprint]:
        """Returns the fingerprints to keep: of pages that have a name, and of absent content in use.

        `undecided` content was not found, but is not lost either, since part of the site was not read.
        """
        trees = (list(root.tree()) for root in self._contents.roots.values())
        self.take_fingerprints()
        nodes = (new for tree in trees if any(self.ids[new] in followed for new in tree) for new in tree)
        present = [self._present[new.position] for new in nodes]
        absent = self._unmatched(followed)
        keeping = self._unmatched(undecided) | {old for old in absent if self._contents.hides(old.path)}
        return present + [old.fingerprint if old in keeping else self._lost(old) for old in absent]

    def _unmatched(self, contents: Iterable[str]) -> set[OldNode]:
        """Returns those that were not found, with their sub-sections, by which they are known too."""
        roots = filter(None, map(self._olds.get, contents))
        found = set(self._pairing.taken.values())
        return {old for root in roots if root not in found for old in root.tree()} - found

    def _give_ids(self) -> Iterator[tuple[NewNode, str]]:
        used = set(self._olds)
        taken = self._pairing.taken
        for new in self._contents.nodes:
            if old := taken.get(new):
                yield new, old.fingerprint.id
                continue
            # From the content and its place, so that two branches that add the same page agree.
            id_ = short_hash(f"{new.location.name}\n{new.digest}")
            while id_ in used:
                id_ = short_hash(id_)
            used.add(id_)
            yield new, id_

    def _placed(self, new: NewNode, fingerprint: Fingerprint) -> Fingerprint:
        """Returns the fingerprint of a node's text, with all that is known of its place."""
        old, graph = self._pairing.taken.get(new), self._contents.links
        children = tuple(self.ids[child] for child in new.children)
        links = {hash_of(self.ids[target]) for target in graph.targets[new]}
        link_texts = set(map(hash_of, set(graph.texts[new]) - {letters_in(new.heading)}))
        if self._out_of_sight:  # the links to and from a page that was not read may well be there still
            links |= self._out_of_sight.intersection(unpack(fingerprint.links))
            link_texts.update(unpack(fingerprint.link_texts))
        opening = opening_of(new.text, is_brief=new.role == Role.SPOT)
        if old and old.fingerprint.opening == opening:
            opening = old.fingerprint.opening  # to hold it once
        return fingerprint._replace(
            role=new.role,
            heading=new.heading,
            children=children,
            is_lost=False,
            former_parent="",
            numbers=new.numbers,
            links=pack(sorted(links)[:_LINKS_KEPT]),
            link_texts=pack(sorted(link_texts)[:_LINK_TEXTS_KEPT]),
            is_teaser=new.is_teaser,
            is_minor=new.is_minor,
            opening=opening,
            generation=old.fingerprint.generation if old else self._generation,
            past=self._past_of(old) if old else "",
        )

    def _lost(self, old: OldNode) -> Fingerprint:
        if old.fingerprint.is_lost:
            return old.fingerprint
        parent = old.parent.fingerprint.id if old.parent else ""
        return old.fingerprint._replace(is_lost=True, former_parent=parent, past=self._past_of(old))

    def _past_of(self, old: OldNode) -> str:
        return self._pasts.get(old, old.fingerprint.past)
