"""Other servers search a path with a PCRE pattern. Our rules match a whole name, with one of RE2's."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lrn_core.rules.conditions import Clauses, Condition
from lrn_core.rules.patterns import (
    branches_of,
    compile_regex,
    end_of_group,
    escaped,
    is_capture,
    opens_group,
    tokens_of,
)
from lrn_core.rules.request import Subject
from lrn_core.rules.rule import Match

_STARTS, _ENDS = ("^", r"\A"), ("$", r"\z", r"\Z")
_ANY_CASE = "(?i)"


class NamePattern(NamedTuple):
    regex: str
    when: Clauses = ()  # for what a look-ahead ruled out
    slashed: int = 0  # the group that held the path's first slash, which a name lacks

    @property
    def as_condition(self) -> Condition:
        return Condition(
            Subject.PATH,
            f"^/{self.regex}$" if len(branches_of(tokens_of(self.regex))) == 1 else f"^/(?:{self.regex})$",
        )


def simplest(regex: str) -> tuple[Match, str]:
    """Returns a pattern as an exact name, if it is no more than that."""
    tokens = tokens_of(regex)
    if all(re.fullmatch(r"\\\W", token) or escaped(token) == token for token in tokens):
        return Match.EXACT, "".join(token[-1] for token in tokens)
    return Match.REGEX, regex


def below(folder: str, pattern: str, ignores_case: bool = False, captures_all: bool = False) -> NamePattern:
    """Converts a pattern that sees the rest of a path after `folder`, which ends in a slash unless empty.

    If it `captures_all`, a new first group has all that the pattern matched.
    """
    tokens, ignores_case = _without_flag(pattern, ignores_case)
    tokens, excluded = _without_lookaheads(tokens)
    tokens, branches = ["(", *tokens, ")"] if captures_all else tokens, []
    for branch in branches_of(tokens):
        is_anchored, rest = _unanchored(branch)
        rest = rest[2:] if is_anchored and rest[:2] in (["/", "?"], ["\\/", "?"]) else rest
        if is_anchored and _starts_with_slash(rest):
            if len(branches_of(tokens)) == 1:
                raise ValueError(
                    "it never applied: in .htaccess, a RewriteRule sees no slash before the path"
                )
            continue
        branches.append(("" if is_anchored else ".*?") + _to_the_end(rest))
    start, flag = escaped(folder), "i" if ignores_case else ""
    if folder and any(token in _STARTS for token in tokens_of("".join(branches))):
        raise ValueError("its ^ is not at the start of the pattern")
    when = tuple((Condition(Subject.PATH, f"^/{start}(?{flag}:{one})", is_negated=True),) for one in excluded)
    return NamePattern(_checked(start + _joined(branches, ignores_case, is_alone=not folder)), when)


def from_root(pattern: str) -> NamePattern:
    """Converts a pattern that sees the whole path, with its first slash."""
    tokens, ignores_case = _without_flag(pattern, ignores_case=False)
    converted = [_branch_from_root(*_unanchored(branch)) for branch in branches_of(tokens)]
    regex = _joined([branch for branch, _ in converted], ignores_case, is_alone=True)
    return NamePattern(_checked(regex), slashed=1 if converted[0][1] else 0)


def _branch_from_root(is_anchored: bool, tokens: list[str]) -> tuple[str, bool]:
    """Returns a branch less the first slash, and whether that was in its first group."""
    is_group = tokens[:1] == ["("] and _is_plain_group(tokens)
    opening, rest = (tokens[:1], tokens[1:]) if is_group else ([], tokens)
    if rest[:1] == ["."] and "".join(rest[1:2]).startswith(("*", "+")):
        return _to_the_end([*opening, ".", rest[1].replace("+", "*"), *rest[2:]]), is_group
    if is_anchored and rest[:2] in (["/", "?"], ["\\/", "?"]):
        return _to_the_end(opening + rest[2:]), is_group
    if _starts_with_slash(rest):
        return ("" if is_anchored else "(?:.*?/)??") + _to_the_end(opening + rest[1:]), is_group
    if is_anchored and tokens:
        raise ValueError("its pattern does not start with ^/, as every path does")
    return ".*?" + _to_the_end(tokens), False


def with_named_group(pattern: str, number: int, name: str) -> tuple[str, str] | None:
    """Returns a pattern in which a group has a name, and that name. Group 0 is all of it."""
    if not number:
        return f"(?P<{name}>{pattern})", name
    tokens = tokens_of(pattern)
    groups = [at for at, token in enumerate(tokens) if is_capture(token)]
    if number > len(groups):
        return None
    at = groups[number - 1]
    if tokens[at] != "(":
        return pattern, tokens[at].strip("(?P<>")
    return "".join([*tokens[:at], f"(?P<{name}>", *tokens[at + 1 :]]), name


def _without_flag(pattern: str, ignores_case: bool) -> tuple[list[str], bool]:
    tokens = tokens_of(pattern)
    flag = next((at for at, token in enumerate(tokens[:2]) if token == _ANY_CASE), None)
    return (tokens, ignores_case) if flag is None else (tokens[:flag] + tokens[flag + 1 :], True)


def _without_lookaheads(tokens: list[str]) -> tuple[list[str], list[str]]:
    """Takes out each `(?!…)` that follows the first `^`, which RE2 lacks, and returns their patterns too."""
    excluded = []
    while tokens[:2] == ["^", "(?!"] and len(branches_of(tokens)) == 1:
        end = end_of_group(tokens, 1)
        if any(map(is_capture, tokens[2:end])):  # which would change the numbers of the others
            break
        excluded.append("".join(tokens[2:end]))
        tokens = ["^", *tokens[end + 1 :]]
    return tokens, excluded


def _unanchored(tokens: list[str]) -> tuple[bool, list[str]]:
    """Says whether a pattern can only match at the start, and returns it without its `^`."""
    if tokens and tokens[0] in _STARTS:
        return True, tokens[1:]
    if not tokens or not opens_group(tokens[0]):
        return False, tokens
    end = end_of_group(tokens, 0)
    if tokens[1:end] == ["^", "|", "/"]:
        return True, ["(?:.*?/)??", tokens[0], *tokens[end:]]
    inner = list(map(_unanchored, branches_of(tokens[1:end])))
    if all(is_anchored for is_anchored, _ in inner):
        return True, [tokens[0], *[token for _, rest in inner for token in ("|", *rest)][1:], *tokens[end:]]
    return tokens[1:3] in ([".", "*"], [".", "+"]) and len(inner) == 1, tokens


def _starts_with_slash(tokens: Sequence[str]) -> bool:
    return (
        bool(tokens)
        and tokens[0] in ("/", "\\/")
        and not "".join(tokens[1:2]).startswith(("?", "*", "{", "+"))
    )


def _is_plain_group(tokens: list[str]) -> bool:
    """Says whether the first group has no alternatives, and is matched exactly once."""
    end = end_of_group(tokens, 0)
    return len(branches_of(tokens[1:end])) == 1 and not "".join(tokens[end + 1 : end + 2]).startswith(
        ("?", "*", "+", "{")
    )


def _to_the_end(tokens: list[str]) -> str:
    text = "".join("/" if token == "\\/" else token for token in tokens)
    if tokens and tokens[-1] in _ENDS:
        return text.removesuffix(tokens[-1])
    return text if text.endswith((".*", "(.*)", ".+", "(.+)")) and "\\." not in text[-5:] else text + ".*"


def _joined(branches: list[str], ignores_case: bool, is_alone: bool) -> str:
    regex = re.sub(r"^\.\*\?(?=\.\*)", "", "|".join(branches))
    if ignores_case and re.search(r"(?<!\\)[^\W\d_]", regex):
        return f"(?i:{regex})"
    return regex if len(branches) == 1 or is_alone else f"(?:{regex})"


def _checked(regex: str) -> str:
    compile_regex(regex)
    return regex
