"""What a reader of another format hands over."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lrn_core import limits
from lrn_core.addresses.paths import is_url
from lrn_core.errors import LrnError
from lrn_core.rules.checks import checked_rule
from lrn_core.rules.rule import ANY_TYPE, Expectation, Match, Origin, Rule
from lrn_robot.support.findings import Finding, Severity


class OldAddress(NamedTuple):
    """One old address."""

    path: str  # unescaped, less its leading slash
    target: str  # as written; empty if it is gone
    status: int
    origin: Origin


@dataclass
class ImportResult:
    moves: list[OldAddress] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    tests: list[Expectation] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    host: str = ""  # of the old addresses, if they name one

    def add_rule(
        self, match: Match, pattern: str, target: str, status: int, origin: Origin, any_case: bool = False
    ) -> None:
        rule = Rule(match, pattern, status, any_case, {ANY_TYPE: target} if target else {}, origin)
        try:
            self.rules.append(checked_rule(rule))
        except ValueError as error:
            self.leave(origin, str(error), pattern)

    def leave(self, origin: Origin, reason: str, what: str = "") -> None:
        self.findings.append(Finding(*origin, what, f"not carried over: {reason}", Severity.ERROR))

    def remark(self, origin: Origin, remark: str, what: str = "") -> None:
        self.findings.append(Finding(*origin, what, remark, Severity.WARNING))


def bare_host(address: str) -> str:
    return "".join(address.split("/")[2:3]).lower().removeprefix("www.") if is_url(address) else ""


def read_source(file: Path) -> bytes:
    if file.is_dir():
        raise LrnError("this is a folder", "Name the file in it.", file=file)
    with file.open("rb") as stream:
        data = stream.read(limits.IMPORT_BYTES + 1)
    if len(data) > limits.IMPORT_BYTES:
        cause = f"an import is limited to {limits.IMPORT_BYTES // limits.MEGABYTE} MB"
        raise LrnError(cause, "Split the file.", file=file)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise LrnError("this is a workbook or an archive, not text", "Save it as CSV.", file=file)
    return data
