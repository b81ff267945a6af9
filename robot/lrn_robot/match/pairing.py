"""The pairs of old and new nodes that have been settled so far."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lrn_core.html.section import Role
from lrn_robot.match.nodes import Contents, New, Old


class Match(NamedTuple):
    new: New
    why: str
    doubt: int = 0


@dataclass
class Pairing:
    olds: list[Old]
    contents: Contents
    #: Pages that now redirect. Each can match only the node that it redirects to, if the site has that.
    redirected: dict[Old, New | None]
    matches: dict[Old, Match] = field(default_factory=dict)
    taken: dict[New, Old] = field(default_factory=dict)
    paths_are_reused: bool = False

    def take(self, old: Old, match: Match) -> None:
        """The new node *is* the old one, and inherits its fingerprint's id."""
        self.matches[old] = match
        self.taken[match.new] = old
        if old.role == Role.PAGE and not old.print.is_lost and old.path != match.new.path:
            self.paths_are_reused |= old.path in self.contents.roots

    def share(self, old: Old, match: Match) -> None:
        """The new node has the old one's content, but an identity of its own."""
        self.matches[old] = match

    def now(self, old: Old | None) -> New | None:
        if old is None:
            return None
        return match.new if (match := self.matches.get(old)) else self.redirected.get(old)

    def unmatched(self) -> list[Old]:
        return [old for old in self.olds if old not in self.matches]
