"""`lrn flatten`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lrn_console.cli.options import Output, host_options, patterns, subject_of
from lrn_console.cli.output import FOUND_ERRORS, emit, json_option, progress_bar, say, say_finding
from lrn_console.wording import count
from lrn_robot.book import PAPERS

if TYPE_CHECKING:
    from lrn_robot.book.planning import Plan


@click.command()
@click.argument("start")
@click.option("-o", "--output", type=Output(), help="The book: .html or .pdf.")
@click.option(
    "--depth", type=click.IntRange(0, 100), default=4, help="How many levels of pages to include. Default: 4."
)
@click.option(
    "--include", multiple=True, metavar="PATTERN", help="Also include these pages, or all below a URL."
)
@click.option(
    "--exclude", multiple=True, metavar="PATTERN", help="Leave out these pages, and those below them."
)
@click.option("--ignore", multiple=True, metavar="TEXT", help="Skip links with this text; * is a wildcard.")
@click.option(
    "--drop", multiple=True, metavar="SELECTOR", help="Remove what this CSS selector matches from each page."
)
@click.option("--title", default="", help="The book's title. Default: the start page's.")
@click.option(
    "--paper",
    type=click.Choice(PAPERS, case_sensitive=False),
    default=PAPERS[0],
    help="The paper size. Default: a4.",
)
@host_options
@click.option("--dry-run", is_flag=True, help="Print the outline, and why each page is in or out.")
@click.option("--strict", is_flag=True, help="Exit 1 on a warning.")
@json_option
@click.pass_context
def flatten(
    ctx: click.Context,
    /,
    start: str,
    output: Path | None,
    depth: int,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    ignore: tuple[str, ...],
    drop: tuple[str, ...],
    title: str,
    paper: str,
    dry_run: bool,
    strict: bool,
    as_json: bool,
    **host: Any,
) -> None:
    """Join a site's pages into one book, as HTML or PDF.

    START is an infostructure, a folder, a page or a URL.
    """
    from lrn_robot.book.flatten import check_output, drafting, write_book
    from lrn_robot.book.planning import Choices

    if output and not dry_run:
        check_output(output)
    elif not dry_run:
        raise click.UsageError("Say where the book goes, as with -o book.html, or use --dry-run.")
    choices = Choices(depth, patterns(include, "--include"), patterns(exclude, "--exclude"), ignore, drop)
    with progress_bar() as progress, drafting(subject_of(ctx.obj, start, host), choices, progress) as draft:
        book = write_book(draft, output, title, paper, progress) if output and not dry_run else None
    for pattern in draft.plan.idle((*choices.include, *choices.exclude)):
        say(f"warning: no page matches {pattern}. Patterns count from the start's folder.", aside=True)
    if book is None:
        _show_outline(draft.plan, as_json)
        return
    for finding in book.findings:
        say_finding(finding)
    pages = draft.plan.pages
    if as_json:
        findings = [finding._asdict() for finding in book.findings]
        emit({"file": str(output), "title": book.title, "pages": pages, "findings": findings})
    else:
        say(f"Wrote {output} from {count(pages, 'page')}, with {count(len(book.findings), 'warning')}.")
        if too_deep := draft.plan.too_deep():
            say(f"--depth {depth} left out {count(too_deep, 'page')}; --dry-run lists them.")
        if book.local_links:
            say(f"It has {count(book.local_links, 'link')} to local files. --root gives the folder's URL.")
    ctx.exit(FOUND_ERRORS if strict and book.findings else 0)


def _show_outline(plan: "Plan", as_json: bool) -> None:
    for part in plan.root.walk():
        leaf = part.leaf
        reason = f"{part.reason}, but {leaf.why_missing}" if leaf.why_missing else part.reason
        if as_json:
            about = {"page": leaf.name, "included": True, "level": part.level, "title": part.title}
            emit(about | {"reason": reason})
        else:
            say(f"{'  ' * part.level}{part.title}  [{leaf.name}{': ' if leaf.name else ''}{reason}]")
    for number, (page, reason) in enumerate(plan.omissions()):
        if as_json:
            emit({"page": page, "included": False, "level": None, "title": "", "reason": reason})
            continue
        if number == 0:
            say("\nLeft out", bold=True)
        say(f"  {page}: {reason}")
