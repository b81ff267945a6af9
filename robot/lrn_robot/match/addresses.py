"""Addresses as evidence: their words, how those changed, and the changes that many addresses share."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from lrn_core.html.section import Role
from lrn_robot.match import weights
from lrn_robot.match.fingerprints import FILE
from lrn_robot.match.nodes import Node
from lrn_robot.site.slugs import is_readable, stem_of

Words = tuple[str, ...]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_DIGEST = re.compile(r"(?<![^\W_])(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{8,}(?![^\W_])")  # as bundlers put in names
_HOME = "index"
_NAMES = 4  # of a node with more ids, only these are compared


class Change(NamedTuple):
    """The words that one address has and another lacks."""

    dropped: Words = ()
    added: Words = ()


NO_CHANGE = Change()


class Address(NamedTuple):
    names: list[Words]  # its ids and the name of a page's file, where a person chose them
    context: frozenset[str]  # the words of its path and of the headings above it
    path: Words  # of a page or file


@lru_cache(1 << 16)
def split(text: str) -> Words:
    """Returns the words of a name, which is split at punctuation, at digits and where its case changes."""
    return tuple(word.casefold() for word in _WORD.findall(_DIGEST.sub(" ", text)))


def letters_of(words: Words) -> str:
    return "".join(word for word in words if not word.isdigit())


def address_of(node: Node) -> Address:
    """Returns the words by which a node is reached."""
    is_whole = node.role in (Role.PAGE, FILE)
    names = [stem_of(node.path) or _HOME, *node.ids[:_NAMES]] if is_whole else node.ids[:_NAMES]
    path = words_of_path(node.path)
    chosen = [
        split(name) for name in names if _is_chosen(name, name if node.role == Role.SPOT else node.heading)
    ]
    headings = (split(above.heading) for above in node.ancestors())
    return Address(
        chosen, frozenset(path).union(*headings) if chosen else frozenset(), path if is_whole else ()
    )


@lru_cache(1 << 14)
def _is_chosen(name: str, heading: str) -> bool:
    """Says whether a name has words that a person chose, whatever numbers it has too."""
    words = [word for word in split(name) if not word.isdigit()]
    return is_readable("-".join(words), " ".join(split(heading)))


@lru_cache(1 << 14)
def words_of_path(path: str) -> Words:
    """Returns the same for `a/guide.html` and `a/guide/index.html`."""
    stem = stem_of(path)
    return split(path[: path.rfind(stem)] + stem) if stem else (_HOME,)


def change_of_name(old: Words, new: Words, before: Address, after: Address) -> Change | None:
    """Returns how a name changed, or None if the two have nothing in common.

    A qualifier may move between the name and its context, as from `Pig.html#feed` to `#Pig.feed`.
    """
    if "".join(old) == "".join(new):
        return NO_CHANGE
    in_old, in_new = _aligned(old, new) if not set(old).isdisjoint(new) else ([], [])
    if not letters_of(tuple(old[at] for at in in_old)):
        return None
    return Change(_left_over(old, in_old, after.context), _left_over(new, in_new, before.context))


def _aligned(old: Words, new: Words) -> tuple[list[int], list[int]]:
    """Returns the positions of the words that two names share in order, from their ends, which tell most."""
    in_old, in_new, end = [], [], len(new)
    for at in reversed(range(len(old))):
        if old[at] in new[:end]:
            end -= new[:end][::-1].index(old[at]) + 1
            in_old.append(at)
            in_new.append(end)
    return in_old, in_new


def _left_over(words: Words, shared: list[int], context: frozenset[str]) -> Words:
    first = min(shared)
    unshared = ((at, word) for at, word in enumerate(words) if at not in shared)
    return tuple(word for at, word in unshared if at > first or word.isdigit() or word not in context)


def change_of_path(old: Words, new: Words) -> Change:
    before, after = Counter(old), Counter(new)
    return Change(tuple((before - after).elements()), tuple((after - before).elements()))


class Renamings:
    """The changes of address that many sure pairs share, such as a new version in a folder's name."""

    def __init__(self) -> None:
        self._counts: Counter[Change | None] = Counter()

    def note(self, change: Change | None) -> bool:
        """Counts a change, and says whether it has just become a renaming."""
        if change in (None, NO_CHANGE):
            return False
        self._counts[change] += 1
        return self._counts[change] == weights.RENAMED_ALIKE

    def __contains__(self, change: Change | None) -> bool:
        return self._counts.get(change, 0) >= weights.RENAMED_ALIKE
