"""What a rule may say, whether it was written in the settings or imported."""

import re
from collections.abc import Collection, Iterator

import ada_url

from lrn_core.addresses.paths import is_url, is_web_url
from lrn_core.rules.conditions import Clauses
from lrn_core.rules.rule import ANY_CAPTURE, REFUSALS, STATUSES, Match, Named, Rule

_AUTHORITY = re.compile(r"\w+://([^/?#]*)")
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+|\*/\*")


def checked_rule(rule: Rule) -> Rule:
    """Validates a rule, and drops its pattern's leading slash, which names lack. Raises ValueError."""
    lead = r"^(\(\?i\))?\^?(?:\\?/(?![?*+{])|/\?)?" if rule.match is Match.REGEX else r"^()/"
    flag = re.match(lead, rule.pattern)
    if flag:
        rule = rule._replace(
            pattern=rule.pattern[flag.end() :], ignore_case=rule.ignore_case or bool(flag[1])
        )
    if rule.match is not Match.REGEX and re.search(r"\?[^/]*=", rule.pattern):
        raise ValueError("a rule's pattern is a path, and never sees the query. Add `when: query ~ PATTERN`")
    check_status(rule.status, (*STATUSES, *REFUSALS))
    if (rule.status in REFUSALS) == bool(rule.targets):
        raise ValueError("a rule has a target, `to`, unless its status is 403, 404, 406 or 410")
    groups: set[int | Named] = set(_groups_in(rule.when))
    if rule.match is Match.REGEX:
        from lrn_core.rules.patterns import compile_regex

        if re.search(r"(?<![\\\[])\^\\?/(?![?*{])", rule.pattern):
            raise ValueError("only the pattern as a whole may start with ^/. Write it like ^/(old|older)$")
        groups.update(range(compile_regex(rule.pattern).groups + 1))
    for media_type, target in rule.targets.items():
        if not _MEDIA_TYPE.fullmatch(media_type):
            raise ValueError(f"{media_type!r} is not a media type, such as text/turtle")
        if rule.match is Match.REGEX:
            _check_captures(rule, target, groups)
        check_destination(target)
    return rule


def _groups_in(clauses: Clauses) -> Iterator[Named]:
    """Validates the patterns of conditions, and yields their named groups."""
    for clause in clauses:
        from lrn_core.rules.patterns import compile_regex

        for condition in clause:
            yield from map(Named, compile_regex(condition.pattern).groupindex)


def check_status(status: int, allowed: Collection[int] = STATUSES) -> int:
    if status not in allowed:
        raise ValueError(f"the status is one of {', '.join(map(str, sorted(set(allowed))))}, not {status}")
    return status


def check_destination(target: str) -> str:
    """Validates a target, and returns it as it is spelt, since the rest of a name may be added to it."""
    if not target:
        raise ValueError("the target is missing")
    if target.startswith("//") or re.search(r"[\\\x00-\x1f]", target):
        raise ValueError(f"{target!r} is neither a path nor a URL that starts with http:// or https://")
    is_ftp = target.lower().startswith("ftp://")  # data sets are still published there
    if is_url(target) and not ((is_web_url(target) or is_ftp) and ada_url.check_url(target)):
        raise ValueError(f"{target!r} is not a URL that starts with http://, https:// or ftp://")
    if (authority := _AUTHORITY.match(target)) and not authority[1]:
        raise ValueError(f"{target!r} has no host")
    return target


def _check_captures(rule: Rule, target: str, groups: set[int | Named]) -> None:
    before_path = re.match(r"[^/?#]*(?::(?://[^/?#]*)?)", target)
    if before_path and ANY_CAPTURE.search(before_path[0]):
        raise ValueError(f"a request could choose the host of {target}. Put a slash between the host and $")
    for piece in rule.pieces(target):
        if isinstance(piece, Named) and piece not in groups:
            raise ValueError(
                f"the target has ${{{piece.name}}}, but no condition has a (?P<{piece.name}>group)"
            )
        if isinstance(piece, int) and piece not in groups:
            raise ValueError(f"the target has ${piece}, but the pattern has no such (group)")
