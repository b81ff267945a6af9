"""What a rule may say, whether it was written in the settings or imported."""

import re

import ada_url

from lrn_core.addresses.paths import is_url, is_web_url
from lrn_core.rules.rule import CAPTURE, GONE, STATUSES, Match, Rule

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
        raise ValueError("a rule's pattern is a path, and never sees the query")
    check_status(rule.status)
    if (rule.status == GONE) == bool(rule.targets):
        raise ValueError("a rule has a target, `to`, unless its status is 410")
    groups = 0
    if rule.match is Match.REGEX:
        from lrn_core.rules.patterns import compile_regex

        if re.search(r"(?<![\\\[])\^\\?/(?![?*{])", rule.pattern):
            raise ValueError("only the pattern as a whole may start with ^/. Write it like ^/(old|older)$")
        groups = compile_regex(rule.pattern).groups
    for media_type, target in rule.targets.items():
        if not _MEDIA_TYPE.fullmatch(media_type):
            raise ValueError(f"{media_type!r} is not a media type, such as text/turtle")
        if rule.match is Match.REGEX:
            _check_captures(target, groups)
        check_destination(target)
    return rule


def check_status(status: int) -> int:
    if status not in STATUSES:
        raise ValueError(f"the status is one of {', '.join(map(str, STATUSES))}, not {status}")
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


def _check_captures(target: str, groups: int) -> None:
    before_path = re.match(r"[^/?#]*(?::(?://[^/?#]*)?)", target)
    if before_path and CAPTURE.search(before_path[0]):
        raise ValueError(f"a request could choose the host of {target}. Put a slash between the host and $")
    for number in CAPTURE.findall(target):
        if not 0 < int(number) <= groups:
            raise ValueError(f"the target has ${number}, but the pattern has no such (group)")
