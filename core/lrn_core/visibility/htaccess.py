"""Which files an `.htaccess` keeps from an anonymous reader.

This answers that one question, and errs towards hiding. It does not follow rewrites or redirects.
"""

import fnmatch
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import regex

from lrn_core import limits
from lrn_core.addresses.paths import INDEX, is_page, leaf_of
from lrn_core.errors import HidingError
from lrn_core.htaccess import directives_in

_REFUSALS = ("401", "403", "404", "410", "gone")
_REFUSING_FLAGS = {"f", "forbidden", "g", "gone", *(f"{r}={s}" for r in ("r", "redirect") for s in _REFUSALS)}
_RUNS_PROGRAMS = re.compile("cgi|php|wsgi|perl|python|proxy:", re.IGNORECASE)
_ANONYMOUS_REQUEST = {
    "%{REQUEST_METHOD}": "GET",
    "%{HTTP_USER_AGENT}": "Mozilla/5.0",
    "%{REMOTE_ADDR}": "192.0.2.1",
    **dict.fromkeys(["%{HTTP_REFERER}", "%{HTTP_COOKIE}", "%{QUERY_STRING}", "%{REMOTE_USER}"], ""),
}
_PATH_VARIABLES = ("%{REQUEST_URI}", "%{REQUEST_FILENAME}", "%{SCRIPT_FILENAME}")


class _Regex(NamedTuple):
    """A regular expression, which `!` may negate."""

    pattern: "regex.Pattern[str]"
    is_negated: bool = False

    @classmethod
    def of(cls, written: str, ignores_case: bool = False) -> "_Regex":
        pattern = written.removeprefix("!")
        exact = {"-f": "", "-d": "(?!)"}.get(
            pattern, f"^{regex.escape(pattern[1:])}$" if pattern[:1] == "=" else pattern
        )
        return cls(regex.compile(exact, regex.IGNORECASE if ignores_case else 0), written.startswith("!"))

    def holds(self, text: str) -> bool:
        return bool(self.pattern.search(text, timeout=limits.READER_SECONDS)) != self.is_negated


class _Condition(NamedTuple):
    variable: str
    test: _Regex
    is_alternative: bool  # [OR]

    def holds(self, url_path: str, unknown: str | None) -> bool:
        """Says whether it is met. `unknown` stands for what only a real request has; None fails."""
        value = (
            url_path if self.variable in _PATH_VARIABLES else _ANONYMOUS_REQUEST.get(self.variable, unknown)
        )
        if self.variable == "%{THE_REQUEST}":
            value = f"GET {url_path} HTTP/1.1"
        return value is not None and self.test.holds(value)


class _Rewrite(NamedTuple):
    test: _Regex
    conditions: list[_Condition]
    refuses: bool  # or else it ends the rules, and leaves the path as it is

    def applies(self, path: str, url_path: str) -> bool:
        """Says whether it applies. A refusal that may not hold counts only if it singles out some files."""
        is_doubtful = self.refuses and not self._holds(INDEX, f"/{INDEX}", unknown="")
        return self._holds(path, url_path, unknown="" if is_doubtful else None)

    def _holds(self, path: str, url_path: str, unknown: str | None) -> bool:
        is_met = False
        for condition in self.conditions:
            is_met = is_met or condition.holds(url_path, unknown)
            if not condition.is_alternative:
                if not is_met:
                    return False
                is_met = False
        return self.test.holds(path)


@dataclass
class _Scope:
    """The whole folder, or the files of one `<Files>` section."""

    names: _Regex | None = None
    requirements: list[bool] = field(default_factory=list)  # for each, whether an anonymous reader meets it
    needs_all: bool = False
    order: str = ""
    for_all: set[str] = field(default_factory=set)  # `allow` and `deny`
    runs_programs: bool = False

    def meets_requirements(self) -> bool:
        return all(self.requirements) if self.needs_all else any(self.requirements)

    def is_allowed_by_order(self) -> bool:
        if self.order == "allow,deny":
            return self.for_all == {"allow"}
        return self.for_all != {"deny"}


class AccessRules:
    """The access rules of one `.htaccess` file."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._scopes = [_Scope()]
        self._refused_urls: list[_Regex] = []
        self._rewrites: list[_Rewrite] = []
        self._conditions: list[_Condition] = []
        self._program_suffixes: set[str] = set()
        self._paths_setting: dict[str, list[_Regex]] = defaultdict(list)  # for each variable
        self._denied_variables: list[str] = []
        self._open: list[_Scope | None] = [self._scopes[0]]  # None for a section that does not apply
        for line, name, arguments in directives_in(_read(file)):
            try:
                self._read(name.lower(), arguments)
            except (regex.error, IndexError, ValueError):
                cause = f"cannot tell which files this `{name}` hides"
                raise HidingError(cause, "Correct it.", file=file, line=line) from None
        self._refused_urls += [test for name in self._denied_variables for test in self._paths_setting[name]]

    def denies(self, path: str, url_path: str, is_folder_opened: bool) -> bool:
        """Says whether the rules deny a file to an anonymous reader.

        `path` counts from this file's folder. `is_folder_opened` waives what holds for all of it.
        """
        name = leaf_of(path)
        try:
            scopes = [s for s in self._scopes if (s.names.holds(name) if s.names else not is_folder_opened)]
            rewrite = next((rule for rule in self._rewrites if rule.applies(path, url_path)), None)
            is_refused = (rewrite and rewrite.refuses) or any(
                url.holds(url_path) for url in self._refused_urls
            )
        except TimeoutError:
            return True
        required = [scope.meets_requirements() for scope in scopes if scope.requirements]
        ordered = [scope.is_allowed_by_order() for scope in scopes if scope.order or scope.for_all]
        is_run = (
            any(scope.runs_programs for scope in scopes)
            or Path(name).suffix.lower() in self._program_suffixes
        )
        # Of each kind of rule, the last section that has any decides.
        return bool(is_refused) or not all(required[-1:] + ordered[-1:]) or (is_run and not is_page(name))

    def _read(self, directive: str, arguments: list[str]) -> None:
        scope = self._open[-1]
        if directive.startswith("</"):
            del self._open[max(1, len(self._open) - 1) :]
        elif directive.startswith("<"):
            self._open.append(scope and self._section(scope, directive[1:], arguments))
        elif scope and directive.startswith(("rewrite", "redirect", "setenvif")):
            self._read_routing(directive, arguments)
        elif scope:
            self._read_access(scope, directive, [argument.lower() for argument in arguments])

    def _section(self, outer: _Scope, kind: str, arguments: list[str]) -> _Scope | None:
        if kind in ("files", "filesmatch"):
            is_regex = kind == "filesmatch" or arguments[0] == "~"
            pattern = arguments[-1] if is_regex else f"^{fnmatch.translate(arguments[0])}"
            self._scopes.append(_Scope(_Regex(regex.compile(pattern))))
            return self._scopes[-1]
        # We cannot tell which branch a reader takes, so each must let an anonymous reader in.
        outer.needs_all = outer.needs_all or kind in ("requireall", "if", "elseif", "else")
        is_skipped = {
            "ifmodule": "".join(arguments).startswith("!"),
            "limit": "GET" not in arguments,
            "limitexcept": "GET" in arguments,
            "requirenone": True,
        }
        return None if is_skipped.get(kind) else outer

    def _read_access(self, scope: _Scope, directive: str, arguments: list[str]) -> None:
        if directive == "require" and arguments[0] != "not":
            scope.requirements.append(arguments == ["all", "granted"] or "get" in arguments[1:])
        elif directive == "require" and arguments[1] == "env":
            self._denied_variables += arguments[2:]
        elif directive == "deny" and "all" not in arguments:
            self._denied_variables += [word.removeprefix("env=") for word in arguments]
        elif directive == "order":
            scope.order = "".join(arguments)
        elif directive in ("allow", "deny") and "all" in arguments:
            scope.for_all.add(directive)
        elif directive in ("sethandler", "forcetype"):
            scope.runs_programs = bool(_RUNS_PROGRAMS.search(arguments[0]))
        elif directive in ("addhandler", "addtype") and _RUNS_PROGRAMS.search(arguments[0]):
            self._program_suffixes.update(f".{suffix.lstrip('.')}" for suffix in arguments[1:])

    def _read_routing(self, directive: str, arguments: list[str]) -> None:
        flags = set("".join(arguments[2:]).lower().strip("[]").split(","))
        ignores_case = not flags.isdisjoint(("nc", "nocase"))
        if directive == "rewritecond":
            test = _Regex.of(arguments[1], ignores_case)
            self._conditions.append(_Condition(arguments[0], test, not flags.isdisjoint(("or", "ornext"))))
        elif directive == "rewriterule":
            conditions, self._conditions = self._conditions, []
            refuses = not flags.isdisjoint(_REFUSING_FLAGS)
            if refuses or (arguments[1] == "-" and not flags.isdisjoint(("l", "last", "end"))):
                self._rewrites.append(_Rewrite(_Regex.of(arguments[0], ignores_case), conditions, refuses))
        elif directive.startswith("setenvif") and arguments[0].lower() == "request_uri":
            test = _Regex.of(arguments[1], directive.endswith("nocase"))
            for setting in arguments[2:]:
                variable, _, _ = setting.partition("=")
                self._paths_setting[variable.lower()].append(test)
        elif directive in ("redirect", "redirectmatch") and arguments[0].lower() in _REFUSALS:
            prefix = f"^{regex.escape(arguments[1].rstrip('/'))}(/|$)"
            self._refused_urls.append(
                _Regex(regex.compile(prefix if directive == "redirect" else arguments[1]))
            )


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise HidingError(f"cannot tell which files it hides: {error.strerror}", file=file) from None
