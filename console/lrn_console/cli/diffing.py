"""`lrn diff`."""

import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lrn_console.cli.options import Output, duration, exclude_option, patterns, person_option
from lrn_console.cli.output import emit, json_option, progress_bar, say, without_controls
from lrn_console.wording import count
from lrn_core.atomic import write_if_changed
from lrn_core.errors import LrnError
from lrn_robot.diff import MARGIN

if TYPE_CHECKING:
    from lrn_robot.diff.comparing import Comparison, Difference
    from lrn_robot.diff.sites import SiteComparison

THEY_DIFFER = 1


@click.command()
@click.argument("old")
@click.argument("new", required=False)
@click.option(
    "--output",
    "-o",
    type=Output(dir_okay=True),
    help="Write the diff to this HTML file, or for whole sites to this folder.",
)
@click.option("--recursive", "-r", is_flag=True, help="Also compare the saved pages that a URL leads to.")
@click.option("--depth", type=click.IntRange(min=0), help="With --recursive, follow at most this many links.")
@click.option(
    "--margin",
    default=MARGIN,
    metavar="TIME",
    callback=duration,
    help="How far a saved version may be from the date that you gave.",
)
@exclude_option
@person_option
@json_option
@click.pass_context
def diff(
    ctx: click.Context,
    old: str,
    new: str | None,
    output: Path | None,
    recursive: bool,
    depth: int | None,
    margin: float,
    exclude: tuple[str, ...],
    person: str | None,
    as_json: bool,
) -> None:
    """Show what changed. OLD and NEW are files, folders, URLs, URL@VERSION or URL@DATE.

    With one URL, show what changed since you last saw it. Exits 1 if they differ.
    """
    from lrn_robot.diff import inputs

    if depth is not None and not recursive:
        raise LrnError("--depth goes with --recursive")
    if os.path.isdir(old) or (new and os.path.isdir(new)):
        with progress_bar() as progress:
            site = inputs.folders(ctx.obj, old, new, list(patterns(exclude, "--exclude")), progress)
        ctx.exit(_report_site(site, output, as_json))
    if exclude:
        raise LrnError("--exclude goes with two folders")
    if recursive:
        with inputs.dates(ctx.obj, old, new, margin, depth, trusts=True) as (site, unsaved):
            if unsaved:
                pages = count(unsaved, "linked page")
                say(f"{pages} had no version near enough, or could not be fetched.", aside=True)
            ctx.exit(_report_site(site, output, as_json))
    with inputs.pages(ctx.obj, old, new, person, trusts=True) as comparison:
        _report_page(comparison, output, as_json)
    ctx.exit(THEY_DIFFER if comparison.differences else 0)


def _report_page(comparison: "Comparison", output: Path | None, as_json: bool) -> None:
    differences, old, new = comparison.differences, comparison.old.snapshot, comparison.new.snapshot
    if output:
        from lrn_robot.diff.output import GRAPH_SUFFIXES, refuse_to_overwrite, show

        if output.suffix.lower() in GRAPH_SUFFIXES:
            raise LrnError("the diff of two pages is written as HTML", "For JSON, use --json.")
        refuse_to_overwrite(output)
        write_if_changed(output, show(comparison, output.absolute().parent))
    if as_json:
        for difference in differences:
            emit(difference._asdict())
        return
    if differences and not output:
        say(f"--- {old.label}\n+++ {new.label}", bold=True)
        _say_differences(differences)
    only_markup = not differences and old.data != new.data
    say(
        count(len(differences), "difference") + (" in text, links or images" if only_markup else ""),
        bold=True,
    )


def _say_differences(differences: list["Difference"]) -> None:
    section = ""
    for kind, old, new, heading, before, after in differences:
        if heading != section:
            say(f"@@ {(section := heading)}", bold=True)
        before, old, new, after = map(without_controls, (before.lstrip(), old, new, after.rstrip()))
        removed = click.style(f"[-{old}-]", fg="red") if old else ""
        added = click.style(f"{{+{new}+}}", fg="green") if new and kind != "moved" else new
        line = f"{before}{' ' if kind == 'link' else ''}{removed}{added}{after}"
        click.echo(f"{kind:>8}: {line}".replace("\n", "\n" + " " * 10))


def _report_site(site: "SiteComparison", output: Path | None, as_json: bool) -> int:
    from lrn_robot.diff.output import write_site
    from lrn_robot.diff.structure import describe

    news = [entry for entry in site.entries if entry.is_news]
    if output:
        with progress_bar() as progress:
            say(f"Wrote {write_site(site, output, progress)}", aside=True)
    for entry in news if as_json or not output else ():
        if as_json:
            emit(describe(entry))
        else:
            what = "moved" if entry.status == "same" else entry.status
            details = [count(entry.differences, "difference")] if what == "changed" else []
            if entry.is_moved:
                details.append(f"was {entry.old}")
            if entry.merged_into:
                details.append(f"into {entry.merged_into}")
            say(f"{what:>8}: {entry.name}" + (f" ({', '.join(details)})" if details else ""))
    for what, texts in site.site_wide.items():
        for text in texts:
            say(f"{what:>8} on nearly every page: {text}", aside=as_json)
    if not as_json:
        by_status = Counter(entry.status for entry in site.entries)
        totals = ", ".join(f"{number:,} {status}" for status, number in sorted(by_status.items()))
        moved = sum(1 for entry in news if entry.is_moved)
        say(f"{count(len(site.entries), 'page')}: {totals}; {moved:,} moved", bold=True)
    return THEY_DIFFER if news or any(site.site_wide.values()) else 0
