"""Most builds follow an edit: some text has changed, or something was added. They need no search."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from lrn_core.addresses.paths import Location
from lrn_core.html.section import Role
from lrn_robot.match import weights
from lrn_robot.match.fingerprints import FILE, unpack
from lrn_robot.match.nodes import NewNode, Node, OldNode
from lrn_robot.match.pairing import Match, Pairing
from lrn_robot.match.texts import Texts
from lrn_robot.match.words import words_of_heading
from lrn_robot.site.slugs import stem_of

_SOME = 0.25  # of a text; finding so much of it in another place calls for a search
_LEAST_PAIRS = 3  # any long text has fewer by chance
_COMMON = 40  # texts with one pair of words, beyond which it is a sign of none of them


def pair_edits(pairing: Pairing, texts: Texts) -> bool:
    """Pairs all that is left, if nothing has gone, moved or come back. Otherwise it pairs nothing.

    Returns whether it did. Only content that was already lost is then left without a match.
    """
    left = pairing.unmatched()
    places = _places([old for old in left if not old.fingerprint.is_lost], pairing)
    if places is None:
        return False
    edited = {old: new for old, new in places.items() if old.digest != new.digest}
    lost, stayed = [old for old in left if old.fingerprint.is_lost], set(places.values())
    added = [new for new in pairing.contents.nodes if new not in pairing.taken and new not in stayed]
    if (
        any(_is_rewritten(old, new, texts) for old, new in edited.items())
        or _has_text_moved([*edited, *lost], [*edited.values(), *added], edited, texts)
        or (added and _is_name_back(lost, added, pairing))
    ):
        return False
    for old, new in places.items():
        why = "the same heading, the same parent" if old in edited else "the same text, the same heading"
        pairing.take(old, Match(new, why))
    return True


def _places(olds: list[OldNode], pairing: Pairing) -> dict[OldNode, NewNode] | None:
    """Returns the node that is where each old one was, or None if one of them has no such place."""
    places: dict[OldNode, NewNode] = {}
    for root in (old for old in olds if old.parent is None):
        page = pairing.contents.roots.get(root.path)
        if page is None or (root.role, root.heading) != (page.role, page.heading):
            return None
        for old, new in _places_on_page(root, page, pairing):
            if new is None or new in pairing.taken or old.is_only_address:
                return None
            places[old] = new
    # Stock headings, such as "Example", are told apart only by what they are under.
    if any(old.parent and places.get(old.parent) is not new.parent for old, new in places.items()):
        return None
    return places if len(set(places.values())) == len(olds) else None


def _places_on_page(
    root: OldNode, page: NewNode, pairing: Pairing
) -> Iterator[tuple[OldNode, NewNode | None]]:
    """Finds sections by their ids and headings. Without ids, those with one heading go by their order."""
    yield root, page
    olds, news = defaultdict(list), defaultdict(list)
    for old in list(root.tree())[1:]:
        olds[old.role, old.heading].append(old)
    for new in list(page.tree())[1:]:
        news[new.role, new.heading].append(new)
    for label, namesakes in olds.items():
        for rank, old in enumerate(namesakes):
            if old.ids:
                found = {pairing.contents.at(Location(page.path, id_)) for id_ in old.ids}
                there = found.pop() if len(found) == 1 else None
            else:
                there = news[label][rank] if len(news[label]) == len(namesakes) else None
            yield old, there if there and (there.role, there.heading) == label else None


def _is_rewritten(old: OldNode, new: NewNode, texts: Texts) -> bool:
    is_mostly_kept = old.role == FILE or texts.share_kept(new, old.fingerprint) >= weights.MOST
    return not is_mostly_kept and texts.has_drifted(new, old.fingerprint)


def _has_text_moved(
    olds: list[OldNode], news: list[NewNode], places: dict[OldNode, NewNode], texts: Texts
) -> bool:
    """Says whether one of `news` has some of an old text, and more of it than its own place has."""
    digests = {old.digest for old in olds if old.role == FILE or old.fingerprint.size}
    if any(new.digest in digests for new in news):
        return True
    holders: dict[tuple[bool, int], list[OldNode]] = defaultdict(list)
    for old in olds:
        for pair in unpack(old.fingerprint.pairs):
            holders[old.role == Role.SPOT, pair].append(old)  # a spot shares its text with a section
    if not holders:
        return False  # and no text need be hashed
    for new in news:
        found = (
            holders.get((new.role == Role.SPOT, pair), []) for pair in texts.text_of(new).remembered_pairs
        )
        for old, pairs in Counter(old for some in found if len(some) <= _COMMON for old in some).items():
            if pairs >= _LEAST_PAIRS and places.get(old) is not new:
                share = texts.share_kept(new, old.fingerprint)
                kept = texts.share_kept(places[old], old.fingerprint) if old in places else 0.0
                if share >= _SOME and share > kept:
                    return True
    return False


def _is_name_back(lost: list[OldNode], added: list[NewNode], pairing: Pairing) -> bool:
    """Says whether something was added at the address of lost content, or under much the same name."""
    free, words = set(added), {word for new in added for word in _words_of_name(new)}
    for old in lost:
        places = (Location(old.path, id_) for id_ in (old.ids if old.role not in (Role.PAGE, FILE) else [""]))
        if not free.isdisjoint([pairing.redirected.get(old), *map(pairing.contents.at, places)]):
            return True
        name = _words_of_name(old)
        if name and len(name & words) >= weights.MOST * len(name):
            return True
    return False


def _words_of_name(node: Node) -> set[str]:
    return set(words_of_heading(node.heading or " ".join(node.ids) or stem_of(node.path)))
