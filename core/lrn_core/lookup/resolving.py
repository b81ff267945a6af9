"""What a name means. It asks the table, and the base only about files that have no name."""

from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from lrn_core.addresses.paths import INDEX, Location, decode_path, with_index
from lrn_core.addresses.queries import parameters_in, with_query
from lrn_core.lookup.table import Table
from lrn_core.media import IMAGE_SUFFIXES
from lrn_core.names.record import Kind, Record, State
from lrn_core.rules.request import ANYONE, Request
from lrn_core.visibility.patterns import Exclusions, is_plain

if TYPE_CHECKING:
    from lrn_core.rules.rule import Rule

_ASSET_SUFFIXES = (*IMAGE_SUFFIXES, ".css", ".js", ".woff2")


class Outcome(Enum):
    FILE = auto()  # the file at the target, which is where the request points
    FOUND = auto()  # go to the target
    MOVED = auto()  # go to the target, and remember it
    RULED = auto()  # go to the target, as a rule says
    LOST = auto()
    GONE = auto()
    UNKNOWN = auto()


_STATUSES = {
    Outcome.FILE: 200,
    Outcome.FOUND: 302,
    Outcome.MOVED: 301,
    Outcome.LOST: 404,
    Outcome.GONE: 410,
    Outcome.UNKNOWN: 404,
}


class Answer(NamedTuple):
    outcome: Outcome
    target: str = ""
    record: Record | None = None
    rule: "Rule | None" = None
    vary: str = ""  # the request's headers that had a say

    @property
    def status(self) -> int:
        """The status over HTTP."""
        if self.rule:
            return self.rule.status
        chosen = self.record.status if self.record and self.outcome is Outcome.MOVED else 0
        return chosen or _STATUSES[self.outcome]

    def record_for(self, name: str) -> Record | None:
        """Returns the record, or makes one up for a file that has no name."""
        return self.record or (Record(name, Kind.PATH, State.LIVE, self.target) if self.target else None)

    def summary(self, name: str) -> dict[str, str]:
        record = self.record_for(name)
        unknown = {"name": name, "kind": "", "state": "unknown", "target": "", "description": ""}
        return record.summary() if record else unknown

    def details(self, name: str) -> dict[str, str]:
        record = self.record_for(name)
        return record.details() if record else self.summary(name) | {"since": "", "why": "", "was": ""}

    @property
    def takes_query(self) -> bool:
        """Whether the query is passed on. A page's scripts may read it, but a short name is no page."""
        return self.record is None or self.record.kind not in (Kind.SHORT, Kind.LINK)


def look_up(name: str, table: Table, short_names: bool = True, request: Request = ANYONE) -> Answer:
    """Says what a name means: by the table and the files, or in another letter case, or by a rule."""
    answer = _listed(name, table, short_names)
    matched = (
        table.rules.first(name, request) if answer.outcome is Outcome.UNKNOWN and table.about.rules else None
    )
    if matched is None:
        return answer
    rule, target, vary = matched
    if not target and rule.status != _STATUSES[Outcome.GONE]:
        return Answer(Outcome.UNKNOWN, rule=rule, vary=vary)
    state, outcome = (State.LIVE, Outcome.RULED) if target else (State.GONE, Outcome.GONE)
    record = Record(name, Kind.RULE, state, target, why=f"the rule `{rule}`", status=rule.status)
    return Answer(outcome, target, record, rule, vary)


def name_by_query(name: str, query: str, table: Table) -> tuple[str, str]:
    """Returns the name that a request asks for, which may take in parameters, and the rest of its query."""
    given = parameters_in(query, table.serving.queries) if table.serving.queries else ()
    for parameters in (given, *((one,) for one in given)) if given else ():
        names = (with_query(path, parameters) for path in (with_index(name), f"{name}/{INDEX}"))
        if record := next(filter(None, map(table.get, names)), None):
            keys = dict(parameters)
            return record.name, "&".join(part for part in query.split("&") if not parameters_in(part, keys))
    return name, query


def _listed(name: str, table: Table, short_names: bool) -> Answer:
    path = with_index(name)
    if not name and table.serving.start != INDEX:
        start = _listed(table.serving.start, table, short_names=True)
        return start._replace(outcome=Outcome.FOUND) if start.target else start
    if (record := table.get(name)) and (short_names or record.is_address):
        return answer_of(record, as_asked=True)
    if answer := _as_on_the_host(name, table):
        return answer
    # A static host adds a slash to a short name, and readers copy that.
    for spelling in dict.fromkeys(
        [path, name.rstrip("/"), f"{name}/{INDEX}", _with_index_before_anchor(name)]
    ):
        record = table.get(spelling) or table.get_in_any_case(spelling)
        # An imported redirect may do no more than mend the spelling, and must not be applied to its result.
        if record and (short_names or record.is_address) and unquote(record.target) != f"/{name}":
            return answer_of(record, as_asked=False)
    return Answer(Outcome.UNKNOWN)


def answer_of(record: Record, as_asked: bool) -> Answer:
    if not record.resolves:
        return Answer(Outcome.LOST if record.state is State.LOST else Outcome.GONE, record=record)
    if record.state is State.MOVED and (record.kind is Kind.PATH or (record.is_address and record.status)):
        return Answer(Outcome.MOVED, record.target, record)
    if record.kind is Kind.PATH and as_asked:
        return Answer(Outcome.FILE, record.target, record)
    return Answer(Outcome.FOUND, record.target, record)


def _as_on_the_host(address: str, table: Table) -> Answer | None:
    """Answers with the file that the site's host would serve, or else with what became of that file."""
    former = None
    for path in table.serving.host.files_for(address):
        record = table.get(path)
        record = record if record and record.kind is Kind.PATH else None
        if record and record.state is not State.LIVE:
            former = former or record
        elif record or _has_file(path, table):
            folder = path.rpartition("/")[0]
            if folder and address == folder:  # its relative links need the slash
                return Answer(Outcome.FOUND, Location(f"{folder}/").target, record)
            if address.endswith("/") and path == f"{address.rstrip('/')}.html":
                return Answer(Outcome.FOUND, Location(path).target, record)  # and these must not have one
            return Answer(Outcome.FILE, record.target if record else Location(path).target, record)
    return answer_of(former, as_asked=False) if former else None


def _with_index_before_anchor(name: str) -> str:
    path, mark, fragment = name.partition("#")
    return with_index(path) + mark + fragment


def suggestions(name: str, answer: Answer, table: Table) -> list[Record]:
    """Returns where a reader might look instead."""
    return table.successors(answer.record) if answer.record else table.near(name)


def look_up_typed(typed: str, table: Table, request: Request = ANYONE) -> Answer:
    """Looks a name up as it is, or else as a URL spells it, with its query."""
    name = typed.encode(errors="replace").decode().lstrip("/")
    address, mark, fragment = name.partition("#")
    path, _, query = address.partition("?")
    answer = look_up(name, table, request=request)
    if answer.outcome is not Outcome.UNKNOWN and not (answer.rule and query):
        return answer
    place, request = Location.of(path + mark + fragment), request._replace(query=query)
    page, _ = name_by_query(place.path, query, table)
    if (
        page == place.path
        and not fragment
        and (answer := look_up(decode_path(path), table, request=request)).rule
    ):
        return answer  # which may tell `a/` from `a/index.html`
    return look_up(place._replace(path=page).name, table, request=request)


def _has_file(path: str, table: Table) -> bool:
    if table.serving.folder:
        folder = table.folder if table.is_on_disk(path) else None
        return folder is not None and folder.find(path) is not None
    # A crawl names no images or styles, so only their own site knows whether it has them.
    is_asset = table.serving.site is not None and path.lower().endswith(_ASSET_SUFFIXES)
    return is_asset and is_plain(path) and path not in Exclusions(table.serving.publishing.exclude)
