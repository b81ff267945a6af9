"""mod_alias's `Redirect` and `RedirectMatch` as our rules."""

import re
from http import HTTPStatus

from lrn_core.htaccess import Directive
from lrn_core.rules.checks import checked_rule
from lrn_core.rules.patterns import compile_regex, escaped
from lrn_core.rules.rule import ANY_TYPE, REFUSALS, Match, Origin, Rule
from lrn_robot.formats.readers.apache.targets import status_named
from lrn_robot.formats.readers.patterns import from_root, simplest

#: With the status that each has unless it names another.
DIRECTIVES = {"redirect": 302, "redirectmatch": 302, "redirectpermanent": 301, "redirecttemp": 302}
AND_BELOW = "(/.*)?"


def alias_rule(directive: Directive, origin: Origin) -> Rule:
    """Converts a directive, or raises ValueError."""
    arguments = [argument.replace("\\\\", "\\") for argument in directive.arguments]
    named = status_named(arguments[0]) if arguments else None
    status, arguments = (named, arguments[1:]) if named else (DIRECTIVES[directive.name], arguments)
    if len(arguments) != (1 if status >= HTTPStatus.BAD_REQUEST else 2):
        raise ValueError(
            "Apache itself refuses it: it needs a path and a target, and can have no comment after them"
        )
    source, target = arguments[0], "" if status in REFUSALS else arguments[-1]
    if target and not re.match(r"/|\$\d|\w+:", target):
        raise ValueError("Apache itself refuses it, since its target is neither a URL nor starts with /")
    match, pattern, target = (
        _by_pattern(source, target) if directive.name == "redirectmatch" else _by_path(source, target)
    )
    return checked_rule(Rule(match, pattern, status, False, {ANY_TYPE: target} if target else {}, origin))


def _by_path(source: str, target: str) -> tuple[Match, str, str]:
    if not source.startswith("/") or "?" in source:
        raise ValueError("it never applied: its path must start with /, and Redirect sees no query")
    path = re.sub("//+", "/", source)[1:]
    if not path or path.endswith("/"):
        return Match.PREFIX, path, target
    return Match.REGEX, escaped(path) + AND_BELOW, target and target.replace("$", "%24") + "$1"


def _by_pattern(source: str, target: str) -> tuple[Match, str, str]:
    if "$0" in target and not source.startswith("^"):
        raise ValueError("a rule has no $0 for a part of the path")
    pattern = from_root(source)
    groups = compile_regex(pattern.regex).groups

    def reference(found: re.Match[str]) -> str:
        number = int(found[1]) if found[1] else None
        if number is None or number > groups:
            return "%24" if number is None else ""
        return f"/${number}" if number in (0, pattern.slashed) else f"${number}"

    # Apache escapes the path of this target, though not its query or fragment.
    path = re.split(r"[?#]", target)[0]
    filled = re.sub(r"\\\$|\$(\d)?", reference, path.replace("%", "%25") + target.removeprefix(path))
    match, text = (Match.REGEX, pattern.regex) if "$" in filled else simplest(pattern.regex)
    return match, text, filled
