"""Where content was before it moved, so that a rollback gives the earlier answers back.

A place is one node of one page, word for word. Whatever edition brings that page back, it is known again.
"""

from collections.abc import Iterator
from typing import TypeVar

from lrn_core.html.section import Role
from lrn_robot.match.fingerprints import short_hash
from lrn_robot.match.nodes import NewNode, OldNode
from lrn_robot.match.pairing import Match, Pairing, shape_of

_LENGTH = 8  # of a place's hash
_KEPT = 3
_Node = TypeVar("_Node", OldNode, NewNode)
_AS_BEFORE = "an earlier build found it there"


def pair_as_before(pairing: Pairing) -> list[OldNode]:
    """Pairs what a page that has come back held when it was last there, and returns that."""
    paired = []
    remembered = {place: old for old in pairing.unmatched() for place in _past_of(old)}
    roots = [root for root in pairing.contents.roots.values() if root not in pairing.taken]
    for root in roots if remembered else ():
        for new, place in _places(root):
            old = remembered.get(place)
            if old and _may_return(old, new, pairing):
                pairing.take(old, Match(new, _AS_BEFORE))
                paired.append(old)
    return paired


def share_as_before(pairing: Pairing) -> list[OldNode]:
    """Pairs content with the section that had taken it in when that page was last there, and returns it."""
    paired = []
    remembered: dict[str, list[OldNode]] = {}
    for old in pairing.unmatched():
        for place in _past_of(old) if not old.fingerprint.is_lost else ():
            remembered.setdefault(place, []).append(old)
    for root in pairing.contents.roots.values() if remembered else ():
        for new, place in _places(root):
            for old in remembered.get(_as_part(place), ()):
                if _may_return(old, new, pairing):
                    pairing.share(old, Match(new, _AS_BEFORE))
                    paired.append(old)
    return paired


def _may_return(old: OldNode, new: NewNode, pairing: Pairing) -> bool:
    is_free = old not in pairing.matches and pairing.redirected.get(old, new) is new
    return is_free and not pairing.may_have_stayed(old, rather_than=new)


def pasts(pairing: Pairing) -> dict[OldNode, str]:
    """Returns the new past of each node that has left its place."""
    changed: dict[OldNode, list[str]] = {}
    for root in pairing.olds:
        if root.role == Role.PAGE and not root.fingerprint.is_lost:
            left = {old for old in root.tree() if _has_left(old, pairing)}
            changed |= {old: [place] for old, place in _places(root) if old in left} if left else {}
    places: dict[NewNode, str] = {}
    for old, newest in changed.items():
        if (new := pairing.now(old)) and pairing.taken.get(new) is not old:
            if new not in places:
                places.update(_places(new.root))
            newest.append(_as_part(places[new]))
    return {old: "".join([*dict.fromkeys([*new, *_past_of(old)])][:_KEPT]) for old, new in changed.items()}


def _has_left(old: OldNode, pairing: Pairing) -> bool:
    new = pairing.now(old)
    if not new or pairing.taken.get(new) is not old or (old.path, old.heading) != (new.path, new.heading):
        return True
    return bool(old.parent and old.ids) and set(old.ids).isdisjoint(new.ids)


def _past_of(old: OldNode) -> list[str]:
    past = old.fingerprint.past
    return [past[at : at + _LENGTH] for at in range(0, len(past), _LENGTH)]


def _places(root: _Node) -> Iterator[tuple[_Node, str]]:
    page = short_hash(repr((root.path, shape_of(root))), 2 * _LENGTH)
    return ((node, short_hash(f"{page} {index}", _LENGTH)) for index, node in enumerate(root.tree()))


def _as_part(place: str) -> str:
    """Returns the hash that says "a part of what is at this place"."""
    return short_hash(f"in {place}", _LENGTH)
