"""`lrn check --fix`: the sure fixes are written into the sources or, if there are none, into the pages."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from lrn_core.addresses.paths import without_directive
from lrn_core.atomic import write_if_changed
from lrn_core.errors import LrnError
from lrn_robot.check.check import Report, check
from lrn_robot.check.flaws import Flaw
from lrn_robot.names.store import Store
from lrn_robot.publish.output import writing_into
from lrn_robot.site.model import Site
from lrn_robot.site.relinking import mended
from lrn_robot.site.scope import Scope
from lrn_robot.site.subject import Subject, as_infostructure, existing_folder
from lrn_robot.support.findings import Progress
from lrn_robot.support.last_runs import note_check


class Fixed(NamedTuple):
    subject: Subject
    report: Report  # of what is left
    written: dict[Flaw, str]


def fix(subject: Subject, scope: Scope, external: bool, progress: Progress) -> Fixed:
    """Checks a site, and applies the sure fixes. A read-only file is left as it is."""
    if not subject.settings.sources:
        subject = as_infostructure(subject)
    if subject.infostructure is None:
        cause = "--fix applies what a name table is sure of, and this is no infostructure"
        raise LrnError(cause, "Make it one with `lrn add`, before pages move.")
    with Store(subject.infostructure).locked("check --fix"):
        report = check(subject, scope, external, progress)
        sure = [flaw for flaw in report.flaws if flaw.sure]
        if report.tracer:
            from lrn_robot.check.sources.mending import mend_sources

            written = mend_sources(sure, report.tracer)
        else:
            written = (
                _mend_pages(sure, report.site, existing_folder(subject).root) if sure and report.site else {}
            )
        _carry_locks(subject.infostructure.links_file, written, report.flaws)
    report.flaws = [flaw for flaw in report.flaws if flaw not in written]
    if scope == Scope() and not subject.only:
        note_check(subject.infostructure, report, external)
    return Fixed(subject, report, written)


def _carry_locks(file: Path, written: Collection[Flaw], flaws: list[Flaw]) -> None:
    """Gives each mended link the lock of its old address, where another link's content may be now."""
    from lrn_robot.seek.locks import dump_locks, read_locks

    locks = read_locks(file)
    moves = {flaw.target: flaw.fix for flaw in written if flaw.target in locks}
    left = {flaw.target for flaw in flaws if flaw not in written}
    kept = {link: lock for link, lock in locks.items() if link not in moves or link in left}
    if moves:
        write_if_changed(
            file, dump_locks(kept | {without_directive(new): locks[old] for old, new in moves.items()})
        )


def _mend_pages(flaws: list[Flaw], site: Site, root: Path) -> dict[Flaw, str]:
    changes: dict[str, dict[str, str]] = defaultdict(dict)
    for flaw in flaws:
        changes[flaw.page][flaw.link] = flaw.fix
    # All are worked out first: two names may be one file, and a refusal should come before any write.
    results = {
        name: mended(page, (root / name).read_bytes(), changes[name])
        for name in sorted(changes.keys() & site.names())
        if (page := site.page(name))
    }
    with writing_into(root, "check --fix") as folder:
        done = {name for name, data in results.items() if folder.edit(name, data)}
    return {flaw: flaw.fix for flaw in flaws if flaw.page in done}
