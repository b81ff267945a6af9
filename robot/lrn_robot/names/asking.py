"""Which lost and unsure names the author is asked about, and which of them are one event."""

from itertools import takewhile

from lrn_core.addresses.paths import Location, folders_of
from lrn_core.html.section import Role
from lrn_core.names.questions import ASKED_DOUBT
from lrn_core.names.record import Ask, Kind, Record, Records, State
from lrn_robot.match.fingerprints import FILE, short_hash
from lrn_robot.match.matcher import Matching
from lrn_robot.match.minor import is_list
from lrn_robot.match.new_site import NewSite
from lrn_robot.match.nodes import NewNode, OldNode
from lrn_robot.site.survey import Survey

_OWN_TEXT = 15  # word pairs; a list with fewer, such as a tag's page, has no content of its own
_PREFERRED_KINDS = (Kind.SHORT, Kind.PATH, Kind.ANCHOR)


def keeps_its_question(record: Record) -> bool:
    """Says whether a lost name is not judged again: a candidate is new in one build only."""
    return record.ask in (Ask.PAGE, Ask.CANDIDATE, Ask.OLD)


def with_questions(records: Records, matching: Matching, contents: NewSite, survey: Survey) -> Records:
    """Returns the lost and unsure names, each with whether, why and in which event it awaits a decision."""
    waiting = [record for record in records.values() if record.state is State.LOST or record.doubt]
    if not waiting:
        return {}
    judge = _Judge(records, matching, contents, survey)
    return {r.name: judge.unsure(r) if r.resolves else judge.lost(r) for r in waiting}


class _Judge:
    def __init__(self, records: Records, matching: Matching, contents: NewSite, survey: Survey) -> None:
        self._matching, self._survey = matching, survey
        self._folders = survey.folders()
        lost = [record for record in records.values() if record.state is State.LOST]
        self._linked = {record.family for record in lost if record.name in contents.links.dangling}
        # A redirected or merged page has no match in later builds, but its names still lead somewhere.
        self._sent_on = {record.kin for record in records.values() if record.resolves}
        self._chosen = {record.family for record in lost if record.pin or record.marked}
        self._first_page = {
            r.family: Location.of(r.first or r.name).path for r in records.values() if r.doubt and r.resolves
        }
        usable = [r for r in records.values() if r.resolves and r.kind in _PREFERRED_KINDS and not r.minor]
        usable.sort(key=lambda r: (not r.doubt, not r.kin, -_PREFERRED_KINDS.index(r.kind), r.name))
        self._best_name = {record.content: record.name for record in usable}

    def lost(self, record: Record) -> Record:
        place, old = record.location, self._matching.remembered(record.content)
        if record.family in self._chosen:
            ask, event = Ask.CHOSEN, ""
        elif record.minor or (old and old.is_minor) or (place and self._survey.is_unnamed(place)):
            return record._replace(ask=Ask.NEVER, event="", opening="")
        elif old is None:
            return record  # such as a pin that was removed
        elif record.ask and keeps_its_question(record):
            ask, event = record.ask, record.event
        else:
            ask, event = self._event_of(old)
        if ask is Ask.NO and record.family in self._linked:
            ask = Ask.LINKED
        if not record.successors or (ask is Ask.CANDIDATE and record.ask not in (ask, None)):
            places = self._matching.likely(record.content).places
            record = record._replace(successors=tuple(dict.fromkeys(map(self._name_of, places))))
        opening = old.fingerprint.opening if old and ask is not Ask.NO else ""
        return record._replace(ask=ask, event=event, opening=record.opening if record.doubt else opening)

    def unsure(self, record: Record) -> Record:
        old = self._matching.remembered(record.kin) or self._matching.remembered(record.content)
        match = old and self._matching.of(old.fingerprint.id)
        if record.event or record.doubt < ASKED_DOUBT or not (old and match):
            return record
        if match.doubt < record.doubt:  # an earlier build made this binding, so `old` is what it leads to
            return record._replace(event=short_hash(self._first_page[record.family]))
        return record._replace(event=short_hash(match.renaming or old.path), opening=old.fingerprint.opening)

    def _event_of(self, old: OldNode) -> tuple[Ask, str]:
        """Returns why a loss needs a decision, and the topmost content that went with it."""
        gone = [old, *takewhile(self._is_lost, old.ancestors())]
        plausible = [node for node in gone if self._matching.likely(node.fingerprint.id).is_plausible]
        if plausible:
            return Ask.CANDIDATE if old in plausible else Ask.PAGE, plausible[-1].fingerprint.id
        top = gone[-1]
        if top.role not in (Role.PAGE, FILE) or (is_list(top) and top.fingerprint.size < _OWN_TEXT):
            return Ask.NO, ""
        folders_gone = (f"{folder}/" for folder in folders_of(top.path) if folder not in self._folders)
        return Ask.PAGE, next(folders_gone, top.fingerprint.id)

    def _is_lost(self, old: OldNode) -> bool:
        return self._matching.of(old.fingerprint.id) is None and old.fingerprint.id not in self._sent_on

    def _name_of(self, node: NewNode) -> str:
        """Returns a name, which outlasts later changes. After a frozen build, a new place has none yet."""
        address = node.location.name if node.location.fragment in node.ids else node.path
        return self._best_name.get(self._matching.ids[node], address)
