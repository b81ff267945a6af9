"""Variables. What one holds may depend on the request, so a rule that uses it becomes one for each value."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import product
from math import prod
from typing import Any, NamedTuple, TypeVar

from lrn_core.rules.conditions import Clauses, implies
from lrn_core.rules.patterns import compile_regex
from lrn_core.rules.request import Subject
from lrn_core.rules.rule import Named, Piece
from lrn_robot.formats.readers.apache.guards import ALWAYS, NEVER, all_of, guard, unless
from lrn_robot.formats.readers.patterns import with_named_group

Text = list[Piece]
Values = Mapping[str, Text]

_MOST_CASES = 256
_SUBJECTS = {
    "accept": Subject.ACCEPT,
    "user-agent": Subject.AGENT,
    "accept-language": Subject.LANGUAGE,
    "request_uri": Subject.PATH,
}
_Outcome = TypeVar("_Outcome")


class Assignment(NamedTuple):
    when: Clauses
    value: Text | None  # None if it hangs on something that a rule cannot know
    is_certain: bool = False  # its conditions only capture


def subject_named(name: str) -> Subject | None:
    """Returns the subject for a header's name, or for `Request_URI`."""
    return _SUBJECTS.get(name.lower())


class Variables:
    """The assignments so far, of which the last that applies counts."""

    def __init__(self, inherited: "Variables | None" = None) -> None:
        self._of: dict[str, list[Assignment]] = dict(inherited._of) if inherited else {}

    def assign(self, name: str, assignment: Assignment) -> None:
        earlier = self._of.get(name.lower(), []) if assignment.when and not assignment.is_certain else []
        self._of[name.lower()] = [assignment, *earlier]

    def read_set_env_if(self, arguments: list[str], ignores_case: bool, folder: str) -> None:
        """Takes in a `SetEnvIf`, or raises ValueError, after which its variables are unknown."""
        attribute, pattern, *settings = arguments
        pairs = [setting.partition("=") for setting in settings]
        try:
            for name, equals, written in pairs:
                value = written if equals else "" if name.startswith("!") else "1"
                if subject := subject_named(attribute):
                    own, text = _with_captures(pattern, value, name)
                    is_certain = subject is Subject.PATH and _covers(pattern, folder)
                    when = ALWAYS if is_certain and own == pattern else guard(subject, own, ignores_case)
                    self.assign(name.lstrip("!"), Assignment(when, text, is_certain))
                elif found := compile_regex(pattern).search(self._constant(attribute)):
                    self.assign(name.lstrip("!"), Assignment(ALWAYS, _filled(value, found)))
        except ValueError:
            for name, _, _ in pairs:
                self.assign(name.lstrip("!"), Assignment(ALWAYS, None))
            raise

    def _constant(self, name: str) -> str:
        [(when, value, _), *_] = self._of.get(name.lower()) or [Assignment(ALWAYS, None)]
        if when or value is None or not all(isinstance(piece, str) for piece in value):
            raise ValueError(f"a rule cannot depend on {name}")
        return "".join(map(str, value))

    def cases(
        self, names: list[str], decide: Callable[[Values], tuple[Clauses, _Outcome]]
    ) -> Iterator[tuple[Clauses, _Outcome]]:
        """Yields what `decide` makes of each choice of values, and when that holds. The first to hold counts.

        So a case need not rule out an earlier one that would have applied.
        """
        options = [self._options(name) for name in names]
        if prod(map(len, options)) > _MOST_CASES:
            raise ValueError("its variables have too many values")
        decided: dict[tuple[int, ...], Clauses] = {}
        for choice in product(*(range(len(its)) for its in options)):
            chosen = [its[at] for its, at in zip(options, choice, strict=True)]
            needed, outcome = decide({name: one.value or [] for name, one in zip(names, chosen, strict=True)})
            decided[choice] = needed
            ruled_out = (
                unless(options[variable][earlier].when)
                for variable, at in enumerate(choice)
                for earlier in range(at)
                if not implies(needed, decided[(*choice[:variable], earlier, *choice[variable + 1 :])])
            )
            if (
                needed != NEVER
                and (when := all_of(*(one.when for one in chosen), needed, *ruled_out)) != NEVER
            ):
                yield when, outcome

    def _options(self, name: str) -> list[Assignment]:
        options = self._of.get(name, [])
        if any(one.value is None for one in options):
            raise ValueError(f"it uses the variable {name.upper()}, whose line was not carried over")
        is_always_set = options and (options[-1].is_certain or not options[-1].when)
        return options if is_always_set else [*options, Assignment(ALWAYS, [])]


def _covers(pattern: str, folder: str) -> bool:
    """Says whether a pattern is plainly found in every path of a folder, as `^/pigs/(.*)$` is in `pigs/`."""
    found = re.fullmatch(r"\^(/[\w/-]*)(?:(?:\.\*|\(\.\*\))\$?)?", pattern)
    return found is not None and f"/{folder}".startswith(found[1])


def _filled(value: str, found: Any) -> Text:
    groups = [found[0], *found.groups("")]
    return [re.sub(r"\$(\d)", lambda number: "".join(groups[int(number[1]) :][:1]), value)]


def _with_captures(pattern: str, value: str, variable: str) -> tuple[str, Text]:
    """Returns a `SetEnvIf`'s pattern with names for the groups that its value uses, and that value."""
    text: Text = []
    for at, part in enumerate(re.split(r"(?<!\\)\$(\d)", value)):
        if not at % 2:
            text.append(re.sub(r"\\([$&\\])", r"\1", part))
        elif named := with_named_group(pattern, int(part), group_name(variable, part)):
            pattern = named[0]
            text.append(Named(named[1]))
    return pattern, text


def group_name(variable: str, number: object) -> str:
    return re.sub(r"\W", "_", f"{variable.lower()}{number}", flags=re.ASCII)
