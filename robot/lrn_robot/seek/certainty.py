"""Whether a pair is beyond doubt, when only a few pages of the site are known.

The matcher tells content from its like by the rest of the site: the like has an owner of its own, and
many pairs share a renaming. Here most of that is missing, so the addresses have to say more.
"""

import re
from collections import Counter
from collections.abc import Mapping
from posixpath import dirname

from lrn_core.addresses.paths import without_fragment, without_index
from lrn_robot.match import weights
from lrn_robot.match.addresses import letters_of, split
from lrn_robot.match.matcher import Matching
from lrn_robot.match.nodes import NewNode, Node, OldNode
from lrn_robot.match.pairing import Match, have_same_title
from lrn_robot.seek.remote_site import RemoteSite
from lrn_robot.site.slugs import stem_of

_MANY = 3  # pages, from which on what they share is the site's doing and no coincidence
_is_qualified = re.compile(r"[^\W\d]\.[^\W\d]").search  # as in `Pig.feed`


class Certainty:
    def __init__(self, site: RemoteSite, matching: Matching, olds: Mapping[str, OldNode]) -> None:
        """`olds` has the content of each link."""
        self._site, self._matching = site, matching
        pages = {(old.path, found.new.path) for old in olds.values() if (found := self._found(old))}
        moves = Counter((_folder_of(old), _folder_of(new)) for old, new in pages)
        landings = ((old, site.visit(without_fragment(link)).page) for link, old in olds.items())
        self._renamed_folders = {move for move, count in moves.items() if count >= _MANY}
        self._renamed_folders |= {
            (_folder_of(old.path), _folder_of(page.name)) for old, page in landings if page
        }
        words = Counter(
            word for path in {old.path for old in olds.values()} for word in {*split(stem_of(path))}
        )
        self._stock_words = {word for word, count in words.items() if count >= _MANY}

    def is_sure(self, old: OldNode, found: Match) -> bool:
        new = found.new
        if found.doubt > weights.SUSPECT:
            return False
        if split(stem_of(old.path)) != split(stem_of(new.path)):
            return self._has_its_qualified_name(old, new) or not (
                found.doubt or self._may_be_its_like(old, new)
            )
        if self._is_folder_renamed(old, new):
            return not found.doubt or (_has_its_id(old, new) and self._has_its_title(old, new))
        # As pigs/dosing.html is to cows/dosing.html.
        is_beside = _folder_of(old.path).count("/") == _folder_of(new.path).count("/")
        return not (found.doubt or (is_beside and old.numbers and new.numbers and old.numbers != new.numbers))

    def _found(self, old: OldNode) -> Match | None:
        return self._matching.of(old.fingerprint.id)

    def _is_folder_renamed(self, old: OldNode, new: NewNode) -> bool:
        """Says whether the folder kept its words, but for a version, or is known to have moved."""
        before, after = _folder_of(old.path), _folder_of(new.path)
        ours, theirs = ({letters_of(split(name)) for name in folder.split("/")} for folder in (before, after))
        return ours <= {"", *theirs} or (before, after) in self._renamed_folders

    def _has_its_title(self, old: OldNode, new: NewNode) -> bool:
        page = self._site.page(new.path)
        assert page
        return {*split(old.root.heading)} <= {*split(f"{new.root.heading} {page.title} {new.path}")}

    def _has_its_qualified_name(self, old: OldNode, new: NewNode) -> bool:
        """Says whether the new address is a name such as `farm.Pig.feed`, with all that the old one said."""
        ours, theirs = _name_of(old), _name_of(new)
        if not _is_qualified(theirs) and not _is_qualified(stem_of(new.path)):
            return False
        own = [word for word in split(ours) if old.parent or word not in self._stock_words]
        said = {*own, *split(stem_of(old.path))} - self._stock_words
        return bool(own) and split(theirs)[-1:] == (own[-1],) and said <= {*split(f"{new.path} {theirs}")}

    def _may_be_its_like(self, old: OldNode, new: NewNode) -> bool:
        """Says whether an edited section is on a page for another subject, as Mac's steps are to Linux's.

        Its own page may then just have been deleted, unless some of that was found word for word.
        """
        page = self._found(old.root)
        if (
            not (old.parent and new.parent)
            or have_same_title(old.root, new.root)
            or (page and not page.doubt)
        ):
            return False
        parts = ((part, self._found(part)) for part in old.root.tree() if part.parent)
        return not any(found and found.new.digest == part.digest for part, found in parts)


def _name_of(node: Node) -> str:
    return max(node.ids, key=len, default="") if node.parent else stem_of(node.path)


def _has_its_id(old: OldNode, new: NewNode) -> bool:
    return not (old.parent or new.parent) or not set(map(split, old.ids)).isdisjoint(map(split, new.ids))


def _folder_of(path: str) -> str:
    return dirname(without_index(path).rstrip("/"))
