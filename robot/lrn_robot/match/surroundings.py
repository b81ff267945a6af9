"""What the settled pairs say about another: by its place in the tree, its links and its address."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from lrn_core.html.section import Role
from lrn_robot.match import weights
from lrn_robot.match.addresses import NO_CHANGE, Change, Renamings
from lrn_robot.match.fingerprints import unpack
from lrn_robot.match.labels import CACHED, FEW, AddressLikeness, Clash, Labels
from lrn_robot.match.nodes import NewNode, OldNode
from lrn_robot.match.pairing import Pairing, have_same_title
from lrn_robot.match.words import hash_of, is_symbol

_SOME = 4 * FEW  # children or links; of more, only these are looked at, so that the cost stays linear
_FEW_LINKS = 3


class Surroundings(NamedTuple):
    same_parent: bool
    same_page: bool
    left_behind: bool  # its parent was found, on another page
    is_split_off: bool  # the new node is a page to which its old page links
    neighbours: int  # how many of the two are still its neighbours
    children: float  # the share of its sub-sections that are now in the new node
    linked_children: float  # the share of them that the new node links to instead
    links_to_it: float  # how surely the links that led to it lead to the new node
    links: float  # the share of its links that the new node has too
    is_renamed: bool  # its id or file name changed as many others did
    should_keep_id: bool  # it is a function or the like, and nearly all of those kept theirs
    same_path: bool  # in its words, or but for a change that many others share
    paths_are_reused: bool  # the generator gives old paths to other pages
    are_strangers: bool  # its page was dropped, and the other is new
    title_clash: Clash  # between the titles of their pages
    is_above_suspect: bool  # its page or parent is in much doubt, or its parent was not found
    is_only_teaser: bool  # the new node only leads to the content
    is_redirected_there: bool
    was_lost: bool


class Neighbourhood:
    """Looks at what is around a pair. Its answers change as more is paired."""

    def __init__(self, pairing: Pairing, labels: Labels) -> None:
        self._pairing, self._now, self._labels = pairing, pairing.now, labels
        self._links = pairing.contents.links.targets
        self._renamed_names, self._renamed_paths = Renamings(), Renamings()
        self._targets = lru_cache(CACHED)(self._find_targets)
        self._linked_from = lru_cache(CACHED // 8)(self._find_linked_from)
        self._symbols: Counter[bool] = Counter()  # of the sure pairs, by whether their ids were kept

    def learn(self, old: OldNode, address: AddressLikeness) -> list[Change | None]:
        """Notes how the address of a sure pair changed, and returns the changes that this makes renamings."""
        changes = ((self._renamed_names, address.change), (self._renamed_paths, address.path_change))
        learnt = [change for renamings, change in changes if renamings.note(change)]
        if old.parent and is_symbol(old.heading):
            self._symbols[address.change == NO_CHANGE or address.change in self._renamed_names] += 1
        return learnt

    def habits(self) -> tuple[bool, bool]:
        """Returns what is known of the change as a whole, which bears on every score."""
        return self._pairing.paths_are_reused, self._do_symbols_keep_names()

    def _do_symbols_keep_names(self) -> bool:
        return self._symbols[True] >= max(_SOME, weights.RARE * self._symbols.total())

    def around(self, old: OldNode, new: NewNode, address: AddressLikeness) -> Surroundings:
        pairing, now, old_page, new_page = self._pairing, self._now, old.root, new.root
        parent, page = now(old.parent), now(old_page) if old.parent else None
        if old.parent and not page and old.path == new.path and have_same_title(old_page, new_page):
            page = new_page if new_page not in pairing.taken else None  # it is likely to turn out so
        same_page = page is not None and page.root is new_page
        sides = ((old.before, new.before), (old.after, new.after))
        # Only between a page that was dropped and one that is new: otherwise a section simply moved.
        are_strangers = old.parent is not None and page is None and new_page not in pairing.taken
        return Surroundings(
            same_parent=parent is not None and parent is new.parent and not old.is_only_address,
            same_page=same_page,
            left_behind=parent is not None and not same_page,
            is_split_off=bool(
                page and not same_page and new is new_page and new in self._linked_from(page.root)
            ),
            neighbours=len([there for here, there in sides if there and now(here) is there]),
            children=self._share_of_children(old, new) if old.children else 0.0,
            linked_children=self._share_of_children_linked(old, new) if old.children else 0.0,
            links_to_it=self._share_of_links_to(old, new) if old in self._sources else 0.0,
            links=self._share_of_links(old, new)
            if old.fingerprint.links and (self._links[new] or new.children)
            else 0.0,
            is_renamed=address.change in self._renamed_names,
            should_keep_id=self._do_symbols_keep_names()
            and bool(old.parent and old.ids)
            and is_symbol(old.heading),
            same_path=address.path_change == NO_CHANGE or address.path_change in self._renamed_paths,
            paths_are_reused=pairing.paths_are_reused,
            are_strangers=are_strangers,
            title_clash=self._labels.clash(old_page, new_page) if are_strangers else Clash.NONE,
            is_above_suspect=same_page
            and (parent is None or max(map(pairing.doubt_in, (old_page, old.parent))) >= weights.SUSPECT),
            is_only_teaser=new.is_teaser and self._is_only_teaser(old, new),
            is_redirected_there=pairing.redirected.get(old) is new,
            was_lost=old.fingerprint.is_lost,
        )

    def nearby(self, old: OldNode) -> Iterator[NewNode | None]:
        """Yields the new nodes that an old one's surroundings point to."""
        now = self._now
        if old.parent and (page := now(old.root)) and not self._labels.is_stock_part(old):
            yield from self._labels.namesakes_within(page.root, old)
        if parent := now(old.parent):
            is_small = len(parent.children) <= FEW
            yield from parent.children if is_small else self._labels.namesakes_within(parent, old)
        before, after = now(old.before), now(old.after)
        yield from (before, after) if old.role == Role.SPOT else ()
        yield from (before and before.after, after and after.before)
        yield from (new.parent for new in map(now, old.children[:FEW]) if new)
        yield from (new for targets in self._links_left(old) if len(targets) <= _FEW_LINKS for new in targets)

    def affected_by(self, old: OldNode) -> Iterator[OldNode | None]:
        """Yields the old nodes whose surroundings change when this one is paired."""
        yield from (old.parent, old.before, old.after)
        yield from old.children if old.parent else old.tree()
        yield from self._sources.get(old, ())
        yield from (target for target, _ in self._targets(old))

    def _is_only_teaser(self, old: OldNode, new: NewNode) -> bool:
        """Says whether `new` leads to what may be the old content, unlike an override's link to its base."""
        if old.is_teaser or (old.path, old.digest) == (new.path, new.digest):  # format 1 marked no teasers
            return False
        return new.full_text is None or self._pairing.taken.get(new.full_text, old) is old

    def _children_now(self, old: OldNode) -> list[NewNode | None]:
        return [self._now(child) for child in old.children[:_SOME] if child.role != Role.SPOT]

    def _share_of_children(self, old: OldNode, new: NewNode) -> float:
        children = self._children_now(old)
        inside = (child for child in children if child and new in child.ancestors())
        return _share(sum(1 if child.parent is new else 0.5 for child in inside), of=len(children))

    def _share_of_children_linked(self, old: OldNode, new: NewNode) -> float:
        """Returns the share of its parts that a page links to, which has its address or its heading."""
        is_in_place = old.role == Role.PAGE and old.path == new.path
        if new.parent or not (is_in_place or old.heading == new.heading):
            return 0.0
        children = self._children_now(old)
        parts = islice(new.tree(), _SOME)
        linked = {target for part in parts for target in self._links[part] if target.root is not new}
        found = [child for child in children if child and (child in linked or child.root in linked)]
        return _share(len(found), of=len(children))

    def _share_of_links(self, old: OldNode, new: NewNode) -> float:
        known = [(now, weight) for target, weight in self._targets(old) if (now := self._now(target))]
        linked = [self._links[part] for part in (new, *new.children[:FEW])]
        found = sum(weight for target, weight in known if any(target in links for links in linked))
        return _share(found, of=sum(weight for _, weight in known))

    def _share_of_links_to(self, old: OldNode, new: NewNode) -> float:
        return min(1.0, sum(1 / len(targets) for targets in self._links_left(old, new) if new in targets))

    def _links_left(self, old: OldNode, new: NewNode | None = None) -> Iterator[list[NewNode]]:
        """Yields, for each node that linked to `old`, those of its targets now that are still free."""
        taken = self._pairing.taken
        for source in filter(None, map(self._now, self._sources.get(old, ()))):
            if len(self._links[source]) <= _SOME:
                yield [target for target in self._links[source] if target is new or target not in taken]

    def _find_linked_from(self, page: NewNode) -> set[NewNode]:
        return {target for part in page.tree() for target in self._links[part]}

    def _find_targets(self, old: OldNode) -> list[tuple[OldNode, float]]:
        """Returns what an old node linked to, each with a weight that is less the more nodes did."""
        return list(filter(None, map(self._linked.get, unpack(old.fingerprint.links))))

    @cached_property
    def _linked(self) -> dict[int, tuple[OldNode, float]]:
        olds = self._pairing.olds
        counts = Counter(link for old in olds for link in unpack(old.fingerprint.links))
        hashes = ((hash_of(old.fingerprint.id), old) for old in olds)
        return {link: (old, counts[link] ** -0.5) for link, old in hashes if link in counts}

    @cached_property
    def _sources(self) -> dict[OldNode, list[OldNode]]:
        """For each old node, a few of those that linked to it."""
        sources: dict[OldNode, list[OldNode]] = defaultdict(list)
        for source in self._pairing.olds:
            for target, _ in self._targets(source):
                if len(sources[target]) < FEW:
                    sources[target].append(source)
        return sources


def _share(found: float, of: float) -> float:
    """Returns a share that stays below 1, the more so the less there was to find."""
    return found / (of + 0.5)
