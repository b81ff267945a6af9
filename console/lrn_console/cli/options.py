"""Options that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lrn_core import home
from lrn_core.durations import seconds_of
from lrn_core.errors import LrnError

if TYPE_CHECKING:
    from lrn_robot.site.subject import Subject

_HOST_OPTIONS = (
    click.option("--root", metavar="URL", help="The site's URL, or its path on the host, such as /docs/."),
    click.option(
        "--index",
        multiple=True,
        metavar="FILE",
        help="The file that the host serves for a folder, such as index.html.",
    ),
    click.option("--clean-urls", is_flag=True, help="The host serves faq.html for `faq`."),
    click.option("--listings", is_flag=True, help="The host lists a folder that has no index file."),
)
exclude_option = click.option(
    "--exclude",
    multiple=True,
    metavar="PATTERN",
    help="Leave these files out. Patterns are as in .gitignore.",
)
person_option = click.option(
    "--as", "person", metavar="PERSON", help="Your name or email address. Default: $LRN_USER, or your login."
)


def site_address(ctx: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    if value is None:
        return None
    from lrn_core.settings.values import check_root

    if re.match(r"[\w-]+(\.[\w-]+)*\.[a-z]{2,}(/|$)", value):
        raise LrnError(f"{parameter.opts[0]}: write a host as https://{value}, or a path as /{value}")
    return checked(check_root, value, parameter.opts[0])


old_site_option = click.option(
    "--old-site",
    metavar="URL",
    callback=site_address,
    help="Write redirects for the host or path that the site has moved away from.",
)


class Output(click.Path):
    """A place to write to. It cannot be one of the files that hold the names."""

    def __init__(self, dir_okay: bool = False, allow_dash: bool = False) -> None:
        super().__init__(dir_okay=dir_okay, allow_dash=allow_dash, readable=False, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "-" and not self.allow_dash:
            raise LrnError("this is not written to standard output", "Name a file.")
        file = Path(value)
        spellings = (file.resolve(), file.parent.resolve() / file.name)  # either may be a symlink
        if ctx and any(home.is_own_file(str(one), str(ctx.obj.resolve())) for one in spellings):
            raise LrnError("this belongs to an infostructure", "Write to another file.", file=value)
        return super().convert(value, param, ctx)


def duration(ctx: click.Context, parameter: click.Parameter, value: str | None) -> float | None:
    """Converts an option such as `7d` to seconds."""
    try:
        return seconds_of(value) if value else None
    except ValueError as error:
        raise LrnError(f"{parameter.opts[0]}: {error}") from None


def format_option(own: str, help: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Returns the option `--format`, which offers text, JSON and the command's `own` format."""
    choices = click.Choice(["text", "json", own], case_sensitive=False)
    return click.option("--format", "style", type=choices, default="text", help=help)


def host_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that describe how a site's host answers."""
    for option in reversed(_HOST_OPTIONS):
        command = option(command)
    return command


def subject_of(directory: Path, target: str, host: dict[str, Any]) -> "Subject":
    """Returns the infostructure, folder, page or URL that `target` names, with the host options applied."""
    from lrn_core.settings.values import check_root
    from lrn_robot.site.subject import find_subject

    root = checked(check_root, host["root"], "--root")
    return find_subject(directory, target).with_host(**host | {"root": root, "index": list(host["index"])})


def patterns(values: tuple[str, ...], option: str) -> tuple[str, ...]:
    """Returns the validated file patterns of an option."""
    from lrn_core.settings.hiding import readings
    from lrn_core.settings.values import check_pattern

    try:
        return tuple(check_pattern(pattern) for value in values for pattern in readings(value, []))
    except ValueError as error:
        raise LrnError(f"{option}: {error}") from None


def checked(check: Callable[[str], str], value: str | None, option: str) -> str | None:
    """Returns an option's value as `check` accepts it, and names the option in any error."""
    try:
        return check(value) if value else None
    except ValueError as error:
        raise LrnError(f"{option}: {error}") from None
