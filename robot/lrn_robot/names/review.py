"""Reviewing: what the author is shown of each question, and decisions that can be undone.

The terminal and the console both work through this.
"""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from lrn_core.addresses.paths import Location, is_page
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.html.labels import tidy
from lrn_core.html.page import Detail, read_page
from lrn_core.lookup.opening import open_table
from lrn_core.lookup.paging import Pager
from lrn_core.lookup.table import is_listed
from lrn_core.names.questions import Question, families, questions
from lrn_core.names.record import Ask, Kind, Record, Records, State
from lrn_core.settings.file import read_settings
from lrn_robot.names.decisions import deciding
from lrn_robot.names.store import Store
from lrn_robot.site.places import Places

_FOUND = 9  # places that a search offers, so that one key picks any
_REASONS = {
    None: "Its content was not found.",
    Ask.CHOSEN: "Its content was not found, and you chose this name.",
    Ask.LINKED: "Its content was not found, and a page still links to it.",
    Ask.PAGE: "It has gone as a whole.",
    Ask.CANDIDATE: "Its content was not found, but something like it was.",
    Ask.OLD: "It was dead before it got a name. Something like it was found, but not surely.",
    Ask.NO: "Its content was not found. Readers are told so, on the page where it was.",
    Ask.NEVER: "It was no content of its own.",
}


class Verdict(StrEnum):
    ACCEPT = "accept"  # the robot's binding
    BIND = "bind"
    RETIRE = "retire"


class Decision(NamedTuple):
    """What a verdict did."""

    verdict: Verdict
    names: list[Record]  # that it decided, as they are now
    before: Records  # every record that it changed, as it was
    after: Records


class Review:
    """The questions of one infostructure, as its table stands when this is made."""

    def __init__(self, infostructure: Infostructure) -> None:
        self._infostructure, self._settings = infostructure, read_settings(infostructure.settings_file)
        self._places = Places(infostructure, self._settings)
        self.records = Store(infostructure).records()
        self.questions = questions(self.records.values())

    def about(self, name: str, alone: bool = False) -> Question | None:
        """Returns the question that settles a name, or with `alone` one about its own section only."""
        question = next((one for one in self.questions if any(r.name == name for r in one.names)), None)
        if not alone:
            return question
        record = self.records.get(name)
        if record is None or not (question or record.state is State.LOST):
            return None
        alike = question.names if question else [r for r in self.records.values() if r.state is State.LOST]
        return Question(families(other for other in alike if other.family == record.family))

    def candidates(self, question: Question) -> list[Record]:
        """Returns the places that what was lost may have gone to, of those that the site still has."""
        offered = successors(question.first, self.records)
        return [one for one in offered if not one.location or self._places.has(one.location) is not False]

    def search(self, words: str) -> list[Record]:
        """Returns the places whose names, headings or addresses hold all the words."""
        table = open_table(self._infostructure)

        def is_place(record: Record) -> bool:
            return is_listed(record) or (record.resolves and not record.hidden and table.is_only_name(record))

        found = table.search(
            words, Pager(3 * _FOUND), is_place if self._settings.publish == "marked" else None
        )
        return list({record.target: record for record in reversed(found)}.values())[::-1][:_FOUND]

    def excerpt(self, place: Location | None) -> str:
        """Returns the first words at a place, where the site is on this disk."""
        if place is None:
            return ""
        sections = read_page(self._places.read(place.path), detail=Detail.TEXT).sections
        section = next(
            (s for s in sections if place.fragment in (s.fragment, *s.anchors, *s.other_ids)), None
        )
        return tidy(" ".join(block.text for block in section.blocks)) if section else ""

    def pin_advice(self, question: Question) -> str:
        """Returns what to edit, if a pin keeps this question from being decided here."""
        for record in question.names:
            if line := self._settings.line_of("names", record.name):
                file = self._infostructure.settings_file
                return f"{record.name} is pinned. Edit or remove line {line} of {file}."
        return ""


def reason_for(question: Question) -> str:
    """Returns why the author is asked."""
    if question.first.event.endswith("/") and question.is_loss:
        pages = sum(1 for record in question.names if record.kind is Kind.PATH)
        if pages > 1:
            folder = question.first.event
            return f"The folder {folder} has gone. A decision applies to all its {pages:,} pages and files."
    if question.is_loss:
        return _REASONS[question.first.ask]
    return f"The evidence: {question.first.why}. The doubt is {question.doubt} of 100."


def former_place(names: list[Record]) -> str:
    """Returns where a section was before it was lost or re-bound."""
    first = names[0]
    if not first.resolves:
        return first.target
    return next((record.name for record in names if record.is_address), first.first or first.name)


def decide(
    infostructure: Infostructure, shown: Mapping[str, int], verdict: Verdict, target: str = ""
) -> Decision:
    """Decides about the names that were `shown`, with their revisions then, and about no others."""
    with deciding(infostructure, "review") as decisions:
        before = dict(decisions.records)
        for name, revision in shown.items():
            if name not in before or before[name].revision != revision:
                raise LrnError(f"{name} has changed since it was shown, so nothing was done")
        question = Question(families(before[name] for name in shown))
        decisions.only = set(shown)
        if verdict is Verdict.BIND:
            # What was below a lost page is not that page's content: its readers are offered the new place.
            decisions.only = {record.name for record in question.subjects}
            names = decisions.bind("*", target)
            for below in map(before.__getitem__, shown.keys() - decisions.only):
                if below.ask is Ask.CANDIDATE:  # of its own, so it becomes a question of its own
                    decisions.records[below.name] = below._replace(event="")
                else:
                    decisions.records[below.name] = below._replace(successors=(names[0].name,))
        else:
            names = decisions.retire("*") if verdict is Verdict.RETIRE else decisions.confirm("*")
        after = {name: record for name, record in decisions.records.items() if record != before[name]}
    return Decision(verdict, names, {name: before[name] for name in after}, after)


def undo(infostructure: Infostructure, decision: Decision) -> None:
    """Puts back what a decision changed."""
    with deciding(infostructure, "review") as decisions:
        records = decisions.records
        for name, decided in decision.after.items():
            now = records.get(name)
            if now is None or now._replace(revision=0) != decided._replace(revision=0):
                raise LrnError(f"{name} has changed since that decision, so it cannot be undone")
            records[name] = decision.before[name]._replace(revision=now.revision + 1)


def revisions(question: Question) -> dict[str, int]:
    return {record.name: record.revision for record in question.names}


def successors(record: Record, records: Records) -> list[Record]:
    """Returns the names that may have replaced a lost one, the likeliest first."""
    offered = (records.get(name) or _unpublished(name) for name in dict.fromkeys(record.successors))
    return [other for other in offered if other and other.resolves]


def _unpublished(name: str) -> Record | None:
    """Returns a record for a place that a frozen build saw, but did not name."""
    place = Location(*name.split("#", 1))
    kind = Kind.ANCHOR if place.fragment else Kind.PATH
    return Record(name, kind, State.LIVE, place.target) if is_page(place.path) else None
