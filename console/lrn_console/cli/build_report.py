"""What a build prints, as JSON (`emit_report`) or as text (`say_report`)."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeVar

from lrn_console.cli.output import DRY_RUN_NOTE, emit, say, say_finding
from lrn_console.wording import count
from lrn_core.names.record import Record
from lrn_robot.names.report import Report, Reuse
from lrn_robot.names.review import families, successors

_SHOWN = 40
_Item = TypeVar("_Item")


def emit_report(report: Report, dry_run: bool) -> None:
    about = {"infostructure": report.infostructure.name}
    moved, back, lost = report.changes()
    for event, records in (("moved", moved), ("back", back), ("lost", lost)):
        for record in records:
            candidates = [other.summary() for other in successors(record, report.after)]
            emit({"event": event, **about, **record.details(), "candidates": candidates})
    for record, formerly, went in report.reused:
        emit({"event": "reused", **about, **record.details(), "formerly": formerly, "went": went})
    for page in report.orphans:
        emit({"event": "orphan", **about, "page": page})
    for note in report.notes:
        emit({"event": "note", **about, "note": note})
    for finding in report.findings:
        emit({"event": "finding", **about, **finding._asdict()})
    totals = {
        "pages": report.pages,
        "names": len(report.after),
        "new": report.new,
        "moved": len(moved),
        "lost": len(lost),
        "links_rewritten": report.links_rewritten,
        "pages_rewritten": len(report.pages_rewritten),
    }
    emit({"event": "summary", **about, **totals, "dry_run": dry_run})


def say_report(report: Report, dry_run: bool, verbose: bool) -> None:
    name = report.infostructure.name
    moved, back, lost = report.changes()

    def section(title: str, items: Sequence[_Item], describe: Callable[[_Item], str]) -> None:
        if items:
            say(title, bold=True)
            for item in items if verbose else items[:_SHOWN]:
                say(f"  {describe(item)}")
            if not verbose and len(items) > _SHOWN:
                say(f"  and {len(items) - _SHOWN:,} more (--verbose lists them all)")

    def describe_lost(names: list[Record]) -> str:
        first = names[0]
        was = f"{_quoted(first)}, " if first.description else ""
        offers = "".join(
            f"\n      perhaps {r.target} {_quoted(r)}".rstrip() for r in successors(first, report.after)
        )
        return f"{_names(names)}: {was}last at {first.target}{offers}"

    moves = sorted(families(moved), key=lambda names: -names[0].doubt)
    section("Published, though no page links to them (`exclude` any that are private):", report.orphans, str)
    section("Moved:", moves, lambda names: f"{_names(names)} -> {names[0].target} ({names[0].why})")
    section("Back in place:", families(back), _names)
    section("Now holding other content:", report.reused, _describe_reuse)
    newly_lost_first = sorted(families(lost), key=lambda names: report.before.get(names[0].name) == names[0])
    advice = f"`lrn build --frozen`, and then `lrn review {name}`" if dry_run else f"`lrn review {name}`"
    section(f"Lost (to bind or retire them, run {advice}):", newly_lost_first, describe_lost)
    section(f"Links {'would be' if dry_run else 'were'} rewritten in:", report.pages_rewritten, str)
    for note in report.notes:
        say(note)
    for finding in report.findings:
        say_finding(finding)

    say(_totals(report, moved, lost) + (DRY_RUN_NOTE if dry_run else ""), bold=True)


def _describe_reuse(reuse: Reuse) -> str:
    fate = f"went to {reuse.went}" if reuse.went else "was not found"
    return f"{reuse.record.name} is now “{reuse.record.description}”; “{reuse.formerly}” {fate}"


def _totals(report: Report, moved: list[Record], lost: list[Record]) -> str:
    kinds = Counter(record.kind for record in report.after.values())
    by_kind = ", ".join(f"{number:,} {kind}" for kind, number in sorted(kinds.items(), reverse=True))
    return (
        f"{report.infostructure.name}: {count(report.pages, 'page')}, "
        f"{count(len(report.after), 'name')} ({by_kind or 'none'}); "
        f"{report.new:,} new, {len(moved):,} moved, {len(lost):,} lost; "
        f"{count(report.links_rewritten, 'link')} rewritten"
    )


def _quoted(record: Record) -> str:
    return f"“{record.description}”" if record.description else ""


def _names(records: list[Record]) -> str:
    return ", ".join(record.name for record in records)
