"""`lrn check`."""

import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lrn_console.cli.options import exclude_option, format_option, host_options, patterns, subject_of
from lrn_console.cli.output import FOUND_ERRORS, emit, json_option, progress_bar, say
from lrn_console.wording import count, place
from lrn_core import home
from lrn_robot.check.flaws import Flaw, by_target
from lrn_robot.support.findings import Severity

if TYPE_CHECKING:
    from lrn_robot.check.check import Report
    from lrn_robot.site.subject import Subject

_USES_SHOWN = 5
_ANNOTATIONS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.UNKNOWN: "notice"}


@click.command()
@click.argument("target")
@click.option("--external", is_flag=True, help="Also check links to other sites.")
@click.option("--fix", is_flag=True, help="First apply the fixes that the name table is sure of.")
@click.option(
    "--ignore", multiple=True, metavar="PATTERN", help="Skip links with this text; * is a wildcard."
)
@exclude_option
@host_options
@click.option("--strict", is_flag=True, help="Exit 1 on a warning too.")
@format_option("github", help="`github` writes annotations for GitHub Actions.")
@click.option("--verbose", "-v", is_flag=True, help="List every link to each broken target.")
@json_option
@click.pass_context
def check(
    ctx: click.Context,
    /,
    target: str,
    external: bool,
    fix: bool,
    ignore: tuple[str, ...],
    exclude: tuple[str, ...],
    strict: bool,
    style: str,
    verbose: bool,
    as_json: bool,
    **host: Any,
) -> None:
    """Find the links that a reader would find broken.

    TARGET is an infostructure, a folder, a page or a URL.
    """
    from lrn_robot.check import check as checking
    from lrn_robot.site.scope import Scope

    subject = subject_of(ctx.obj, target, host)
    scope = Scope(exclude=patterns(exclude, "--exclude"), ignore=ignore)
    with progress_bar() as progress:
        fixed = checking.fix(subject, scope, progress) if fix else []
        report = checking.check(subject, scope, external, progress)
    for flaw in fixed:
        say(f"Fixed {place(flaw.page, flaw.line)}: {flaw.link} -> {flaw.fix}", aside=True)
    if as_json or style == "json":
        for flaw in report.flaws:
            emit(flaw._asdict())
    else:
        if style == "github":
            _annotate(report.flaws, subject)
        else:
            _say_by_target(report.flaws, verbose)
        _say_totals(report, external)
    has_failed = report.count(Severity.ERROR) or (strict and report.count(Severity.WARNING))
    ctx.exit(FOUND_ERRORS if has_failed else 0)


def _say_by_target(flaws: list[Flaw], verbose: bool) -> None:
    for group in by_target(flaws):
        say(f"{group[0].severity}: {group[0].target}: {group[0].problem}", bold=True)
        uses = [flaw for flaw in group if flaw.link]
        for flaw in uses if verbose else uses[:_USES_SHOWN]:
            say(f"  {place(flaw.page, flaw.line)}: {flaw.link}{_advice(flaw)}")
        if not verbose and len(uses) > _USES_SHOWN:
            say(f"  and {len(uses) - _USES_SHOWN:,} more (--verbose lists them all)")


def _say_totals(report: "Report", external: bool) -> None:
    broken = len({flaw.target for flaw in report.flaws if flaw.severity is Severity.ERROR})
    errors = count(report.count(Severity.ERROR), "error")
    if broken:
        errors += f" at {count(broken, 'target')}"
    others = f"{count(report.count(Severity.WARNING), 'warning')}, {report.count(Severity.UNKNOWN):,} unknown"
    checked = []
    if report.pages or not report.rules:
        checked += [count(report.pages, "page"), count(report.links, "link")]
    if report.rules or report.tests:
        checked += [count(report.rules, "rule"), count(report.tests, "test")]
    say(f"{', '.join(checked)}: {errors}, {others}", bold=True)
    if sure := sum(1 for flaw in report.flaws if flaw.sure):
        say(f"--fix would mend {count(sure, 'link')}.")
    if report.outside and not external:
        say(f"--external would also check {count(report.outside, 'URL')} on other sites.")


def _annotate(flaws: list[Flaw], subject: "Subject") -> None:
    def escaped(text: str, special: str = "") -> str:
        return text.translate({ord(character): f"%{ord(character):02X}" for character in f"%\r\n{special}"})

    folder, infostructure = subject.folder, subject.infostructure
    for flaw in flaws:
        message = f"{flaw.link or flaw.page}: {flaw.problem}{_advice(flaw)}"
        file = folder.root / flaw.page if folder else None
        if infostructure and flaw.page == infostructure.settings_file.name:
            file = infostructure.settings_file
        if file:
            line = f",line={flaw.line}" if flaw.line else ""
            where = f" file={escaped(os.path.relpath(file), ':,')}{line}"
        else:
            where, message = "", f"{place(flaw.page, flaw.line)}: {message}"
        say(f"::{_ANNOTATIONS[flaw.severity]}{where}::{escaped(message)}")


def _advice(flaw: Flaw) -> str:
    return f" -> {flaw.fix}" if flaw.sure else f" (perhaps {flaw.fix})" if flaw.fix else ""


@click.command()
@click.argument("name")
@click.option(
    "--update", multiple=True, metavar="PATTERN", help="Lock again the links with this text; '*' is for all."
)
@json_option
@click.pass_obj
def lock(directory: Path, /, name: str, update: tuple[str, ...], as_json: bool) -> None:
    """Remember what each link to another site leads to.

    `lrn check --external` can then tell when that content has moved, and find it again.
    """
    from lrn_robot.check.locking import LockState, lock

    infostructure = home.find(directory, name)
    with progress_bar() as progress:
        outcomes = lock(subject_of(directory, infostructure.name, {}), update, progress)
    for outcome in outcomes:
        if as_json:
            emit(outcome._asdict())
        elif outcome.state is LockState.FAILED:
            say(f"Could not lock {outcome.link}: {outcome.problem}")
    if not as_json:
        states = Counter(outcome.state for outcome in outcomes)
        totals = ", ".join(f"{states[state]:,} {state}" for state in LockState if states[state])
        say(f"{infostructure.links_file.name}: {totals or 'no page links to another site'}", bold=True)


COMMANDS = (check, lock)
