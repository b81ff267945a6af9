"""What a build did to a table."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lrn_core.home import Infostructure
from lrn_core.names.questions import Question, counts_as_lost, families, questions
from lrn_core.names.record import Record, Records, State
from lrn_robot.support.findings import Finding, Severity


class Changes(NamedTuple):
    moved: list[Record]  # by this build
    back: list[Record]
    lost: list[Record]  # by this build or an earlier one


class Reuse(NamedTuple):
    """An address that now holds other content."""

    record: Record
    formerly: str  # its description
    went: str  # the target that its content has now, if that was found


@dataclass
class Report:
    infostructure: Infostructure
    before: Records
    after: Records
    pages: int = 0
    orphans: list[str] = field(default_factory=list)  # of a first build
    reused: list[Reuse] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # worth knowing, but no fault
    links_rewritten: int = 0
    pages_rewritten: list[str] = field(default_factory=list)
    is_backfill: bool = False  # its new names are old addresses, so they count as moved or lost

    def changes(self) -> Changes:
        records = () if self.after is self.before else self.after.values()
        changed = [record for record in records if self._is_changed(record) and not record.minor]
        return Changes(
            [record for record in changed if record.state is State.MOVED],
            [r for r in changed if r.state is State.LIVE and self.before[r.name].state is not State.LIVE],
            list(filter(counts_as_lost, self.after.values())),
        )

    def _is_changed(self, record: Record) -> bool:
        old = self.before.get(record.name)
        if old is None:
            return self.is_backfill
        return (old.state, old.target) != (record.state, record.target)

    def questions(self) -> list[Question]:
        return questions(self.after.values())

    def removed(self) -> list[list[Record]]:
        """Returns the names of each section that this build lost, and that needs no decision."""
        newly = [r for r in self.after.values() if counts_as_lost(r) and self._is_changed(r)]
        asked = {record.name for question in self.questions() for record in question.names} if newly else ()
        return families(record for record in newly if record.name not in asked)

    @property
    def new(self) -> int:
        return len(self.after.keys() - self.before.keys())

    @property
    def has_errors(self) -> bool:
        return any(finding.severity is Severity.ERROR for finding in self.findings)

    @property
    def is_clean(self) -> bool:
        return not self.findings and not any(question.fails_strict_build for question in self.questions())
