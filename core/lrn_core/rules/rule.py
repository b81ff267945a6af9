"""One rule, one test of the rules, and where a rule sends a name."""

import re
from collections.abc import Mapping
from enum import StrEnum
from typing import AnyStr, NamedTuple
from urllib.parse import quote, unquote

from lrn_core.addresses.paths import is_url, without_query
from lrn_core.media import negotiate
from lrn_core.rules.conditions import Clauses

GONE = 410
STATUSES = (301, 302, 303, 307, 308, GONE)
REFUSALS = (403, 404, 406, GONE)  # the statuses of a rule with no target
ANY_TYPE = "*/*"

CAPTURE = re.compile(r"\$(\d)")
ANY_CAPTURE = re.compile(r"\$(\d|\{\w+\})")  # in a rule with conditions, whose groups have names
_DOT_SEGMENT = re.compile(r"(?:^|/)(?:\.|%2[eE]){1,2}(?=/|$)")
_BARE_HOST = re.compile(r"\w+://[^/?#]*")


class Match(StrEnum):
    EXACT = "exact"
    PREFIX = "prefix"
    REGEX = "regex"


class Query(StrEnum):
    """What becomes of a request's query."""

    PASS = "pass"  # unless the target has one
    ADD = "add"
    DROP = "drop"


class Origin(NamedTuple):
    """Where a rule or a test was written."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Named(NamedTuple):
    """A group of one of a rule's conditions."""

    name: str


Piece = str | int | Named  # of a target


class Rule(NamedTuple):
    match: Match
    pattern: str
    status: int
    ignore_case: bool
    targets: dict[str, str]  # by media type; the first is the default
    origin: Origin
    when: Clauses = ()
    query: Query = Query.PASS

    def __str__(self) -> str:
        return f"{self.match} {self.pattern or '/'}"

    @property
    def varies(self) -> bool:
        return len(self.targets) > 1

    def target_for(self, accept: str) -> str:
        offers = tuple(self.targets)
        return self.targets[negotiate(accept, offers) if self.varies else offers[0]]

    def pieces(self, target: str) -> list[Piece]:
        """Splits a target into its literal text, and the captures that go between."""
        if self.match is Match.REGEX:
            parts = (ANY_CAPTURE if self.when else CAPTURE).split(target)
            return [_capture(part) if at % 2 else part for at, part in enumerate(parts)]
        if self.match is Match.EXACT:
            return [target]
        return [f"{target}/" if _BARE_HOST.fullmatch(target) else target, 1]

    def filled(self, target: str, captures: Mapping[Piece, str]) -> str | None:
        """Returns `target` with the captures put in, or None if they would climb out of its folder.

        The captures are as the request spelt them.
        """
        if self.match is Match.PREFIX and _BARE_HOST.fullmatch(target):
            captures = {1: captures[1].removeprefix("/")}
        result = ""
        for piece in self.pieces(target):
            result += piece if isinstance(piece, str) else _escaped(captures.get(piece, ""), after=result)
        if _climbs(result) and not _climbs(target):
            return None
        if is_url(target):
            return result
        # A path stays one: neither `//host` nor `scheme:` may come of it.
        path = result.lstrip("/")
        return f"/{path}" if target.startswith("/") else f"./{path}" if is_url(path) or not path else path


class Expectation(NamedTuple):
    """A test of the rules: where a name should lead."""

    name: str
    target: str
    status: int  # 0 for any
    accept: str
    origin: Origin


def shared_start(one: AnyStr, other: AnyStr) -> AnyStr:
    """Returns the longest common prefix."""
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return one[: next(differences, len(other))]


def _capture(reference: str) -> int | Named:
    return int(reference) if reference.isdecimal() else Named(reference.strip("{}"))


def _climbs(target: str) -> bool:
    return _DOT_SEGMENT.search(unquote(without_query(target))) is not None


def _escaped(capture: str, after: str) -> str:
    """Percent-encodes a capture, so that it stays within the part of the URL that it is put in."""
    is_in_path = after == without_query(after)
    return quote(capture, safe="%/:@!$&'()*+,;=" if is_in_path else "%/:@", errors="replace")
