"""The MkDocs plug-in: `plugins: [weblinker]`. docs/recipes.md describes it."""

import logging
from pathlib import Path

from mkdocs.config import base, config_options
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import BasePlugin, event_priority

from weblinker.generators import Generated, Options, publish

log = logging.getLogger("mkdocs.plugins.weblinker")

_LAST = -1000  # other plug-ins write their stubs and translations at -100 or above


class WebLinkerConfig(base.Config):
    enabled = config_options.Type(bool, default=True)
    name = config_options.Optional(config_options.Type(str))
    directory = config_options.Optional(config_options.Type(str))
    frozen = config_options.Optional(config_options.Type(bool))


class WebLinkerPlugin(BasePlugin[WebLinkerConfig]):
    """Names the pages and forwards old links, once MkDocs has written the site."""

    _command = "build"
    _is_dirty = False
    _open_builds = 0  # a plug-in for translations runs a build within the build, for each language

    def on_startup(self, *, command: str, dirty: bool) -> None:
        self._command, self._is_dirty = command, dirty

    def on_pre_build(self, *, config: MkDocsConfig) -> None:
        self._open_builds += 1

    def on_build_error(self, *, error: Exception) -> None:
        self._open_builds = 0

    @event_priority(_LAST)
    def on_post_build(self, *, config: MkDocsConfig) -> None:
        self._open_builds -= 1
        if self._open_builds > 0 or self._command == "serve" or not self.config.enabled:
            return
        host = "github-pages" if self._command == "gh-deploy" else None
        configuration = Path(config.config_file_path or "mkdocs.yml").absolute()
        site = Generated(configuration, Path(config.site_dir), config.site_url, host)
        # A dirty build keeps the page of a renamed source, so the new one would be named as a copy.
        frozen = True if self._is_dirty else self.config.frozen
        if not publish(site, Options(self.config.name, self.config.directory, frozen), log):
            raise PluginError("WebLinker found the errors above.")
