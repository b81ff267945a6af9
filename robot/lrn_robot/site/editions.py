"""An edition is a site at one time: a folder, a URL, a zip, tar or WARC file, or a revision in git."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from lrn_core.addresses.paths import is_url, is_web_url
from lrn_core.errors import LrnError
from lrn_core.html.page import Detail
from lrn_core.settings.model import Settings
from lrn_core.settings.values import check_base
from lrn_core.visibility.folders import PublicFolder
from lrn_core.visibility.kinds import Why
from lrn_robot.site import revisions
from lrn_robot.site.archives import ZIP_START, decompressed, refusing_damage, unpack
from lrn_robot.site.folder import FolderSite
from lrn_robot.site.model import Site
from lrn_robot.site.survey import Survey, crawl_base
from lrn_robot.support.findings import Progress

_GIT = "git:"
_WARC_START = b"WARC/"
_HAS_QUERY = re.compile(r"(?:^|/)index\.\w+\?.*=")
_TAR_MARK = slice(257, 262)
_KINDS = "An edition is a folder, a URL, a zip, tar or WARC file, or git:REV[:FOLDER]."


class Generator(NamedTuple):
    """How pages are made from the sources in a revision."""

    command: str
    output: str


class Edition(NamedTuple):
    """An edition as the user gave it. With a `generator`, `typed` is a revision."""

    typed: str
    generator: Generator | None = None

    @property
    def is_in_git(self) -> bool:
        return self.typed.startswith(_GIT) and not os.path.exists(self.typed)

    @property
    def place_on_disk(self) -> Path | None:
        """The folder that it is, or of which it is an earlier state."""
        if self.is_in_git:
            return revisions.top_of_work_tree() / "".join(self.typed.split(":", 2)[2:]).strip("/")
        return Path(self.typed) if os.path.isdir(self.typed) else None

    def refuse_if_missing(self) -> None:
        """Raises for a slip of the keyboard, so that it is found before any long work."""
        if self.generator:
            revisions.commit_of(self.typed)
        elif self.is_in_git:
            revisions.commit_of(self.typed.split(":")[1])
        elif not (is_web_url(self.typed) or os.path.exists(self.typed)):
            raise LrnError(
                f"there is no {'such edition as ' if is_url(self.typed) else ''}{self.typed}", _KINDS
            )


class EditionReader:
    """Reads editions as a build reads a base with these settings."""

    def __init__(
        self,
        settings: Settings,
        directory: Path,
        progress: Progress,
        is_excluded: Callable[[str], bool] = lambda path: False,
    ) -> None:
        """Makes a reader. `is_excluded` tells of paths that are private whatever the settings say."""
        self._is_excluded = is_excluded
        self._settings, self._directory, self._progress = settings, directory, progress
        self.notes: list[str] = []

    @contextmanager
    def read(self, edition: Edition, known: Collection[str]) -> Iterator[Survey]:
        """Yields an edition, whose files last as long as the block. The `known` paths are looked for too."""
        with TemporaryDirectory(prefix="lrn-", ignore_cleanup_errors=True) as scratch:
            survey = Survey(self._site(edition, known, Path(scratch)), self._settings.unnamed)
            survey.read(known, self._settings.start_paths)
            if not survey.pages:
                unread = (
                    f": {path} could not be read, as {why.reason}" for path, why in survey.unread.items()
                )
                raise LrnError(f"{edition.typed} has no pages{next(unread, '')}", "Give the generated HTML.")
            if isinstance(survey.site, FolderSite) and (
                saved := next(filter(_HAS_QUERY.search, survey.site.private.keys() | survey.present), None)
            ):
                advice = "A saved copy loses such addresses; `wget --warc-file` keeps them."
                self.notes.append(f"{edition.typed} has a file called {saved}. {advice}")
            yield survey

    def _site(self, edition: Edition, known: Collection[str], scratch: Path) -> Site:
        typed = edition.typed
        if edition.generator:
            self._progress(f"Generating {typed}", 0, None)
            return self._folder(revisions.generate(typed, *edition.generator, scratch))
        if edition.is_in_git:
            revision, _, folder = typed.removeprefix(_GIT).partition(":")
            return self._folder(revisions.check_out(revision, folder, scratch))
        if is_web_url(typed):
            return self._crawled(typed, known, scratch)
        return self._folder(Path(typed)) if os.path.isdir(typed) else self._packed(Path(typed), scratch)

    def _folder(self, root: Path) -> Site:
        folder = _EditionFolder(root, self._directory, self._settings, self._is_excluded)
        return FolderSite(
            folder, self._settings.root_url, self._settings.host.rules, Detail.TEXT, self._progress
        )

    def _crawled(self, url: str, known: Collection[str], scratch: Path) -> Site:
        from lrn_robot.site.crawl import settled_address

        try:
            settings = replace(self._settings, base=check_base(settled_address(url)), start=[])
        except ValueError as error:
            raise LrnError(str(error), "Give the address of the site's start page.") from None
        site, parameters = crawl_base(settings, known, scratch, False, self._progress)
        if parameters:
            self.notes.append(f"The pages of {url} are told apart by the parameters {', '.join(parameters)}.")
            settings = replace(settings, queries=list(parameters))
            site, _ = crawl_base(settings, known, scratch, False, self._progress)
        return site

    def _packed(self, file: Path, scratch: Path) -> Site:
        with refusing_damage(file), file.open("rb") as stream, decompressed(stream) as inside:
            start = inside.read(_TAR_MARK.stop)
        if start.startswith(_WARC_START):
            from lrn_robot.site.warc import recorded_site

            site = recorded_site(file, self._settings, scratch, self._progress)
            self.notes.append(f"The site in {file} is {site.root.url}")
            return site
        if not (start.startswith(ZIP_START) or start[_TAR_MARK] == b"ustar"):
            raise LrnError("this is no archive, or one that is cut short", _KINDS, file=file)
        root = unpack(file, scratch, self._progress)
        if root != scratch:
            self.notes.append(f"The site in {file} is its folder {root.relative_to(scratch).as_posix()}/.")
        return self._folder(root)


class _EditionFolder(PublicFolder):
    def __init__(
        self, root: Path, directory: Path, settings: Settings, is_excluded: Callable[[str], bool]
    ) -> None:
        super().__init__(root, directory, settings.publishing, has_name=lambda path: False)
        self._is_excluded = is_excluded

    def _why_file_blocked(self, path: str) -> Why | None:
        return Why.EXCLUDED if self._is_excluded(path) else super()._why_file_blocked(path)
