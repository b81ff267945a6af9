"""Names that a rule's pattern matches, and requests that meet its conditions, with which to try it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, product

from lrn_core.lookup.rule_index import holds
from lrn_core.rules.patterns import branches_of, compile_regex, end_of_group, opens_group, tokens_of
from lrn_core.rules.request import ANYONE, Request, Subject
from lrn_core.rules.rule import Match, Rule

_MOST = 64  # examples of one pattern
_CHARACTERS = "a1Z-._/é~ "
_QUANTIFIER = re.compile(r"([?*+]|\{(\d+)(,\d*)?\})[?+]?")
_BROWSER = Request("text/html,application/xhtml+xml,*/*;q=0.8", "Mozilla/5.0", "en")
_ANY_REST = "~ 0/é.x"  # what only a rule for everything below a start would match


def names_for(rule: Rule) -> tuple[list[str], bool]:
    """Returns names that a rule matches, and whether those are all that it does."""
    if rule.match is Match.REGEX:
        names, are_all = texts_for(rule.pattern)
    else:
        names, are_all = [rule.pattern], rule.match is Match.EXACT
        names += [] if are_all else [f"{rule.pattern}1", rule.pattern + _ANY_REST]
    return (names + [name.swapcase() for name in names] if rule.ignore_case else names), are_all


def request_for(rule: Rule, name: str) -> Request | None:
    """Returns a request for a name that meets a rule's conditions, if one comes to mind."""
    wanted = [
        one
        for clause in rule.when
        for one in clause
        if not one.is_negated and one.subject is not Subject.PATH
    ]
    single = [
        ANYONE._replace(**{str(one.subject): text})
        for one in wanted
        for text in texts_for(one.pattern)[0][:1]
    ]
    both = Request(*(max(values) for values in zip(ANYONE, *single, strict=True)))
    return next((one for one in (ANYONE, *single, both, _BROWSER) if holds(rule.when, name, one)), None)


@lru_cache(1 << 12)
def texts_for(regex: str) -> tuple[list[str], bool]:
    """Returns texts that match a pattern, the plainest first, and whether those are all."""
    tokens = tokens_of(regex)
    texts = list(islice(_texts(tokens), _MOST + 1))
    is_open = any(re.match(r"[*+.\[]|\{.*,|\\[a-zA-Z]|\(\?\w*i", token) for token in tokens)
    matches = compile_regex(regex).fullmatch
    return list(dict.fromkeys(filter(matches, texts))), not is_open and len(texts) <= _MOST


def _texts(tokens: list[str]) -> Iterator[str]:
    for branch in branches_of(tokens):
        parts = list(_parts(branch))
        # A few in which every part changes, since a product would first run through its last part.
        yield from (
            "".join(part[turn % len(part)] for part in parts)
            for turn in range(max(map(len, parts), default=0))
        )
        yield from map("".join, islice(product(*parts), _MOST + 1))


def _parts(tokens: list[str]) -> Iterator[list[str]]:
    at = 0
    while at < len(tokens):
        end = end_of_group(tokens, at) if opens_group(tokens[at]) else at
        texts = (
            list(dict.fromkeys(islice(_texts(tokens[at + 1 : end]), _MOST)))
            if end > at
            else _characters(tokens[at])
        )
        at = end + 1
        if repeat := _QUANTIFIER.fullmatch("".join(tokens[at : at + 1])):
            texts, at = _repeated(texts, repeat), at + 1
        yield texts or [""]


def _repeated(texts: list[str], repeat: re.Match[str]) -> list[str]:
    if repeat[2]:
        return [text * int(repeat[2]) for text in texts]
    longer = [] if repeat[1] == "?" else ["".join(texts[:_MOST])]
    return [*texts, *longer] + ([] if repeat[1] == "+" else [""])


@lru_cache(1 << 10)
def _characters(token: str) -> list[str]:
    if token in ("^", "$", r"\A", r"\z", r"\b", r"\B") or token.startswith("("):
        return [""]
    if len(token) == 1 and token != ".":
        return [token]
    matches = compile_regex(token).fullmatch
    return list(filter(matches, _CHARACTERS)) or list(filter(matches, token))[-1:] or [" "]
