"""The Sphinx extension: `extensions = ["weblinker.sphinx"]`. docs/recipes.md describes it."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

import weblinker
from weblinker.generators import Generated, Options, publish

log = logging.getLogger(__name__)

_SITE_BUILDERS = ("html", "dirhtml")  # the other HTML builders make a book, or parts for another program
_LAST = 1000  # other extensions write their stubs and sitemaps at 500


def setup(app: Sphinx) -> dict[str, object]:
    app.add_config_value("weblinker_name", None, "", (str, type(None)))
    app.add_config_value("weblinker_directory", None, "", (str, type(None)))
    app.add_config_value("weblinker_frozen", None, "", (bool, str, type(None)))  # `-D` gives a string
    app.connect("builder-inited", _start)
    return {"version": weblinker.__version__, "parallel_read_safe": True, "parallel_write_safe": True}


def _start(app: Sphinx) -> None:
    builder = app.builder
    if builder.name in _SITE_BUILDERS and isinstance(builder, StandaloneHTMLBuilder):
        written = {*app.env.all_docs, *_indexed(builder)}
        app.connect("env-updated", partial(_remove_stale_pages, builder, written))
        app.connect("build-finished", _finish, priority=_LAST)


def _indexed(builder: StandaloneHTMLBuilder) -> list[str]:
    """Returns the documents of the last build into this folder.

    The environment may have forgotten them, since `-E` empties it and other builders share it.
    """
    with suppress(OSError, ValueError, KeyError):
        index = Path(builder.outdir, builder.searchindex_filename).read_text("utf-8")
        return list(builder.indexer_format.loads(index)["docnames"])
    return []


def _remove_stale_pages(
    builder: StandaloneHTMLBuilder, written: set[str], app: Sphinx, env: BuildEnvironment
) -> None:
    """Deletes the pages of removed sources. Sphinx leaves them, so a rename would look like a copy."""
    current = {builder.get_outfilename(name) for name in env.found_docs}
    for name in written - env.found_docs:
        page = Path(builder.get_outfilename(name))
        if builder.get_outfilename(name) not in current and page.resolve().is_relative_to(builder.outdir):
            page.unlink(missing_ok=True)


def _finish(app: Sphinx, failure: Exception | None) -> None:
    if failure is not None:
        return
    config, frozen = app.config, app.config.weblinker_frozen
    if isinstance(frozen, str):
        frozen = frozen.lower() not in ("", "0", "false", "no")
    site = Generated(Path(app.confdir, "conf.py"), Path(app.outdir), config.html_baseurl)
    if not publish(site, Options(config.weblinker_name, config.weblinker_directory, frozen), log):
        app.statuscode = 1
