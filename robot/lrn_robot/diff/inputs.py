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
    """Yields the comparison of two pages, or of one URL with what `person` last saw of it.

    That page then counts as seen, unless the `with` block raises. If it `trusts`, URLs may be private.
    """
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
    """Yields the changes since `person` saw the page, or its latest if they do not follow it."""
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
    """Yields the comparison of a site at two times, and the number of pages that it had to leave out."""
    from lrn_robot.archive.references import Reference, Sources
    from lrn_robot.diff.dates import Span, compare_dates

    before = Reference.of(old)
    after = Reference.of(new) if new else before._replace(when="")
    if before.url != after.url or before.when in ("", "live"):
        fix = "Give URL@DATE URL@DATE, or two folders."
        raise LrnError("--recursive compares one start page at two times", fix)
    with Sources(directory, [before.url] if trusts else []) as sources:
        old_time, new_time = sources.moment(before), sources.moment(after)
        if old_time > new_time:
            raise LrnError("the old time is later than the new one", "Give the earlier first.")
        span = Span(before.url, old_time, new_time, margin, depth, ends_now=after.when in ("", "live"))
        yield compare_dates(sources, span, no_progress)


def _is_file(typed: str) -> bool:
    return os.path.exists(typed) or not is_url(typed)


def _compare(old: Snapshot, new: Snapshot) -> Comparison:
    """Compares two pages as if they had one address, or every relative link would differ."""
    return Comparison(Side(old, stands_at=new.url), Side(new))
