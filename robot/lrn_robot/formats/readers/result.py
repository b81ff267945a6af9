"""What an importer makes of a file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lrn_core.addresses.paths import is_url
from lrn_core.rules.checks import checked_rule
from lrn_core.rules.rule import ANY_TYPE, Expectation, Match, Origin, Rule
from lrn_robot.support.findings import Finding, Severity

_HOST_ALONE = re.compile(r"(?:[a-z\d-]+\.)+(?:[a-z]{2,}(?=/|:\d)|(?:com|org|net)$)", re.IGNORECASE)
_SURELY_A_HOST = re.compile(r"^www\.|\.(?:com|org|net|edu|gov|info|io|dev|app|eu|uk|de|fr|nl|test|example)$")


class OldAddress(NamedTuple):
    """An old address, and where it redirects to."""

    path: str  # unescaped, less its leading slash
    target: str  # as written; empty if it is gone
    status: int
    origin: Origin


@dataclass
class ImportResult:
    """What was read from a file in another format."""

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
            self.reject(origin, str(error), pattern)

    def reject(self, origin: Origin, reason: str, what: str = "") -> None:
        self.findings.append(Finding(*origin, what, f"not carried over: {reason}", Severity.ERROR))

    def warn(self, origin: Origin, problem: str, what: str = "") -> None:
        self.findings.append(Finding(*origin, what, problem, Severity.WARNING))


def with_schemes(addresses: Sequence[str]) -> list[str]:
    """Reads `example.com/old` as an address bar does, where that cannot be a folder such as `node.js/`."""
    hosts = [found[0].lower() if (found := _HOST_ALONE.match(address)) else "" for address in addresses]
    paths = sum(
        1 for address, host in zip(addresses, hosts, strict=True) if address and not (host or is_url(address))
    )
    counts = Counter(hosts)

    def is_host(host: str) -> bool:
        return bool(host) and (bool(_SURELY_A_HOST.search(host)) or counts[host] > paths + 1)

    return [f"https://{one}" if is_host(host) else one for one, host in zip(addresses, hosts, strict=True)]


def bare_host(address: str) -> str:
    """Returns a URL's host in lower case and without `www.`, or "" if it is no URL."""
    return "".join(address.split("/")[2:3]).lower().removeprefix("www.") if is_url(address) else ""
