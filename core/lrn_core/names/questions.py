"""What awaits the author's decision. Every command and screen counts by this."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from lrn_core.names.record import Ask, Kind, Record, State

#: The least doubt for which a binding is offered for review. docs/measurements.md says what that lets pass.
ASKED_DOUBT = 50

_LEADING_KINDS = (Kind.PATH, Kind.SHORT, Kind.ANCHOR, Kind.LINK)
_BY_IMPORTANCE = (None, Ask.CHOSEN, Ask.LINKED, Ask.PAGE, Ask.CANDIDATE, Ask.OLD)


class Question(NamedTuple):
    """One event to decide about: something that was lost with all below it, or bindings that may be wrong."""

    sections: list[list[Record]]  # the names of each; what the event is about comes first

    @property
    def first(self) -> Record:
        return self.sections[0][0]

    @property
    def names(self) -> list[Record]:
        return [record for names in self.sections for record in names]

    @property
    def is_loss(self) -> bool:
        return not self.first.resolves

    @property
    def fails_strict_build(self) -> bool:
        return self.is_loss and self.first.ask is not Ask.OLD

    @property
    def subjects(self) -> list[Record]:
        """The names of what the event is about, without those of what merely was below it."""
        return [
            r for names in self.sections if any(map(_heads_its_event, names)) for r in names
        ] or self.names

    @property
    def doubt(self) -> int:
        return max(record.doubt for record in self.names)


def families(records: Iterable[Record]) -> list[list[Record]]:
    """Returns the names of each section together, the best known first, page by page."""
    groups: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for record in sorted(records, key=lambda record: (_LEADING_KINDS.index(record.kind), record.name)):
        groups[record.family, record.content if record.resolves else ""].append(record)
    return sorted(groups.values(), key=lambda names: (names[0].target, names[0].name))


def questions(records: Iterable[Record]) -> list[Question]:
    """Returns what awaits a decision, the most important first: losses, and then the least sure bindings."""
    events: dict[tuple[bool, str], list[Record]] = defaultdict(list)
    for record in filter(_may_be_asked, records):
        events[record.resolves, record.event or record.family].append(record)
    found = (
        Question(sorted(families(names), key=lambda its: not any(map(_heads_its_event, its))))
        for names in events.values()
        # Once the author has decided about a page or section, what was below it needs no decision.
        if names[0].resolves or any(map(_heads_its_event, names))
    )
    return sorted(found, key=_importance)


def tally(waiting: list[Question]) -> tuple[int, int]:
    """Returns how many are about losses, and how many about doubts."""
    losses = sum(1 for question in waiting if question.is_loss)
    return losses, len(waiting) - losses


def counts_as_lost(record: Record) -> bool:
    return record.state is State.LOST and record.ask is not Ask.NEVER


def _may_be_asked(record: Record) -> bool:
    if record.state is State.LOST:
        return record.ask in _BY_IMPORTANCE
    return record.resolves and record.doubt >= ASKED_DOUBT


def _heads_its_event(record: Record) -> bool:
    return record.event in ("", record.content) or (record.kind is Kind.PATH and record.event.endswith("/"))


def _importance(question: Question) -> tuple[int, int, int, str]:
    first, size = question.first, len(question.sections)
    if question.is_loss:
        return _BY_IMPORTANCE.index(first.ask), 0, -size, first.target
    return len(_BY_IMPORTANCE), -question.doubt, -size, first.target
