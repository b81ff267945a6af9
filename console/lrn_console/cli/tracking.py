"""Tracking pages and their versions: `lrn track`, `lrn remember` and `lrn history`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lrn_console.cli.options import Output, duration, person_option
from lrn_console.cli.output import COULD_NOT_RUN, emit, json_option, say, say_error
from lrn_console.wording import count
from lrn_core.atomic import write_if_changed
from lrn_core.durations import as_iso
from lrn_core.errors import LrnError

if TYPE_CHECKING:
    from lrn_core.data.archive import Version
    from lrn_robot.archive.references import Sources

_DAY = 86400


@click.command()
@click.argument("url", required=False)
@person_option
@click.option("--every", metavar="TIME", callback=duration, help="How often to check it. Default: 1d.")
@click.option(
    "--depth", type=click.IntRange(0, 10), help="Also track linked pages, to this depth. Default: 0."
)
@click.option(
    "--priority", type=click.IntRange(-1000, 1000), help="Higher priorities are listed first. Default: 0."
)
@click.option("--archive/--no-archive", "archives", default=None, help="Save each new version. Default: yes.")
@click.option("--email/--no-email", "emails", default=None, help="Send changes by email. Default: no.")
@click.option("--seen", is_flag=True, help="Mark the page as seen. Without a URL, mark all pages.")
@click.option("--stop", is_flag=True, help="Stop tracking the page. Its saved versions stay.")
@click.option("--all", "everything", is_flag=True, help="Also list the pages with nothing new.")
@json_option
@click.pass_obj
def track(
    directory: Path,
    /,
    url: str | None,
    person: str | None,
    seen: bool,
    stop: bool,
    everything: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Track a page, so that `lrn watch` checks it for changes.

    Without a URL, list what is new since you last looked.
    """
    from lrn_robot.archive.references import web_address_of
    from lrn_robot.archive.tracking import Tracker
    from lrn_robot.net.policy import origin_of

    tracker = Tracker(directory, person)
    given = {key: value for key, value in options.items() if value is not None}
    who = tracker.person
    if (stop or given) and not url:
        raise LrnError("that needs the URL of a page")
    if given and (seen or stop):
        raise LrnError("--seen and --stop take no settings", "Change those in a command of their own.")
    url = None if url is None else web_address_of(url)
    if url and stop:
        tracker.stop(url)
        done = f"{who} no longer follows {url}."
    elif seen:
        done = f"Marked {count(tracker.mark_seen(url), 'page')} as seen."
    elif url:
        tracker.track(url, given | {"trusted": origin_of(url)})
        done = f"{who} follows {url}. `lrn watch` does the checking, and `lrn track` says what is new."
    else:
        return _say_news(tracker.report(everything), who, as_json)
    return emit({"person": who, "url": url or ""}) if as_json else say(done)


def _say_news(pages: list[dict[str, Any]], person: str, as_json: bool) -> None:
    for page in pages:
        if as_json:
            emit(page)
            continue
        priority = f" (priority {page['priority']})" if page["priority"] else ""
        say(page["url"] + priority, bold=bool(page["news"]))
        latest = {event["event"]: event for event in page["news"]}
        for kind, event in latest.items():
            times = sum(1 for other in page["news"] if other["event"] == kind)
            repeats = f", {times} times" if times > 1 else ""
            detail = f": {event['detail']}" if event["detail"] else ""
            say(f"  {kind} on {event['at']}{repeats}{detail}")
        if not latest:
            say(f"  {page['reason'] or ('nothing new' if page['checked'] else 'not checked yet')}")
    if any(page["news"] for page in pages):
        say("`lrn diff URL` shows a change and marks it as seen; `lrn track --seen` marks all.", aside=True)
    elif not as_json:
        say(f"Nothing is new for {person}.")


@click.command()
@click.argument("urls", nargs=-1, required=True, metavar="URL...")
@json_option
@click.pass_context
def remember(ctx: click.Context, urls: tuple[str, ...], as_json: bool) -> None:
    """Save a version of a page now."""
    from lrn_robot.archive import versions
    from lrn_robot.archive.references import address_of

    status = 0
    for url in [address_of(url) for url in urls]:
        try:
            version, is_new = versions.remember(ctx.obj, url, trusted=[url])
        except LrnError as error:
            say_error(str(error))
            status = COULD_NOT_RUN
            continue
        if as_json:
            emit(_describe(version) | {"new": is_new})
        else:
            number = version.number
            say(f"Saved {url}@{number}" if is_new else f"{url} is the same as its version {number}")
    ctx.exit(status)


@click.command()
@click.argument("url", required=False, metavar="[URL[@VERSION]]")
@click.option(
    "--output",
    "-o",
    type=Output(allow_dash=True),
    help="Write the version to this file; - is standard output.",
)
@click.option("--keep", type=click.IntRange(min=1), help="Delete all but this many of the newest versions.")
@click.option(
    "--older-than",
    metavar="TIME",
    callback=duration,
    help="Delete the versions that are older than this, such as 90d.",
)
@click.option("--remove", is_flag=True, help="Remove every version of the URL.")
@click.option("--dry-run", is_flag=True, help="Say how many versions would be removed, and remove none.")
@click.option("--warc", type=Output(), help="Export to this WARC file; compressed if it ends in .gz.")
@json_option
@click.pass_obj
def history(
    directory: Path,
    url: str | None,
    output: Path | None,
    keep: int | None,
    older_than: float | None,
    remove: bool,
    dry_run: bool,
    warc: Path | None,
    as_json: bool,
) -> None:
    """List, fetch, delete or export the saved versions of a page.

    Without a URL, it works on all pages.
    """
    from lrn_robot.archive import versions
    from lrn_robot.archive.references import Reference, Sources

    reference = None if url is None else Reference.of(url)
    if older_than and older_than < _DAY:
        raise LrnError("--older-than is at least a day", "`m` is minutes; write six months as 180d.")
    if (output or remove) and not reference:
        raise LrnError("that needs the URL of a page")
    if reference and reference.when not in ("", "live") and (remove or keep or older_than or warc):
        raise LrnError("that works on all the versions of a page", f"Leave out @{reference.when}.")
    with Sources(directory, []) as sources:
        version = sources.version(reference) if reference else None
        urls = [version.url] if version else [held["url"] for held in versions.holdings(sources.database)]
        if version and output:
            body = sources.saved(version).data
            sys.stdout.buffer.write(body) if str(output) == "-" else write_if_changed(output, body)
        if warc:
            _say_count("exported", versions.export_warc(sources.database, urls, warc), as_json)
        if remove:
            _say_removed(versions.remove(sources.database, urls[0], dry_run), dry_run, as_json)
        elif keep or older_than:
            pruned = sum(versions.prune(sources.database, url, keep, older_than, dry_run) for url in urls)
            _say_removed(pruned, dry_run, as_json)
        elif not output and not warc:
            _list(sources, version.url if version else None, as_json)


def _list(sources: "Sources", url: str | None, as_json: bool) -> None:
    from lrn_robot.archive.versions import holdings

    for version in sources.read(lambda archive: archive.history(url)) if url else ():
        text = f"{version.number}\t{as_iso(version.taken)}\t{version.size:,} bytes\t{version.media_type}"
        emit(_describe(version)) if as_json else say(text)
    for held in holdings(sources.database, url):
        if not as_json:
            amount = f"{count(held['versions'], 'version')}, stored in {held['stored']:,} bytes"
            say(f"{held['url']}: {amount}", bold=bool(url))
        elif not url:
            emit(held)


def _describe(version: "Version") -> dict[str, Any]:
    moments = {"taken": as_iso(version.taken), "confirmed": as_iso(version.confirmed)}
    return {"url": version.url, "version": version.number, **moments} | {
        field: getattr(version, field) for field in ("size", "media_type", "sha256")
    }


def _say_removed(number: int, dry_run: bool, as_json: bool) -> None:
    _say_count("would remove" if dry_run and not as_json else "removed", number, as_json)


def _say_count(verb: str, number: int, as_json: bool) -> None:
    emit({verb: number}) if as_json else say(f"{verb.capitalize()} {count(number, 'version')}")
