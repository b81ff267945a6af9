"""`lrn add`, `lrn build` and `lrn index`."""

from pathlib import Path

import click

from lrn_console.cli.options import checked, format_option
from lrn_console.cli.output import (
    COULD_NOT_RUN,
    FOUND_ERRORS,
    emit,
    json_option,
    progress_bar,
    say,
    say_error,
)
from lrn_console.wording import count
from lrn_core import home
from lrn_core.errors import LrnError


@click.command()
@click.argument("name")
@click.argument("base")
@json_option
@click.pass_obj
def add(directory: Path, name: str, base: str, as_json: bool) -> None:
    """Create the settings file for a site.

    A site with settings is called an infostructure. NAME is a short label for it, such as DOCS.
    BASE is a folder of HTML, or a URL.
    """
    from lrn_core.settings.values import check_base
    from lrn_robot.names import adding

    added = adding.add(directory, name, checked(check_base, base, "BASE") or base)
    file = added.infostructure.settings_file
    if as_json:
        emit({"infostructure": name, "settings": str(file), "host": added.host})
    else:
        say(f"Wrote {file}. List anything private under `exclude` there, then run `lrn build {name}`.")
        if added.about_host:
            say(added.about_host)
        if added.sources:
            say(f"Its sources are taken to be in {added.sources}, so `lrn check --fix` mends links there.")


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--dry-run", is_flag=True, help="Report what would change, and write nothing.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Rewrite the links in a copy of the site in this folder.",
)
@click.option("--strict", is_flag=True, help="Exit 1 on a warning, or if a lost name needs a decision.")
@click.option("--frozen", is_flag=True, help="Update the published names, but create no new ones.")
@click.option("--allow-loss", is_flag=True, help="Continue even if nearly every name would be lost.")
@click.option(
    "--vanished",
    type=click.Choice(["keep", "forget"], case_sensitive=False),
    help="What to do with published names that are in git but not in the name table.",
)
@click.option("--base", help="Read this folder or URL instead of the base in the settings.")
@click.option("--lrn", help="Use this LRN instead of the one in the settings.")
@click.option("--verbose", "-v", is_flag=True, help="List every change, however many there are.")
@format_option("markdown", help="`markdown` is a short report for a pull request.")
@json_option
@click.pass_context
def build(
    ctx: click.Context,
    names: tuple[str, ...],
    dry_run: bool,
    out: Path | None,
    strict: bool,
    frozen: bool,
    allow_loss: bool,
    vanished: str | None,
    base: str | None,
    lrn: str | None,
    verbose: bool,
    style: str,
    as_json: bool,
) -> None:
    """Name new pages and sections, and find the ones that moved.

    It also rewrites logical and protected links. Without a NAME, it builds every infostructure.
    """
    from lrn_console.cli.build_report import emit_report, say_markdown, say_report
    from lrn_core.settings.values import check_base, check_lrn
    from lrn_robot import build as robot
    from lrn_robot.names.history import Vanished

    chosen = _chosen(ctx.obj, names)
    if len(chosen) > 1 and (out or base or lrn):
        raise LrnError("--out, --base and --lrn apply to one infostructure", "Name it: `lrn build NAME ...`.")
    options = robot.Options(
        dry_run=dry_run,
        frozen=frozen,
        out=out,
        base=checked(check_base, base, "--base"),
        lrn=checked(check_lrn, lrn, "--lrn"),
        allow_loss=allow_loss,
        vanished=Vanished(vanished) if vanished else None,
    )
    with progress_bar() as progress:
        results = list(robot.build(chosen, options, progress))
    status = 0
    for result in results:
        if isinstance(result, LrnError):
            say_error(str(result))
            status = COULD_NOT_RUN
            continue
        if as_json or style == "json":
            emit_report(result, dry_run)
        elif style == "markdown":
            say_markdown(result)
        else:
            say_report(result, dry_run, verbose)
        if result.has_errors or (strict and not result.is_clean):
            status = max(status, FOUND_ERRORS)
    ctx.exit(status)


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@json_option
@click.pass_context
def index(ctx: click.Context, names: tuple[str, ...], as_json: bool) -> None:
    """Compile the names for the resolver. Run it on a server after `git pull`."""
    from lrn_core.lookup.compiling import refresh_compiled
    from lrn_core.lookup.opening import open_table

    status = 0
    for infostructure in _chosen(ctx.obj, names):
        try:
            refresh_compiled(infostructure)
        except LrnError as error:
            say_error(str(error))
            status = COULD_NOT_RUN
            continue
        listed = open_table(infostructure).about.listed
        if as_json:
            emit({"infostructure": infostructure.name, "listed": listed})
        else:
            say(f"{infostructure.name}: compiled, with {count(listed, 'listed name')}")
    ctx.exit(status)


def _chosen(directory: Path, names: tuple[str, ...]) -> list[home.Infostructure]:
    chosen = [home.find(directory, name) for name in names] or home.infostructures(directory).values()
    if not chosen:
        raise home.no_infostructures_error(directory)
    return list(dict.fromkeys(chosen))
