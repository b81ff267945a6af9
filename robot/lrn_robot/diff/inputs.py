"""From what was typed to what is compared. Two files need no library for the network or the database."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from lrn_core.addresses.paths import is_url, is_web_url
from lrn_core.errors import LrnError
from lrn_robot.archive.snapshots import Snapshot, of_file
from lrn_robot.diff.comparing import Comparison, Side
from lrn_robot.support.findings import Progress, no_progress

if TYPE_CHECKING:
    from lrn_robot.archive.references import Reference, Sources
    from lrn_robot.diff.sites import SiteComparison


@contextmanager
def pages(
    directory: Path, old: str, new: str | None, person: str | None, *, trusts: bool
) -> Iterator[Comparison]:
    """With one URL, the page counts as seen if the block ends well. If it `trusts`, URLs may be private."""
    if new and _is_file(old) and _is_file(new):
        yield _compare(of_file(Path(old), old), of_file(Path(new), new))
        return
    from lrn_robot.archive.references import Reference, Sources
    from lrn_robot.archive.tracking import Tracker

    references = {typed: Reference.of(typed) for typed in (old, new) if typed and not _is_file(typed)}
    with Sources(directory, [reference.url for reference in references.values() if trusts]) as sources:

        def snapshot(typed: str) -> Snapshot:
            return sources.snapshot(references[typed]) if typed in references else of_file(Path(typed), typed)

        if new:
            yield _compare(snapshot(old), snapshot(new))
        elif old in references:
            yield from _since_seen(sources, references[old], Tracker(directory, person).person)
        else:
            raise LrnError(f"there is nothing to compare {old} with", "Give a second file.")


def _since_seen(sources: "Sources", reference: "Reference", person: str) -> Iterator[Comparison]:
    """For someone who does not follow the page, the last that is known of it stands for what they saw."""
    from lrn_core.data.archive import as_of
    from lrn_robot.archive import tracking

    url, when = reference
    now, history = sources.database.now(), sources.read(lambda archive: archive.history(url))
    with sources.database.reading() as connection:
        seen = None if when else tracking.last_seen(connection, person, url)
    if seen is None:
        version = sources.version(reference) if when or is_web_url(url) or not history else history[-2:][0]
        yield _compare(sources.saved(version), sources.snapshot(reference._replace(when="")))
        return
    if not history:
        fix = "`lrn watch` saves them, but not under --no-archive. `lrn track --seen` marks it as seen."
        raise LrnError(f"there is no version of {url} to compare", fix)
    yield _compare(sources.saved(as_of(history, seen) or history[0]), sources.saved(history[-1]))
    with sources.database.writing(alone=True) as connection:
        tracking.mark_seen(connection, person, url, now, with_linked=False)


def folders(
    directory: Path, old: str, new: str | None, exclude: list[str], progress: Progress
) -> "SiteComparison":
    from lrn_robot.diff.folders import compare_folders

    if not new or not os.path.isdir(old) or not os.path.isdir(new):
        raise LrnError("a folder can be compared only with another folder")
    return compare_folders(directory, Path(old), Path(new), exclude, progress)


@contextmanager
def dates(
    directory: Path, old: str, new: str | None, margin: float, depth: int | None, *, trusts: bool
) -> Iterator[tuple["SiteComparison", int]]:
    from lrn_robot.archive.references import Reference, Sources
    from lrn_robot.diff.dates import Span, compare_dates

    before = Reference.of(old)
    after = Reference.of(new) if new else before._replace(when="")
    if before.url != after.url or before.when in ("", "live"):
        raise LrnError(
            "--recursive compares one start page at two times", "Give URL@DATE URL@DATE, or two folders."
        )
    with Sources(directory, [before.url] * trusts) as sources:
        moments = sources.moment(before), sources.moment(after)
        if moments[0] > moments[1]:
            raise LrnError("the old time is later than the new one", "Give the earlier first.")
        yield compare_dates(
            sources, Span(before.url, *moments, margin, depth, after.when in ("", "live")), no_progress
        )


def _is_file(typed: str) -> bool:
    return os.path.exists(typed) or not is_url(typed)


def _compare(old: Snapshot, new: Snapshot) -> Comparison:
    """Links are compared as if the two had one address, or every relative link would differ."""
    return Comparison(Side(old, stands_at=new.url), Side(new))
