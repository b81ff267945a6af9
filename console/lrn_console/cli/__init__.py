"""The `lrn` command. Each command imports what it needs when it runs, so that all of them start quickly."""

import atexit
import gc
import io
import logging
import sys
from collections import UserDict
from importlib import import_module
from keyword import iskeyword
from pathlib import Path
from typing import Any

import click

from lrn_console.cli.output import COULD_NOT_RUN, logging_to_stderr, say_error
from lrn_core import __version__, environment
from lrn_core.errors import LrnError

_MODULES = {
    "adopting": ("migrate", "backfill", "recover"),
    "building": ("add", "build", "index"),
    "checking": ("check", "lock"),
    "diffing": ("diff",),
    "exporting": ("export",),
    "flattening": ("flatten",),
    "graphing": ("graph",),
    "importing": ("import",),
    "moving": ("move",),
    "naming": ("names", "resolve", "bind", "retire", "forget", "review"),
    "serving": ("serve", "console"),
    "tracking": ("track", "remember", "history"),
    "watching": ("watch", "links"),
}


class _Commands(UserDict[str, Any]):
    """The commands by their names. A module is imported only when one of its commands is wanted."""

    def __getitem__(self, name: str) -> click.Command:
        module = import_module(f"{__name__}.{self.data[name]}")
        command: click.Command = getattr(module, f"{name}_" if iskeyword(name) else name)
        return command


class _Lrn(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # as under `| head`; click ends quietly
        except LrnError as error:
            say_error(str(error))
        except OSError as error:
            say_error(str(LrnError.of(error)))
        except MemoryError:
            say_error("there is not enough memory for this. Give it more, or work on a part of the site.")
        raise click.exceptions.Exit(COULD_NOT_RUN)


@click.group(
    cls=_Lrn,
    commands=_Commands({name: module for module, names in _MODULES.items() for name in names}),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--dir",
    "directory",
    type=click.Path(file_okay=False, readable=False, path_type=Path),
    help="The directory with the settings and names of your sites. "
    f"Default: $LRN_DIR, or ./{environment.DEFAULT_DIRECTORY}.",
)
@click.option(
    "--verbose",
    "-v",
    "verbosity",
    count=True,
    help="Log each request, skipped file and move. Give it twice to log every match and near miss.",
)
@click.version_option(__version__, message="WebLinker %(version)s")
@click.pass_context
def lrn(ctx: click.Context, directory: Path | None, verbosity: int) -> None:
    """Keep links working when a site changes, by giving its pages and sections lasting names."""
    ctx.obj = directory or environment.directory()
    if verbosity:
        ctx.with_resource(logging_to_stderr(logging.INFO if verbosity == 1 else logging.DEBUG))


def main() -> None:
    gc.set_threshold(200_000)  # reading a site makes millions of objects and frees few
    atexit.register(gc.freeze)  # nor need it free them at the end
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    lrn(prog_name="lrn")
