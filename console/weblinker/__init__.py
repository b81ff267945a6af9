"""WebLinker for a site's build script. docs/python.md describes it; nothing else is public Python."""

import os
from dataclasses import dataclass
from pathlib import Path

from lrn_core import __version__, environment, home
from lrn_core.errors import LrnError

__all__ = [
    "Build",
    "Export",
    "Finding",
    "LrnError",
    "Name",
    "__version__",
    "build",
    "check",
    "export_static",
    "resolve",
]

_Path = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Name:
    name: str
    kind: str
    state: str
    target: str
    description: str


@dataclass(frozen=True, kw_only=True)
class Finding:
    page: str
    line: int | None
    link: str
    problem: str
    severity: str


@dataclass(frozen=True, kw_only=True)
class Build:
    ok: bool
    pages: int
    moved: list[Name]
    lost: list[Name]
    findings: list[Finding]
    undecided: list[Name]  # for each loss that awaits a decision, its first name


@dataclass(frozen=True, kw_only=True)
class Export:
    ok: bool
    prefix: str
    files: int
    forwarding: int
    redirects: int
    findings: list[Finding]


def resolve(infostructure: str, name: str, *, directory: _Path | None = None, accept: str = "") -> Name:
    """Returns what a name means now. Its `target` is empty unless it resolves."""
    from lrn_core.lookup.opening import open_published
    from lrn_core.lookup.resolving import look_up_typed
    from lrn_core.rules.request import Request

    with LrnError.for_os_errors():
        table = open_published(home.find(_directory(directory), infostructure))
        return Name(**look_up_typed(name, table, Request(accept)).summary(name))


def build(
    infostructure: str,
    *,
    directory: _Path | None = None,
    base: _Path | None = None,
    out: _Path | None = None,
    dry_run: bool = False,
    frozen: bool = False,
    allow_loss: bool = False,
) -> Build:
    """Does what `lrn build NAME` does."""
    from lrn_core.settings.values import check_base
    from lrn_robot import build as robot

    try:
        place = check_base(os.fspath(base)) if base else None
    except ValueError as error:
        raise LrnError(f"base: {error}") from None
    options = robot.Options(dry_run, frozen, Path(out) if out else None, place, allow_loss=allow_loss)
    with LrnError.for_os_errors():
        [report] = robot.build([home.find(_directory(directory), infostructure)], options)
    if isinstance(report, LrnError):
        raise report
    changes = report.changes()
    return Build(
        ok=not report.has_errors,
        pages=report.pages,
        moved=[Name(**record.summary()) for record in changes.moved],
        lost=[Name(**record.summary()) for record in changes.lost],
        findings=[_finding(*finding) for finding in report.findings],
        undecided=[Name(**one.first.summary()) for one in report.questions() if one.is_loss],
    )


def export_static(
    infostructure: str,
    output: _Path | None = None,
    *,
    directory: _Path | None = None,
    base: _Path | None = None,
    prefix: str | None = None,
    host: str | None = None,
    root: str | None = None,
) -> Export:
    """Does what `lrn export static NAME -o OUTPUT` does. `output` defaults to the base."""
    from lrn_core.settings.file import read_settings
    from lrn_core.settings.values import check_host_kind, check_root
    from lrn_robot.formats.static import export
    from lrn_robot.support.findings import Severity, no_progress

    try:
        kind, place = host and check_host_kind(host), root and check_root(root)
    except ValueError as error:
        raise LrnError(str(error)) from None
    if base and output and Path(base).resolve() != Path(output).resolve():
        raise LrnError("`base` is where the export goes, so it takes no other `output`")
    with LrnError.for_os_errors():
        found = home.find(_directory(directory), infostructure)
        saved = read_settings(found.settings_file).base_folder
        if not (folder := output or base or (saved and found.base(saved))):
            raise LrnError(f"{found.name} has no folder as its base", "Give an `output`.")
        options = export.Options(prefix, bool(base), kind, place)
        done = export.export_static(found, Path(folder), options, no_progress)
    return Export(
        ok=all(finding.severity is not Severity.ERROR for finding in done.findings),
        prefix=done.prefix,
        files=done.files,
        forwarding=done.forwarding,
        redirects=done.redirects,
        findings=[_finding(*finding) for finding in done.findings],
    )


def check(target: _Path, *, directory: _Path | None = None, external: bool = False) -> list[Finding]:
    """Does what `lrn check TARGET` does, for an infostructure, a folder, a page or a URL."""
    from lrn_robot.check import check as checking
    from lrn_robot.site.scope import Scope
    from lrn_robot.site.subject import find_subject

    typed = target if isinstance(target, str) else os.path.abspath(target)  # never an infostructure's name
    with LrnError.for_os_errors():
        report = checking.check(find_subject(_directory(directory), typed), Scope(), external)
    return [_finding(flaw.page, flaw.line, flaw.link, flaw.problem, flaw.severity) for flaw in report.flaws]


def _directory(directory: _Path | None) -> Path:
    return Path(directory) if directory else environment.directory()


def _finding(page: str, line: int | None, link: str, problem: str, severity: str) -> Finding:
    return Finding(page=page, line=line, link=link, problem=problem, severity=str(severity))
