"""What nodes are called, by their headings, their addresses and the links to them, and how rare that is."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import chain, islice, product
from typing import NamedTuple

from lrn_core.html.section import Role
from lrn_robot.match import weights
from lrn_robot.match.addresses import (
    NO_CHANGE,
    Change,
    Words,
    address_of,
    change_of_name,
    change_of_path,
    letters_of,
    split,
)
from lrn_robot.match.fingerprints import FILE, unpack
from lrn_robot.match.new_site import NewSite
from lrn_robot.match.nodes import NewNode, Node, OldNode
from lrn_robot.match.words import (
    function_named,
    hash_of,
    letters_in,
    squeezed,
    stemmed,
    words_of,
    words_of_heading,
)
from lrn_robot.site.slugs import stem_of

CACHED = 1 << 12
FEW = 8  # holders of a name, beyond which it does not lead to candidates
_SIFTED, _FEWER = 200, 3  # holders of a word of an address that are sifted by its other words, down to so few
_SEVERAL = 5
_STOCK_HEADING = 2 * FEW  # holders
_IN_MOST = 1 / 3  # of the titles, that have the site's version
_IN_MANY = 1 / 10  # of one side's headings, that have a word which its generator adds
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_ADDRESS, _PATH, _TEXT, _LINK = "#", "/", "=", ">"  # what such keys start with


class Clash(IntEnum):
    """How the numbers in two headings differ."""

    NONE = 0
    COUNT = 1  # Chapter 3 may have become Chapter 4
    VERSION = 2  # Release 1.2 is not Release 1.3, nor 2023 2024, however alike they read


class HeadingLikeness(NamedTuple):
    likeness: float
    rarity: float
    words: int
    clash: Clash
    is_known: bool = True


class AddressLikeness(NamedTuple):
    """How the closest two names of two nodes compare, of those that a person chose."""

    change: Change | None = None
    kept: float = 0.0  # the share of their words, counting what is common for less
    rarity: float = 0.0
    is_implied: bool = False  # some of the words are only in the other's path or headings
    qualifier: float = 0.0  # how much the words in common tell, besides those of the headings: up to 1
    is_counted: bool = False  # many ids of the page differ from it only in their numbers
    path_change: Change | None = None  # between two pages, or two files
    path_rarity: float = 0.0


class Labels:
    """Compares what old and new nodes are called, and finds the new ones that are called as an old one is."""

    def __init__(self, olds: list[OldNode], contents: NewSite) -> None:
        news, self._called = contents.nodes, contents.links.texts
        self.keys_of = lru_cache(CACHED)(self._keys_of)
        self._address_of = lru_cache(CACHED)(address_of)
        self._heading_of = lru_cache(CACHED)(self._bare_heading)
        self._weigh_heading = lru_cache(CACHED)(self._weigh)
        self._weight_of_word = lru_cache(CACHED)(
            lambda word: self._weight(len(self._with_word.get(word, ())))
        )
        self._index_of = lru_cache(CACHED // 8)(self._index_tree)
        self._added_words = {OldNode: _added_words(olds, news), NewNode: _added_words(news, olds)}
        self._link_texts = {text for old in olds for text in unpack(old.fingerprint.link_texts)}
        self._total = len(news) + 10
        self._holders: dict[str, list[NewNode]] = defaultdict(list)
        self._heading_words: Counter[str] = Counter()
        self._with_word: dict[str, list[NewNode]] = defaultdict(list)  # in their addresses
        for new in news:
            self._heading_words.update(set(words_of_heading(new.heading)))
            for word in self._words_of_address(new):
                self._with_word[word].append(new)
            for key in self.keys_of(new):
                self._holders[key].append(new)
        self._had = Counter(key for old in olds for key in self.keys_of(old))

    def namesakes(self, old: OldNode) -> Iterator[NewNode]:
        """Yields the new nodes that share a rare name with an old one."""
        for key in self.keys_of(old):
            holders = self._holders.get(key, [])
            yield from holders if len(holders) <= FEW else ()
        by_word = sorted(filter(None, map(self._with_word.get, sorted(self._words_of_address(old)))), key=len)
        found = set(by_word[0]) if by_word and len(by_word[0]) <= _SIFTED else set()
        for holders in by_word[1:]:
            if len(found) > _FEWER and len(holders) <= _SIFTED:
                found = found.intersection(holders) or found
        yield from found if len(found) <= _FEWER else ()

    def only_namesake(self, old: OldNode) -> NewNode | None:
        """Returns the new node with the same heading, if no other on either side has that."""
        key = squeezed(self._heading_of(old))
        holders = self._holders.get(key, [])
        return holders[0] if len(holders) == self._had[key] == 1 else None

    def is_stock_part(self, old: OldNode) -> bool:
        """Says whether a sub-section has a heading that many have, such as "Parameters"."""
        return old.depth > 1 and old.role != Role.SPOT and self._had[squeezed(old.heading)] > _STOCK_HEADING

    def namesakes_within(self, top: NewNode, old: OldNode) -> Iterator[NewNode]:
        """Yields the nodes below `top` that share a name with an old one, or a rare word of its address."""
        if len(all_of_them := list(islice(top.tree(), FEW + 1))) <= FEW:
            yield from all_of_them
            return
        index = self._index_of(top)
        for key in self.keys_of(old) | self._words_of_address(old):
            holders = index.get(key, [])
            yield from holders if len(holders) <= FEW else ()

    def headings(self, old: OldNode, new: NewNode) -> HeadingLikeness:
        if old.role == FILE:
            return HeadingLikeness(0.0, 0.0, 0, self.clash(old, new), is_known=False)
        was, now = self._heading_of(old), self._heading_of(new)
        if old.role == new.role == Role.SPOT and not (old.heading or old.is_only_address):
            was = ""  # their ids are compared as addresses
        key, before = squeezed(was), self._weigh_heading(was)
        if was and (was == now or (key and key == squeezed(now) and words_of(was) == words_of(now))):
            likeness = 1.0
        elif key and key in self.keys_of(new):
            likeness = weights.SAME_WORDS
        elif not before or not now:
            likeness = 0.5 if was == now else 0.0  # two without one neither agree nor differ
        else:
            likeness = weights.SAME_WORDS * _shared_weight(before, self._weigh_heading(now))
            if "(" in was + now and (function := function_named(was)) and (other := function_named(now)):
                # The rest of a signature only tells overloads apart.
                likeness = (likeness + (1 if function == other else 0)) / 2
        if _lacks_heading(old) and (was or old.is_only_address) and (new.heading or old.is_only_address):
            return HeadingLikeness(
                likeness if was else 0.0, self._rarity(key), len(before), Clash.NONE, False
            )
        return HeadingLikeness(likeness, self._rarity(key), len(before), self.clash(old, new))

    def words_replaced(self, old: OldNode, new: NewNode) -> Change:
        """Returns the words that each heading has and the other lacks."""
        was, now = self._heading_of(old), self._heading_of(new)
        if was == now or squeezed(was) in self.keys_of(new):
            return NO_CHANGE
        before, after = self._weigh_heading(was), self._weigh_heading(now)
        dropped = tuple(word for word in words_of_heading(was) if stemmed(word) not in after)
        return Change(dropped, tuple(word for word in words_of_heading(now) if stemmed(word) not in before))

    def addresses(self, old: OldNode, new: NewNode) -> AddressLikeness:
        before, after = self._address_of(old), self._address_of(new)
        best = AddressLikeness()
        for was, now in product(before.names, after.names):
            if (change := change_of_name(was, now, before, after)) is not None:
                old_key, new_key = (_ADDRESS + letters_of(name) for name in (was, now))
                found = AddressLikeness(
                    change,
                    kept=self._kept(was, change.dropped) * self._kept(now, change.added),
                    rarity=max(self._rarity(old_key), self._rarity(new_key)),
                    is_implied=len("".join(was + change.added)) != len("".join(now + change.dropped)),
                    qualifier=self._qualifier({*was, *now}.difference(*change), old, new),
                    is_counted=self._is_counted(new_key, new.root),
                )
                best = max(best, found, key=lambda one: (one.kept, not one.is_implied, one.rarity))
        if old.role != new.role or old.role not in (Role.PAGE, FILE):
            return best
        rarity = min(self._rarity(_PATH + letters_of(one.path)) for one in (before, after))
        is_counted = rarity < weights.STOCK and before.path != after.path  # as from node12 to node13
        change = None if is_counted else change_of_path(before.path, after.path)
        return best._replace(path_change=change, path_rarity=rarity)

    def by_links(self, old: OldNode, new: NewNode) -> bool:
        """Says whether a link that led to the old node now leads to the new one, going by its text."""
        if not old.fingerprint.link_texts:
            return False
        return any(key.startswith(_LINK) for key in self.keys_of(old) & self.keys_of(new))

    def clash(self, old: OldNode, new: NewNode) -> Clash:
        if old.heading == new.heading and old.role != FILE:
            return Clash.NONE
        before, after = (set(_NUMBER.findall(self._heading_of(node))) for node in (old, new))
        if before <= after or after <= before:
            return Clash.NONE
        is_count = all(number.isdigit() and len(number) < 3 for number in before ^ after)
        return Clash.COUNT if is_count else Clash.VERSION

    def _qualifier(self, words: set[str], old: OldNode, new: NewNode) -> float:
        """Weighs the `Pig` in `Pig.feed`, which says more than a heading "feed" does."""
        unsaid = words.difference(split(self._heading_of(old)) if new.parent is None else split(new.heading))
        holders = (len(self._with_word.get(word, ())) for word in unsaid if not word.isdigit())
        return min(
            1.0, self._weight(min(holders, default=self._total - 1)) / (weights.MOST * self._weight(1))
        )

    def _is_counted(self, key: str, page: NewNode) -> bool:
        return len(self._holders.get(key, ())) > FEW and len(self._index_of(page).get(key, ())) > FEW

    def _rarity(self, key: str) -> float:
        return 1 / math.sqrt(max(1, self._had[key], len(self._holders.get(key, ()))))

    def _weigh(self, heading: str) -> dict[str, float]:
        return {stemmed(word): self._weight(self._heading_words[word]) for word in words_of_heading(heading)}

    def _weight(self, holders: int) -> float:
        return math.log(self._total / (1 + holders))

    def _kept(self, name: Words, missing: Words) -> float:
        if not missing:
            return 1.0
        return 1 - sum(map(self._weight_of_word, missing)) / sum(map(self._weight_of_word, name))

    def _words_of_address(self, node: Node) -> set[str]:
        address = self._address_of(node)
        return {word for word in chain(address.path, *address.names) if not word.isdigit()}

    def _index_tree(self, top: NewNode) -> dict[str, list[NewNode]]:
        index = defaultdict(list)
        for node in top.tree():
            for key in self.keys_of(node) | self._words_of_address(node):
                index[key].append(node)
        return index

    def _bare_heading(self, node: Node) -> str:
        """Returns a heading without the words that the generator adds, such as the site's name."""
        if node.role == FILE:
            return " ".join(split(stem_of(node.path)))
        if isinstance(node, OldNode) and _lacks_heading(node):
            # An address that a person chose tends to spell the heading.
            return next(map(" ".join, self._address_of(node).names), "")
        heading = node.heading.replace("++", "pp")  # C is not C++
        in_titles, in_headings = self._added_words[type(node)]
        added = in_titles if node.role == Role.PAGE else in_headings
        return (added and " ".join(word for word in heading.split() if word not in added)) or heading

    def _keys_of(self, node: Node) -> set[str]:
        """Returns the keys by which a node is found: its heading, address and text, and the links to it."""
        keys = {squeezed(self._heading_of(node)), node.digest and _TEXT + node.digest}
        address = self._address_of(node)
        keys.update(_ADDRESS + letters_of(name) for name in address.names)
        keys.update([_PATH + letters_of(address.path)] if address.path else [])
        if isinstance(node, OldNode):
            keys.update(f"{_LINK}{text}" for text in unpack(node.fingerprint.link_texts))
        elif isinstance(node, NewNode):
            called = {*self._called[node], letters_in(node.heading)}
            sought = self._link_texts.intersection(map(hash_of, called)) if self._link_texts else ()
            keys.update(self._called[node], (f"{_LINK}{text}" for text in sought))
            if node.role == Role.PAGE:
                keys.add(squeezed(node.description))
        return keys - {""}


def _lacks_heading(old: OldNode) -> bool:
    return not old.heading and (old.is_only_address or old.role == Role.SPOT)


def _shared_weight(before: dict[str, float], after: dict[str, float]) -> float:
    if not after:
        return 0.0
    kept = sum(weight for word, weight in before.items() if word in after) / sum(before.values())
    share = sum(weight for word, weight in after.items() if word in before) / sum(after.values())
    return math.sqrt(kept * share)


def _added_words(nodes: Sequence[Node], others: Sequence[Node]) -> tuple[set[str], set[str]]:
    """Returns the words that one side's generator adds to titles, and those that it adds to headings."""
    theirs = {word for node in others for word in node.heading.split()}

    def frequent(headings: list[str], share: float) -> set[str]:
        counts = Counter(word for heading in headings for word in set(heading.split()))
        return {word for word, count in counts.items() if count >= max(_SEVERAL, share * len(headings))}

    titles = [node.heading for node in nodes if node.role == Role.PAGE]
    headings = list({node.heading for node in nodes if node.role != Role.PAGE})
    versions = set(filter(_NUMBER.search, frequent(titles, _IN_MOST)))
    return versions | (frequent(titles, _IN_MANY) - theirs), versions | (
        frequent(headings, _IN_MANY) - theirs
    )
