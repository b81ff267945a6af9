"""`lrn check`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lrn_console.cli.options import exclude_option, format_option, host_options, patterns, subject_of
from lrn_console.cli.output import FOUND_ERRORS, emit, json_option, progress_bar, say
from lrn_console.wording import count, place, written_at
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
@click.option("--fix", is_flag=True, help="Apply the sure fixes. If `sources` is set, edit the sources.")
@click.option(
    "--ignore", multiple=True, metavar="PATTERN", help="Skip links with this text; * is a wildcard."
)
@click.option(
    "--baseline",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Fail only on findings that are not in this earlier output of --json.",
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
    baseline: Path | None,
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
    earlier = None
    if baseline:  # a bad one is refused before the check, and not after it
        from lrn_robot.check.baseline import Baseline

        earlier = Baseline(baseline)
    with progress_bar() as progress:
        if fix:
            from lrn_robot.check import fixing

            subject, report, written = fixing.fix(subject, scope, external, progress)
        else:
            report, written = checking.check(subject, scope, external, progress), {}
    if fix:
        _say_fixes(written, report)
    everything = report.flaws
    known = earlier.known_among(everything, report.pages, subject.infostructure) if earlier else set()
    report.flaws = [flaw for flaw in everything if flaw not in known]
    if as_json or style == "json":
        absent = () if subject.settings.sources else ("source", "source_line", "source_link", "source_fix")
        for flaw in everything:
            fields = {name: value for name, value in flaw._asdict().items() if name not in absent}
            emit(fields | {"known": flaw in known} if baseline else fields)
    else:
        if style == "github":
            _annotate(report.flaws, subject)
        else:
            _say_by_target(report, verbose)
        _say_totals(report, external, fix)
        if known:
            say(f"Not listed, since the baseline has them: {count(len(known), 'finding')}.")
    has_failed = report.count(Severity.ERROR) or (strict and report.count(Severity.WARNING))
    ctx.exit(FOUND_ERRORS if has_failed else 0)


def _say_fixes(written: dict[Flaw, str], report: "Report") -> None:
    for line in dict.fromkeys(
        f"Fixed {written_at(flaw)}: {flaw.written} -> {fix}" for flaw, fix in written.items()
    ):
        say(line, aside=True)
    for flaw in report.flaws if report.tracer else ():
        if flaw.sure:
            why = "how to write the fix there" if flaw.source else "where it was written"
            say(
                f"Left {written_at(flaw)}: {flaw.written}, as it is not certain {why}.",
                aside=True,
            )
    if written and report.tracer:
        say("Generate the site again, to see the fixes in its pages.", aside=True)


def _say_by_target(report: "Report", verbose: bool) -> None:
    for group in by_target(report.flaws):
        say(f"{group[0].severity}: {group[0].target}: {group[0].problem}", bold=True)
        uses = list(dict.fromkeys(_use_of(flaw, report) for flaw in group if flaw.link))
        if not verbose and len(uses) > _USES_SHOWN:
            uses[_USES_SHOWN:] = [f"  and {len(uses) - _USES_SHOWN:,} more (--verbose lists them all)"]
        if uses:
            say("\n".join(uses))


def _use_of(flaw: Flaw, report: "Report") -> str:
    page = f" (in {flaw.page})" if flaw.source else " (source not certain)" if report.tracer else ""
    return f"  {written_at(flaw)}{page}: {flaw.written}{_advice(flaw)}"


def _say_totals(report: "Report", external: bool, has_fixed: bool) -> None:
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
    sure = sum(1 for flaw in report.flaws if flaw.sure and (flaw.source_fix or not report.tracer))
    if sure and not has_fixed:
        say(f"--fix would mend {count(sure, 'link')}.")
    if report.outside and not external:
        say(f"--external would also check {count(report.outside, 'URL')} on other sites.")


def _annotate(flaws: list[Flaw], subject: "Subject") -> None:
    from lrn_robot.check.repository import Repository

    def escaped(text: str, special: str = "") -> str:
        return text.translate({ord(character): f"%{ord(character):02X}" for character in f"%\r\n{special}"})

    folder, infostructure = subject.folder, subject.infostructure
    repository = Repository(subject.directory)
    settings = infostructure.settings_file if infostructure else None
    for flaw in flaws:
        link = flaw.written or flaw.target
        message = f"{place(flaw.page, flaw.line)}: {link}: {flaw.problem}{_advice(flaw)}"
        file = settings if settings and flaw.page == settings.name else folder and folder.root / flaw.page
        name, line = flaw.source, flaw.source_line
        if not name and file and repository.has(file):
            name, line = repository.name_of(file), flaw.line
        elif not name and settings:  # GitHub shows an annotation only on a file that it has
            name, line = repository.name_of(settings), subject.settings.line_of("base")
        where = f" file={escaped(name, ':,')}" + (f",line={line}" if line else "") if name else ""
        say(f"::{_ANNOTATIONS[flaw.severity]}{where}::{escaped(message)}")


def _advice(flaw: Flaw) -> str:
    fix = flaw.source_fix or flaw.fix
    return f" -> {fix}" if flaw.sure else f" (perhaps {fix})" if fix else ""


@click.command()
@click.argument("name")
@click.option(
    "--update", multiple=True, metavar="PATTERN", help="Lock the links that match again. '*' matches all."
)
@json_option
@click.pass_obj
def lock(directory: Path, /, name: str, update: tuple[str, ...], as_json: bool) -> None:
    """Record what each link to another site leads to.

    `lrn check --external` can then tell when that content has moved, and find it again.
    """
    from lrn_robot.check.locking import LockState, lock
    from lrn_robot.site.subject import find_subject

    infostructure = home.find(directory, name)
    with progress_bar() as progress:
        outcomes = lock(find_subject(directory, infostructure.name), update, progress)
    if update and not any(outcome.state in (LockState.LOCKED, LockState.FAILED) for outcome in outcomes):
        say("No link was locked again. Does the pattern of --update fit one?", aside=True)
    for outcome in outcomes:
        if as_json:
            emit(outcome._asdict())
        elif outcome.state is LockState.FAILED:
            say(f"Could not lock {outcome.link}: {outcome.problem}")
    if not as_json:
        states = Counter(outcome.state for outcome in outcomes)
        totals = ", ".join(f"{states[state]:,} {state}" for state in LockState if states[state])
        say(f"{infostructure.links_file.name}: {totals or 'no page links to another site'}", bold=True)
