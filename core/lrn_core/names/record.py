"""One published name."""

import re
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from lrn_core.addresses.paths import TEXT_DIRECTIVE, Location, is_elsewhere, is_url


class Kind(StrEnum):
    PATH = "path"  # a file's own address
    ANCHOR = "anchor"  # a page's address with an id
    SHORT = "short"  # a name that is no address, such as `Basketball`
    LINK = "link"  # a protected link to another site
    RULE = "rule"  # never in the table: what a rule answers is told as a record too


class State(StrEnum):
    LIVE = "live"
    MOVED = "moved"
    LOST = "lost"  # its content was not found, and may come back
    GONE = "gone"  # retired by the author


class Hidden(StrEnum):
    NOINDEX = "noindex"  # it answers, but is in no list
    PRIVATE = "private"  # it does not even answer, while its file is private


class Ask(StrEnum):
    """Why the author is asked about a lost name, or is not."""

    CHOSEN = "chosen"  # it is pinned or marked
    LINKED = "linked"  # a page still links to it
    PAGE = "page"  # a whole page or file has gone, or it went with a section that has a candidate
    CANDIDATE = "candidate"
    OLD = "old"  # it was dead before it got a name, and has a candidate. That fails no build
    NO = "no"  # readers are sent to what was around it, with a notice
    NEVER = "never"  # it does not even count as lost: it was no content, or is `unnamed` now


class Record(NamedTuple):
    name: str
    kind: Kind
    state: State
    target: str  # for a name that no longer resolves, the last one it had
    description: str = ""
    content: str = ""  # the fingerprint that the name follows
    since: str = ""  # the day of the last change of state or target
    why: str = ""
    first: str = ""  # the target it was published with, while that is not the present one
    kin: str = ""  # the content it was published for, once it has been sent to other content
    successors: tuple[str, ...] = ()  # of a lost name: other names, the likeliest first
    doubt: int = 0  # of the robot in a binding that nobody has reviewed, from 0 to 100
    formerly: str = ""  # its description before that binding
    pin: str = ""  # the entry in `names:` as it read when it was applied
    marked: bool = False
    decided: str = ""  # the moment of the author's last decision
    pages: tuple[str, ...] = ()  # of a link name: the first few that use it
    more_pages: int = 0
    status: int = 0  # of the redirect, where an import or a rule chose it
    hidden: Hidden | None = None
    revision: int = 0  # tells the later of two lines that a merge kept
    ask: Ask | None = None
    event: str = ""  # the same for the names that one decision settles
    opening: str = ""  # of the text that awaits a decision
    minor: bool = False  # it names a line of code, a footnote or the like, and only keeps answering

    @property
    def resolves(self) -> bool:
        return self.state in (State.LIVE, State.MOVED)

    @property
    def is_address(self) -> bool:
        return self.kind in (Kind.PATH, Kind.ANCHOR)

    @property
    def original(self) -> str:
        """The target that it was published with."""
        return self.first or self.target

    @property
    def is_watched(self) -> bool:
        return (self.kind is Kind.LINK or bool(self.pin)) and self.resolves and is_url(self.target)

    @property
    def location(self) -> Location | None:
        """Where the target is, unless on another site."""
        return None if is_elsewhere(self.target) else Location.of(self.target)

    @property
    def family(self) -> str:
        """The same for all the names of one section, which the author decides about together."""
        return self.kin or self.content or self.name

    @property
    def own_content(self) -> str:
        """The content that it still waits for, having been sent elsewhere by a redirect or a merge."""
        return "" if self.decided or self.pin or self.marked else self.kin

    def following(self, content: str) -> "Record":
        """Returns this name bound to another fingerprint."""
        if content == self.content:
            return self
        return self._replace(content=content, kin=self.kin or self.content, revision=self.revision + 1)

    def pointed(self, target: str, today: str, why: str) -> "Record":
        """Returns this name leading to `target`: live if it was published there, else moved."""
        place = _place(target)
        if self.resolves and (target == self.target or place == _place(self.target)):
            return self._replace(target=target)
        first = self.original
        if not self.is_address and place == _place(first):
            return self.changed(State.LIVE, today, why)._replace(target=target, first="")
        return self.changed(State.MOVED, today, why)._replace(
            target=target, first="" if self.is_address else first
        )

    def changed(self, state: State, today: str, why: str) -> "Record":
        """Returns this name in a new state, less what a review of the old one needed."""
        return self._replace(
            state=state, since=today, why=why, successors=(), revision=self.revision + 1
        ).settled()

    def settled(self) -> "Record":
        """Returns this name with nothing left to review."""
        return self._replace(doubt=0, formerly="", ask=None, event="", opening="")

    def summary(self) -> dict[str, str]:
        return {
            "name": self.name,
            "kind": self.kind.value,
            "state": self.state.value,
            "target": self.target if self.resolves else "",
            "description": self.description,
        }

    def details(self) -> dict[str, str]:
        was = self.first if self.resolves else self.target
        return {**self.summary(), "since": self.since, "why": self.why, "was": was}


def is_file_name(record: Record | None) -> bool:
    """Says whether this is the name of a file that is where it was published."""
    return record is not None and record.kind is Kind.PATH and record.state is State.LIVE


def is_unlisted_page(record: Record) -> bool:
    """Says whether this is the address of a draft, which no public file may give away."""
    return record.is_address and record.state is State.LIVE and record.hidden is not None


def reused_address(record: Record, get: Callable[[str], Record | None]) -> str:
    """Returns the address that a short name's content has left, if other content has it now."""
    was = record.first if record.resolves else record.target
    if record.kind is not Kind.SHORT or not was or is_elsewhere(was) or record.pin:
        return ""
    address = get(Location.of(was).name)
    is_taken = address and address.state is State.LIVE and address.content not in (record.content, record.kin)
    return address.name if address and is_taken and not address.hidden else ""


def _place(target: str) -> str | Location:
    """Returns a target less its spelling: `dir/` for `dir/index.html`, or the words around a quoted text."""
    if is_elsewhere(target):
        return target
    if TEXT_DIRECTIVE not in target:
        return Location.of(target)
    address, directive, quotation = target.partition(f"{TEXT_DIRECTIVE}text=")
    quoted = re.sub(r"^[^&,]*-,|(,-|&).*", "", quotation)
    return Location.of(address + directive + quoted)


Records = dict[str, Record]
