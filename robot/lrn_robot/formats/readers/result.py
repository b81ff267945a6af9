"""What an importer makes of a file."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from lrn_core.addresses.paths import decode_path, is_url
from lrn_core.addresses.queries import Parameters, parameters_in
from lrn_core.rules.checks import checked_rule
from lrn_core.rules.patterns import compile_regex, literal_start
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
    parameters: Parameters = ()
    fragment: str = ""


@dataclass
class ImportResult:
    """What was read from a file in another format."""

    moves: list[OldAddress] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    tests: list[Expectation] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    host: str = ""  # of the old addresses, if they name one
    may_hold_names: bool = False  # among its rules, which become names if there is content to follow

    def add_rule(
        self, match: Match, pattern: str, target: str, status: int, origin: Origin, any_case: bool = False
    ) -> None:
        rule = Rule(match, pattern, status, any_case, {ANY_TYPE: target} if target else {}, origin)
        try:
            self.rules.append(checked_rule(rule))
        except ValueError as error:
            self.reject(origin, str(error), pattern)

    def add_move(self, source: str, target: str, status: int, origin: Origin) -> None:
        """Adds one old address, which is written as in a URL from the host's root."""
        address, _, fragment = source.partition("#")
        path, _, query = address.partition("?")
        parameters = parameters_in(query)
        # Without a value after it, or an id, a `?` or a `#` is part of the path, as in some wikis' titles.
        path = (path if parameters else address) + ("#" if source.endswith("#") else "")
        self.moves.append(
            OldAddress(
                decode_path(path).removeprefix("/"), target, status, origin, parameters, unquote(fragment)
            )
        )

    def reject(self, origin: Origin, reason: str, what: str = "") -> None:
        self.findings.append(
            Finding(origin.file, origin.line or None, what, f"not carried over: {reason}", Severity.ERROR)
        )

    def warn(self, origin: Origin, problem: str, what: str = "") -> None:
        finding = Finding(*origin, what, problem, Severity.WARNING)
        if self.findings[-1:] != [finding]:
            self.findings.append(finding)


def first_match(rules: Iterable[Rule], name: str) -> Rule | None:
    """Returns the first rule whose pattern matches a name, whatever its conditions."""
    for rule in rules:
        if rule.match is Match.REGEX:
            start, regex = _compiled(rule.pattern, rule.ignore_case)
            if (rule.ignore_case or name.startswith(start)) and regex.fullmatch(name):
                return rule
        elif name == rule.pattern or (rule.match is Match.PREFIX and name.startswith(rule.pattern)):
            return rule
    return None


@lru_cache(1 << 14)
def _compiled(regex: str, ignores_case: bool) -> tuple[str, Any]:
    start = literal_start(Rule(Match.REGEX, regex, 0, False, {}, Origin("", 0)))
    return start, compile_regex(f"(?i){regex}" if ignores_case else regex)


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
