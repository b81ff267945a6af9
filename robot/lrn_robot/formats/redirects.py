"""What the resolver would answer, name by name, for servers that take a list."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from lrn_core.lookup.resolving import Answer, Outcome, look_up
from lrn_core.lookup.table import Table
from lrn_core.names.record import Kind
from lrn_core.rules.rule import Rule
from lrn_robot.support.findings import Finding, Severity


class Listed(NamedTuple):
    """A name, with what the resolver answers for it."""

    name: str
    answer: Answer

    @property
    def is_address(self) -> bool:
        return self.answer.record is None or self.answer.record.is_address


class Written(NamedTuple):
    """The files of an export, with its counts and findings."""

    files: dict[str, bytes]  # by what is added to the path that was asked for
    names: int
    rules: int
    findings: list[Finding]
    is_replaceable: Callable[[bytes], bool]  # what a file holds that is in the way


def listed_answers(table: Table) -> Iterator[Listed]:
    """Yields each name with its answer. A page is listed under each of its addresses."""
    for record in table:
        others = table.serving.host.addresses_of(record.name)[1:] if record.kind is Kind.PATH else []
        spellings = [record.name, *(address for address in others if not table.get(address))]
        yield from (Listed(name, look_up(name, table)) for name in spellings)


def is_redirect(answer: Answer) -> bool:
    return answer.outcome in (Outcome.MOVED, Outcome.FOUND)


def left_out(rule: Rule, reason: str) -> Finding:
    return Finding(*rule.origin, str(rule), f"not carried over: {reason}", Severity.ERROR)
