"""What a build prints, as JSON, as text, or as Markdown for a pull request."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeVar

from lrn_console.cli.output import DRY_RUN_NOTE, emit, say, say_finding
from lrn_console.wording import count, waiting
from lrn_core.names.questions import Question, families, tally
from lrn_core.names.record import Record
from lrn_robot.names.report import Report, Reuse
from lrn_robot.names.review import former_place, successors

_SHOWN = 40
_SHOWN_IN_MARKDOWN = 10
_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~$@:]")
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
        "decisions": len(report.questions()),
        "links_rewritten": report.links_rewritten,
        "pages_rewritten": len(report.pages_rewritten),
    }
    emit({"event": "summary", **about, **totals, "dry_run": dry_run})


def say_report(report: Report, dry_run: bool, verbose: bool) -> None:
    name, questions = report.infostructure.name, report.questions()
    moved, back, lost = report.changes()

    def section(title: str, items: Sequence[_Item], describe: Callable[[_Item], str]) -> None:
        if items:
            say(title, bold=True)
            for item in items if verbose else items[:_SHOWN]:
                say(f"  {describe(item)}")
            if not verbose and len(items) > _SHOWN:
                say(f"  and {len(items) - _SHOWN:,} more (--verbose lists them all)")

    def describe_lost(question: Question) -> str:
        first, others = question.first, len(question.sections) - 1
        was = f"{_quoted(first)}, " if first.description else ""
        more = f", with {count(others, 'more section')}" if others else ""
        offers = "".join(
            f"\n      perhaps {r.target} {_quoted(r)}".rstrip() for r in successors(first, report.after)
        )
        return f"{_names(question.sections[0])}: {was}last at {first.target}{more}{offers}"

    moves = sorted(families(moved), key=lambda names: -names[0].doubt)
    section("Published, though no page links to them (`exclude` any that are private):", report.orphans, str)
    section("Moved:", moves, lambda names: f"{_names(names)} -> {names[0].target} ({names[0].why})")
    section("Back in place:", families(back), _names)
    section("Now holding other content:", report.reused, _describe_reuse)
    section("Removed (readers are told so, and no decision is needed):", report.removed(), _names)
    advice = f"`lrn build --frozen`, and then `lrn review {name}`" if dry_run else f"`lrn review {name}`"
    losses = [question for question in questions if question.is_loss]
    section(f"Lost (to bind or retire them, run {advice}):", losses, describe_lost)
    section(f"Links {'would be' if dry_run else 'were'} rewritten in:", report.pages_rewritten, str)
    for note in report.notes:
        say(note)
    for finding in report.findings:
        say_finding(finding)

    say(_totals(report, moved, lost) + (DRY_RUN_NOTE if dry_run else ""), bold=True)
    if questions:
        say(f"For `lrn review {name}`: {waiting(*tally(questions))}.")


def say_markdown(report: Report) -> None:
    """Prints what a reviewer of a pull request needs to know, and little else."""
    name, questions = report.infostructure.name, report.questions()
    moves = families(report.changes().moved)

    def section(title: str, lines: list[str], is_folded: bool = False) -> None:
        more = [f"and {len(lines) - _SHOWN_IN_MARKDOWN:,} more"] if len(lines) > _SHOWN_IN_MARKDOWN else []
        items = "".join(f"- {line}\n" for line in [*lines[:_SHOWN_IN_MARKDOWN], *more])
        if lines and is_folded:
            say(f"<details><summary>{title} ({len(lines):,})</summary>\n\n{items}\n</details>\n")
        elif lines:
            say(f"**{title} ({len(lines):,})**\n\n{items}")

    def lost(question: Question) -> str:
        offers = [f"; perhaps {_plain(one.target)}" for one in successors(question.first, report.after)[:1]]
        return _place(question.sections[0]) + "".join(offers)

    def moved(names: list[Record]) -> str:
        return f"{_place(names)} → {_plain(names[0].target)}"

    say(f"### {_plain(name)}: {waiting(*tally(questions))}\n")
    section("Lost", [lost(question) for question in questions if question.is_loss])
    section("Problems", [_plain(f"{finding.page}: {finding.problem}") for finding in report.findings])
    section("Unsure", [moved(question.sections[0]) for question in questions if not question.is_loss])
    section("Now holding other content", [_plain(_describe_reuse(reuse)) for reuse in report.reused])
    section("Moved, and forwarded", list(map(moved, moves)), is_folded=True)
    section("Removed, with a notice for readers", list(map(_place, report.removed())), is_folded=True)
    if questions:
        say(f"To decide, run `lrn build {name} --frozen` and `lrn review {name}`, and commit the table.")
    else:
        say(f"{count(report.new, 'new name')} on {count(report.pages, 'page')}.")


def _place(names: list[Record]) -> str:
    heading = names[0].formerly or names[0].description
    return _plain(f"“{heading}” ({former_place(names)})" if heading else former_place(names))


def _plain(text: str) -> str:
    """Returns a page's text so that Markdown shows it as it is, and mentions nobody."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split())).replace("@", "@\u2060")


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
