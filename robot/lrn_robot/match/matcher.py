"""One re-binding: which fingerprint each node of the site has, and which fingerprints to keep."""

from collections.abc import Callable, Iterable
from functools import cache

from lrn_core.addresses.paths import Location
from lrn_core.names.record import Records
from lrn_robot.match.fingerprints import Print, short_hash
from lrn_robot.match.nodes import Contents, New, Old, recall
from lrn_robot.match.pairing import Match, Pairing, id_of_copy, shape_of
from lrn_robot.match.rounds import likely_places, pair_all
from lrn_robot.match.scoring import Scorer
from lrn_robot.match.texts import Texts
from lrn_robot.support.memory import release_cycles


class Rebinding:
    def __init__(
        self,
        contents: Contents,
        records: Records,
        prints: list[Print],
        redirects: dict[str, Location | None],
        is_out_of_sight: Callable[[str], bool],
    ) -> None:
        """Content last seen on a page that `is_out_of_sight` is not looked for elsewhere."""
        self._contents = contents
        self._olds = recall(prints, records.values(), contents)
        self._texts = cache(lambda: Texts(contents, prints))
        self._unsought = {old for old in self._olds.values() if is_out_of_sight(old.path)}
        sought = [old for old in self._olds.values() if old not in self._unsought]
        self._redirected = {
            content: path
            for path in redirects.keys() & records.keys()
            if (content := records[path].own_content or records[path].content) in self._olds
            and self._olds[content].path == path
            and not ((place := redirects[path]) and contents.at(place) is None)
        }
        places = {self._olds[content]: redirects[path] for content, path in self._redirected.items()}
        self._pairing = Pairing(sought, contents, {old: to and contents.at(to) for old, to in places.items()})
        self._likely = self._pair(prints, records)
        release_cycles(len(prints))  # the indexes, which would otherwise stay beside the new table
        self._give_ids()

    def match(self, content: str) -> Match | None:
        return self._pairing.matches.get(self._olds[content]) if content in self._olds else None

    def remembers(self, content: str) -> bool:
        return content in self._olds

    def redirected_from(self, content: str) -> str | None:
        """The path of this page or file, if that now redirects."""
        return self._redirected.get(content)

    def likely(self, content: str) -> list[New]:
        """For content that a name led to until now, and that was not found."""
        return self._likely.get(content, [])

    def prints(self, followed: set[str], undecided: set[str]) -> list[Print]:
        """Those of the site's pages that have a name, and of the absent content that names still follow.

        `undecided` content was not found, but is not lost either, since part of the site was not read.
        """
        trees = [list(root.tree()) for root in self._contents.roots.values()]
        present = [
            self._print(new) for tree in trees if any(new.id in followed for new in tree) for new in tree
        ]
        absent = self._unmatched(followed)
        keeping = self._unsought | self._unmatched(undecided)
        return present + [old.print if old in keeping else _lost(old) for old in absent]

    def _pair(self, prints: list[Print], records: Records) -> dict[str, list[New]]:
        pairing = self._pairing
        scorer = Scorer(pairing, self._texts, prints)
        pair_all(pairing, scorer)
        followed = {record.content for record in records.values() if record.resolves}
        missed = (old for old in pairing.unmatched() if old.print.id in followed)
        return {old.print.id: likely_places(old, pairing, scorer) for old in missed}

    def _unmatched(self, contents: Iterable[str]) -> set[Old]:
        """With their sub-sections, which are part of what they are known by."""
        roots = filter(None, map(self._olds.get, contents))
        found = set(self._pairing.taken.values())
        return {old for root in roots if root not in found for old in root.tree()} - found

    def _give_ids(self) -> None:
        used = set(self._olds)
        taken = self._pairing.taken
        originals = {shape_of(new): old.print.id for new, old in taken.items() if new.parent is None}
        for new in self._contents.nodes:
            if old := taken.get(new):
                new.id = old.print.id
                continue
            # From the content and its place, so that two branches that add the same page agree.
            new.id = short_hash(f"{new.location.name}\n{new.digest}")
            if originals and new.parent is None and (original := originals.get(shape_of(new))):
                new.id = id_of_copy(original)
            while new.id in used:
                new.id = short_hash(new.id)
            used.add(new.id)

    def _print(self, new: New) -> Print:
        """An unchanged section keeps its line, although other edits change which of its words are rare."""
        old = self._pairing.taken.get(new)
        print_ = old.print if old and old.digest == new.digest else self._texts().fingerprint(new)
        children = tuple(child.id for child in new.children)
        return print_._replace(
            role=new.role, heading=new.heading, children=children, is_lost=False, former_parent=""
        )


def _lost(old: Old) -> Print:
    if old.print.is_lost:
        return old.print
    return old.print._replace(is_lost=True, former_parent=old.parent.print.id if old.parent else "")
