"""Our patterns for servers that run PCRE on a path as it was sent: nginx and Apache."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from lrn_core.rules.patterns import is_capture, tokens_of
from lrn_core.rules.rule import ANY_TYPE, Match, Rule
from lrn_robot.support.findings import Finding, warning


def literal(text: str) -> str:
    """Returns a pattern for `text` in a request, escaped there or not."""

    def spelt(character: str) -> str:
        escaped = quote(character)
        if escaped == character:
            return re.escape(character)
        return f"(?:(?i:{escaped})|{re.escape(character)})" if character != " " else escaped

    return "".join(map(spelt, text))


def as_sent(rule: Rule) -> str:
    """Returns a rule's pattern for the name in a request. A prefix captures the rest."""
    flags = "mi" if rule.ignore_case else "m"
    if rule.match is Match.REGEX:
        return f"(?{flags}:{within_a_path(rule.pattern)})"
    gains_slash = any(rule.pieces(target) != [target, 1] for target in rule.targets.values())
    rest = ("/?(.*)" if gains_slash else "(.*)") if rule.match is Match.PREFIX else ""
    return f"(?{flags}:{literal(rule.pattern)}){rest}"


def within_a_path(regex: str) -> str:
    """Drops a pattern's `^`, which is no start there, and its groups' names, which would be variables."""
    return "".join("(" if is_capture(token) else token for token in tokens_of(regex) if token != "^")


def with_start(tokens: list[str], start: str) -> list[str]:
    """Returns the tokens of a condition on the path, with `start` for each `^/` that is before the name."""
    result: list[str] = []
    for token in tokens:
        if token in ("/", "\\/") and result[-1:] == ["^"]:
            result[-1] = f"(?:{start})"
        else:
            result.append(token)
    return result


def by_media_type(rule: Rule) -> Iterator[tuple[str, str]]:
    """Yields a pattern for `Accept` with each target. The first type that a request names wins."""
    types = [media for media in rule.targets if media != ANY_TYPE] if rule.varies else []
    others = "|".join(map(re.escape, types))
    for media in types:
        yield f"(?i:(?:(?!{others}).)*{re.escape(media)})", rule.targets[media]


def about_differences(rule: Rule, server: str, sees_escapes: bool = True) -> Iterator[Finding]:
    if sees_escapes and rule.match is Match.REGEX and re.search(r"[^!-~]", rule.pattern):
        problem = f"{server} sees a path escaped, so write a space as %20 and é as %C3%A9 for it"
        yield warning(rule.origin.file, problem, rule.origin.line)
    if rule.varies:
        problem = f"{server} knows no q-values, so the first of its types that a request names wins"
        yield warning(rule.origin.file, problem, rule.origin.line)
