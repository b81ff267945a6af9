"""One `RewriteRule` with its `RewriteCond`s: when it applies, and what its substitution comes to."""

import re
from typing import NamedTuple

from lrn_core.htaccess import Directive
from lrn_core.rules.conditions import Clauses
from lrn_core.rules.patterns import compile_regex, escaped
from lrn_core.rules.request import Subject
from lrn_core.rules.rule import Named, Origin
from lrn_robot.formats.readers.apache.guards import ALWAYS, NEVER, all_of, any_of, guard, unless
from lrn_robot.formats.readers.apache.variables import Text, Values, group_name, subject_named
from lrn_robot.formats.readers.patterns import with_named_group

WHOLE_NAME = -1  # among the numbers of a pattern's groups, of which 0 is only what it matched

_REFERENCE = re.compile(r"\\(.)|([$%])(\d)|%\{([^}]*)\}|(\$\{)", re.DOTALL)
_SUBJECTS = {
    "HTTP_ACCEPT": Subject.ACCEPT,
    "HTTP_USER_AGENT": Subject.AGENT,
    "REQUEST_URI": Subject.PATH,
    "QUERY_STRING": Subject.QUERY,
}
_CONSTANTS = {"REQUEST_METHOD": "GET", "IS_SUBREQ": "false"}
_ABOUT_THE_HOST = (
    "HTTPS",
    "HTTP_HOST",
    "SERVER_NAME",
    "SERVER_PORT",
    "REQUEST_SCHEME",
    "HTTP:X-FORWARDED-PROTO",
)
_FILE_TESTS = ("-f", "-d", "-s", "-l", "-L", "-h", "-F")
_LONG_FLAGS = {
    "chain": "c",
    "env": "e",
    "forbidden": "f",
    "gone": "g",
    "last": "l",
    "next": "n",
    "nocase": "nc",
    "noescape": "ne",
    "nosubreq": "ns",
    "ornext": "or",
    "passthrough": "pt",
    "proxy": "p",
    "qsappend": "qsa",
    "qsdiscard": "qsd",
    "redirect": "r",
    "skip": "s",
    "type": "t",
}


class Flags(NamedTuple):
    values: dict[str, str]  # by their short names
    settings: list[str]  # of variables, as `NAME:VALUE`

    @classmethod
    def of(cls, arguments: list[str]) -> "Flags":
        """Reads the third argument, if there is one. Apache passes over any more."""
        written = arguments[2] if len(arguments) > 2 else "[]"
        if not (written.startswith("[") and written.endswith("]")):
            raise ValueError(f"Apache itself refuses it, since {written} is no list of flags in brackets")
        pairs = [flag.strip().partition("=") for flag in written[1:-1].split(",") if flag.strip()]
        named = [(_LONG_FLAGS.get(key.lower(), key.lower()), value) for key, _, value in pairs]
        return cls(dict(named), [value for key, value in named if key == "e"])

    def has(self, *names: str) -> bool:
        return any(name in self.values for name in names)


class Rewrite(NamedTuple):
    """A `RewriteRule` as it is written."""

    origin: Origin
    arguments: list[str]
    conditions: list[Directive]

    @property
    def flags(self) -> Flags:
        if len(self.arguments) < 2:
            raise ValueError("Apache itself refuses it, since it has no substitution")
        return Flags.of(self.arguments)

    @property
    def variables(self) -> list[str]:
        """The names of those that it reads."""
        texts = [*self.arguments[1:], *(text for one in self.conditions for text in one.arguments[:1])]
        return list(dict.fromkeys(re.findall(r"%\{env:([^}]*)\}", " ".join(texts).lower())))


class _Test(NamedTuple):
    """A `RewriteCond` for given values. One with no subject is decided already."""

    subject: Subject | None
    pattern: str
    flags: Flags
    is_negated: bool
    groups: list[str] | None = None  # of one that is decided, if it matched


class Evaluation:
    """A rule's conditions and texts, once its variables have values. Expand texts before asking `when`."""

    def __init__(self, rewrite: Rewrite, values: Values) -> None:
        self._values = values
        self._tests: list[_Test] = []
        for condition in rewrite.conditions:
            try:
                self._tests.append(self._test(condition.arguments))
            except ValueError as error:
                raise ValueError(f"{error} (line {condition.line})") from None

    @property
    def when(self) -> Clauses:
        clauses, alternatives = [], []
        for test in self._tests:
            found = guard(test.subject, test.pattern, test.flags.has("nc")) if test.subject else ALWAYS
            found = NEVER if not test.subject and test.groups is None else found
            alternatives.append(unless(found) if test.is_negated else found)
            if not test.flags.has("or"):
                clauses.append(any_of(*alternatives))
                alternatives = []
        return all_of(*clauses)  # a last [OR] holds in any case

    def expand(self, template: str) -> Text:
        """Returns a text with its variables put in. A group of the rule's own pattern stays a number."""
        text: Text = []
        position = 0
        for found in _REFERENCE.finditer(template):
            text.append(template[position : found.start()])
            position = found.end()
            letter, sign, number, variable, map_ = found.groups()
            if map_:
                raise ValueError("it uses a RewriteMap")
            if variable is not None:
                text += self._variable(variable)
            else:
                text += (
                    [letter]
                    if letter
                    else [int(number)]
                    if sign == "$"
                    else self._back_reference(int(number))
                )
        return [*text, template[position:]]

    def _variable(self, name: str) -> Text:
        if name.lower().startswith("env:"):
            return self._values[name.lower().removeprefix("env:")]
        if name == "REQUEST_URI":
            return ["/", WHOLE_NAME]
        if name in _CONSTANTS:
            return [_CONSTANTS[name]]
        if name.upper() in _ABOUT_THE_HOST:
            raise ValueError("it depends on the host or the scheme, which is for the web server to do")
        raise ValueError(f"a rule cannot depend on %{{{name}}}")

    def _back_reference(self, number: int) -> Text:
        """Returns a group of the last condition that matched, which may be any of the last alternatives."""
        matching = [
            at for at, test in enumerate(self._tests) if not test.is_negated and (test.subject or test.groups)
        ]
        if not matching:
            return []
        last = self._tests[matching[-1]]
        if last.groups:
            return [*last.groups[number : number + 1]]
        name = group_name(str(last.subject), number)
        for at in reversed(matching):
            test = self._tests[at]
            if at != matching[-1] and not (test.flags.has("or") and test.subject):
                break
            if named := with_named_group(test.pattern, number, name):
                self._tests[at], name = test._replace(pattern=named[0]), named[1]
        return [Named(name)] if any(f"<{name}>" in test.pattern for test in self._tests) else []

    def _test(self, arguments: list[str]) -> _Test:
        if len(arguments) < 2:
            raise ValueError("Apache itself refuses a RewriteCond with no pattern")
        tested, pattern = arguments[:2]
        flags, is_negated, pattern = Flags.of(arguments), pattern.startswith("!"), pattern.removeprefix("!")
        if pattern in _FILE_TESTS and tested.upper() in ("%{REQUEST_FILENAME}", "%{SCRIPT_FILENAME}"):
            return _Test(None, "", flags, is_negated)  # rules apply only where there is no file
        if tested == "expr" or re.match(r"[<>]|-(?:[a-zA-Z]$|eq|ne|[lg][te])", pattern):
            raise ValueError(f"a rule cannot make the test {pattern}")
        if pattern.startswith("="):
            pattern = "^$" if pattern == '=""' else f"^{escaped(pattern[1:])}$"
        if subject := _subject_of(tested):
            return _Test(subject, pattern, flags, is_negated)
        parts = self.expand(tested)
        if not all(isinstance(part, str) for part in parts):
            raise ValueError(f"a rule cannot test {tested}")
        found = compile_regex(f"(?i){pattern}" if flags.has("nc") else pattern).search(
            "".join(map(str, parts))
        )
        return _Test(None, pattern, flags, is_negated, [found[0], *found.groups("")] if found else None)


def _subject_of(tested: str) -> Subject | None:
    name = tested[2:-1] if re.fullmatch(r"%\{[^}]*\}", tested) else ""
    return subject_named(name[5:]) if name.upper().startswith("HTTP:") else _SUBJECTS.get(name)
