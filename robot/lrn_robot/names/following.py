"""What becomes of each published name, now that the site has been read again.

The first rule that applies decides:

1. A path or anchor whose address exists serves what is there.
2. A name on a page that could not be read stays as it is, and so does a retired one.
3. Unless it is pinned or bound by the author, a name goes where a redirect or a mark sends it.
4. A name follows its content.
5. The name of a footnote, a teaser or the like goes to what was around it.
6. It is lost.
"""

from dataclasses import dataclass, field

from lrn_core.addresses.paths import TEXT_DIRECTIVE, Location, is_elsewhere, leaf_of, without_fragment
from lrn_core.html.section import Role
from lrn_core.names.questions import ASKED_DOUBT
from lrn_core.names.record import Kind, Record, Records, State
from lrn_robot.match.matcher import Matching
from lrn_robot.match.new_site import NewSite
from lrn_robot.match.nodes import NewNode
from lrn_robot.match.pairing import Match
from lrn_robot.match.words import squeezed
from lrn_robot.site.survey import Redirect, Survey

_EXISTS_AGAIN = "its address exists again"
_WAS_MINOR = "it was no content of its own, so it leads to what was around it"
_AS_UNSURE = "it follows content that an earlier build was unsure of"


def address_of(record: Record, survey: Survey) -> Location | None:
    """Returns the place that a path or anchor name spells, if the site has it."""
    name, aliases = record.name, survey.site.aliases
    if record.kind is Kind.PATH:
        return place if survey.has(place := Location(aliases.get(name, name))) else None
    if record.kind is Kind.ANCHOR:
        splits = ((name[:at], name[at + 1 :]) for at, character in enumerate(name) if character == "#")
        places = (Location(aliases.get(path, path), fragment) for path, fragment in splits)
        return next((place for place in places if place.path in survey.pages and survey.has(place)), None)
    return None


@dataclass
class Follower:
    """Works out what becomes of each published name."""

    survey: Survey
    contents: NewSite
    matching: Matching
    records: Records
    redirects: dict[str, Redirect]
    marks: dict[str, Location]
    today: str
    may_lose: bool
    undecided: set[str] = field(default_factory=set)  # names that would be lost if `may_lose`

    def follow(self, record: Record) -> Record:
        """Returns a name as it is now: by its address, its author's word, or else its content."""
        if address := address_of(record, self.survey):
            return self._in_place(record, address)
        if (
            record.kind is Kind.PATH
            and record.state is not State.LIVE
            and self.survey.has_unnamed(record.name)
        ):
            back = record.changed(State.LIVE, self.today, _EXISTS_AGAIN)
            return back._replace(target=Location(record.name).target, content="", kin="")
        if record.state is State.GONE:
            return record if self.matching.of(record.content) else record._replace(content="")
        if self._is_out_of_sight(record):
            return record
        return (
            self._as_told(record)
            or self._after_content(record)
            or self._at_target(record)
            or self._around_minor(record)
            or self._lost(record)
        )

    def at(self, record: Record, node: NewNode, fragment: str, why: str) -> Record:
        """Returns `record` leading to `node`: by the same fragment if that still reaches it."""
        place = self._way_to(node, fragment)
        moved = record.pointed(self.survey.target_of(place), self.today, why)
        return moved.following(self.matching.ids[node])._replace(description=describe(node, place))

    def _way_to(self, node: NewNode, fragment: str) -> Location:
        if self.contents.at(Location(node.path, fragment)) is node:
            return Location(node.path, fragment)
        if respelt := next(
            (id_ for id_ in node.ids if fragment and squeezed(id_) == squeezed(fragment)), None
        ):
            return Location(node.path, respelt)
        if node.section and node.role == Role.PAGE:
            return Location(node.path, node.section.title_id)
        return node.location

    def _in_place(self, record: Record, address: Location) -> Record:
        node = self.contents.at(address) or self.contents.roots[address.path]
        if address.fragment not in node.ids and (record.minor or self._was_minor(record)):
            node, record = (
                node.root,
                record._replace(minor=True),
            )  # a line of code, which no longer gets a name
        if record.state is not State.LIVE:
            record = record.changed(State.LIVE, self.today, _EXISTS_AGAIN)
        elif record.content != self.matching.ids[node]:
            record = record._replace(revision=record.revision + 1)
        target = self.survey.target_of(address)
        return record._replace(
            target=target,
            content=self.matching.ids[node],
            description=describe(node, address),
            kin="",
            pin="",
        )

    def _is_out_of_sight(self, record: Record) -> bool:
        place = record.location
        if place and self.survey.hides(place.path):
            return not (record.name in self.marks or record.name in self.redirects) and bool(record.content)
        return record.is_address and self.survey.hides(without_fragment(record.name))

    def _as_told(self, record: Record) -> Record | None:
        if record.pin or (record.decided and record.state is State.MOVED and record.kin):
            return None
        if (mark := self.marks.get(record.name)) and not _is_left_over(mark, record):
            node = self.contents.at(mark) or self.contents.roots[mark.path]
            return self.at(record, node, mark.fragment, f"it is marked in {mark.path}")._replace(marked=True)
        # What named the page as a whole goes with it; its sections are looked for.
        path = record.name if record.name in self.redirects else self.matching.redirected_from(record.content)
        redirect = self.redirects.get(path) if path else None
        return redirect and self.sent(record, redirect.target, redirect.why)

    def sent(self, record: Record, target: str, why: str) -> Record | None:
        """Returns `record` leading to `target`, or to where that went, if there is such a place."""
        if is_elsewhere(target):
            return record.pointed(target, self.today, why).following("")
        place = Location.of(target)
        place = place._replace(path=self.survey.known_as(place.path))
        if node := self.contents.at(place):
            return self.at(record, node, place.fragment, why)
        if self.survey.hides(place.path) and record.resolves and record.location == place:
            return record
        is_by_text = TEXT_DIRECTIVE in place.fragment and place.path in self.survey.pages
        if is_by_text or self.survey.has(place) or self.survey.hides(place.path):
            return record.pointed(place.target, self.today, why).following("")
        former = self.records.get(place.name)
        match = former and self.matching.of(former.content)
        return self.at(record, match.new, place.fragment, why) if match else None

    def _after_content(self, record: Record) -> Record | None:
        # A name that was sent to other content goes back to its own, should that return.
        returned = self.matching.of(record.own_content)
        match = returned or self.matching.of(record.content)
        if match is None:
            return None
        place = record.location
        why = _reason(record, match)
        moved = self.at(record, match.new, place.fragment if place else "", why)
        moved = moved._replace(kin="") if moved.kin == moved.content and not moved.decided else moved
        is_news = moved.revision != record.revision and moved.state is State.MOVED
        # An address that a generator numbered may stay, while the section there gets another subject.
        is_news |= match.doubt >= ASKED_DOUBT and moved.description != record.description
        is_news = is_news and not (record.minor or match.new.is_minor)
        doubt = max(match.doubt, record.doubt) if is_news else 0
        if not doubt:
            return moved
        formerly, event = record.formerly or record.description, record.event if record.resolves else ""
        return moved._replace(doubt=doubt, formerly=formerly, event=event, opening=record.opening)

    def _at_target(self, record: Record) -> Record | None:
        """Lets a name with no fingerprint, such as a new pin, take up what is at its target."""
        if self.matching.remembered(record.content) or not (record.resolves or record.pin):
            return None
        taken_up = self.sent(record._replace(content=""), record.target, record.why)
        if taken_up and record.content and taken_up.description != record.description:
            return None  # its fingerprint has gone missing, and something else is there now
        return taken_up and taken_up._replace(kin=record.kin)

    def _was_minor(self, record: Record) -> bool:
        old = self.matching.remembered(record.content)
        return bool(old and old.is_minor)

    def _around_minor(self, record: Record) -> Record | None:
        old = self.matching.remembered(record.content)
        if not (old and old.is_minor) or record.pin or record.marked:
            return None
        above = (self.matching.of(node.fingerprint.id) for node in old.ancestors())
        node = next((match.new for match in above if match), self.contents.roots.get(old.path))
        return self.at(record, node, "", _WAS_MINOR)._replace(kin="", minor=True) if node else None

    def _lost(self, record: Record) -> Record:
        if record.state is State.LOST:
            return record
        if not self.may_lose:
            self.undecided.add(record.name)
            return record
        lost = record.changed(State.LOST, self.today, "its content was not found")
        # Its doubt is kept, should the content come back.
        return lost._replace(doubt=record.doubt, formerly=record.formerly, opening=record.opening)


def _reason(record: Record, match: Match) -> str:
    """Returns how a name came to its content, where that says more than how the content was then followed."""
    if record.state is State.MOVED and (record.decided or record.doubt > match.doubt):
        return record.why
    return _AS_UNSURE if record.doubt > match.doubt else match.why


def _is_left_over(mark: Location, record: Record) -> bool:
    """Says whether the `<meta>` stayed behind when the anchor that it marked left the page."""
    marked = Location.of(record.original)
    return record.marked and not mark.fragment and bool(marked.fragment) and marked.path == mark.path


def describe(node: NewNode, place: Location) -> str:
    """Returns a page's title, a section's heading, or a file's name."""
    if node.section is None:
        return leaf_of(node.path)
    if node.role == Role.PAGE and place.fragment:
        return node.section.heading or node.description
    return node.description or leaf_of(node.path)
