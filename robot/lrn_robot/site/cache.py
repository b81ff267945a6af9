"""A build that would find nothing new need not read the site again.

The cache notes a digest of everything that the last build's names depended on, and what little else the
next one needs. Links are rewritten all the same, since other sites' tables may have changed.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lrn_core import __version__, environment, limits
from lrn_core.addresses.paths import is_page
from lrn_core.atomic import write_if_changed
from lrn_core.home import Infostructure, infostructures
from lrn_core.settings.model import Settings
from lrn_robot.site.folder import FolderSite
from lrn_robot.site.model import digest_of
from lrn_robot.site.survey import Survey
from lrn_robot.support.findings import Finding, Severity


class Recalled(NamedTuple):
    survey: Survey  # with only the pages that have links to rewrite
    pages: int
    findings: list[Finding]


class BuildCache:
    """What the last build of a folder found, and a digest of all that it depended on."""

    def __init__(self, infostructure: Infostructure, settings: Settings, site: FolderSite) -> None:
        self._infostructure, self._settings, self._site = infostructure, settings, site
        self._file = infostructure.cache / f"{infostructure.name}.built.json"
        # Taken before the site is read, so that what changes meanwhile is read again next time.
        # Which links are outside ones depends on the siblings' settings.
        siblings = infostructures(infostructure.directory).values()
        self._given = settings.model_dump(), [_digest_of(one.settings_file) for one in siblings]
        self._pages = {path: self._digest(path) for path in site.names() if is_page(path)}

    def recall(self) -> Recalled | None:
        """Returns what the last build found, if nothing that it depended on has changed."""
        try:
            noted = json.loads(self._file.read_bytes())
            files = {path: self._digest(path) for path in noted["files"]}
            pages = {path: noted["rewritten"].get(digest, digest) for path, digest in self._pages.items()}
            if noted["digest"] != self._whole(pages | files):
                return None
            findings = [Finding._make([*row, Severity(severity)]) for *row, severity in noted["findings"]]
        except (OSError, ValueError, KeyError, TypeError):
            return None
        survey = Survey(self._site)
        survey.unnamed_pages = {page.name: page for page in self._site.read(noted["linking"])}
        return Recalled(survey, noted["pages"], findings)

    def note(
        self, survey: Survey, findings: list[Finding], linking: list[str], rewritten: dict[str, str]
    ) -> None:
        """Notes a build. `rewritten` has the digests of pages as it left them; they may come either way."""
        if any(unread.is_transient for unread in survey.unread.values()):
            return
        noted = {
            "digest": self._whole(self._pages | survey.files),
            "files": list(survey.files),
            "rewritten": {digest: self._pages[path] for path, digest in rewritten.items()},
            "pages": len(survey.pages),
            "findings": findings,
            "linking": linking,
        }
        with suppress(OSError):
            write_if_changed(self._file, json.dumps(noted).encode())

    def _digest(self, path: str) -> str:
        return _digest_of(self._site.stored(path), limits.PAGE_BYTES if is_page(path) else None)

    def _whole(self, contents: dict[str, str]) -> str:
        own, listing = self._infostructure, self._site.listing
        tables = _digest_of(own.names_file), _digest_of(own.prints_file)
        listed = listing.paths, listing.unread, listing.findings
        everything = __version__, environment.prefix(), self._given, tables, listed
        return hashlib.sha256(repr((everything, sorted(contents.items()))).encode()).hexdigest()


def _digest_of(file: Path, limit: int | None = None) -> str:
    try:
        return "too large" if limit and file.stat().st_size > limit else digest_of(file)
    except OSError:
        return ""
