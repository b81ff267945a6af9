"""What the last full build of a folder found, so that the next one need not read the site again.

The cache notes a digest of each page, one of everything else that the names depended on, and what little
else the next build needs. Links are rewritten all the same, since other sites' tables may have changed.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from lrn_core import __version__, environment, limits
from lrn_core.addresses.paths import is_page
from lrn_core.atomic import write_if_changed
from lrn_core.home import Infostructure, infostructures
from lrn_core.html.page import Page
from lrn_core.settings.model import Settings
from lrn_core.visibility.kinds import Why
from lrn_robot.site.folder import FolderSite
from lrn_robot.site.model import digest_of
from lrn_robot.site.page_cache import key_of, page_cache
from lrn_robot.site.survey import Survey
from lrn_robot.support.findings import Finding, Severity

_FORMAT = 2


class Recalled(NamedTuple):
    """The last full build, of a site in which at most the bytes of some pages have changed since."""

    changed: list[str]
    digests: dict[str, str]  # of each page as it was then
    pages: int  # how many of them had names
    findings: list[Finding]
    linking: list[str]  # the pages that have links to rewrite
    missing: list[str]  # what pages link to, though the site lacks it
    withheld: dict[str, Why]
    settled: dict[str, Any] | None  # the fields of `Settled`, which a later step knows


class BuildCache:
    """What the last full build of a folder found, and a digest of all that it depended on."""

    def __init__(
        self, infostructure: Infostructure, settings: Settings, site: FolderSite, read_only: bool
    ) -> None:
        self._infostructure, self._site, self._read_only = infostructure, site, read_only
        self._unnamed = settings.unnamed
        self._file = infostructure.cache / f"{infostructure.name}.built.json"
        # Taken before the site is read, so that what changes meanwhile is read again next time.
        # Which links are outside ones depends on the siblings' settings.
        siblings = infostructures(infostructure.directory).values()
        self._given = settings, [_digest_of(one.settings_file) for one in siblings]
        self._pages = {path: self._digest(path) for path in site.names() if is_page(path)}

    def recall(self) -> Recalled | None:
        """Returns what the last full build found, unless more has changed than the bytes of pages."""
        try:
            noted = json.loads(self._file.read_bytes())
            if noted.pop("digest") != self._whole(
                noted, {path: self._digest(path) for path in noted["files"]}
            ):
                return None
            was, rewritten = noted["digests"], noted["rewritten"]
            return Recalled(
                [path for path, now in self._pages.items() if now not in (was[path], rewritten.get(path))],
                was,
                noted["pages"],
                [Finding._make([*row, Severity(severity)]) for *row, severity in noted["findings"]],
                noted["linking"],
                noted["missing"],
                {path: Why(why) for path, why in noted["withheld"].items()},
                noted["settled"],
            )
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return None

    def empty_survey(self) -> Survey:
        return Survey(self._site, self._unnamed)

    def survey_of(self, recalled: Recalled) -> Survey:
        """Returns as much of that build's survey as the rest of a build needs."""
        survey = self.empty_survey()
        survey.unnamed_pages = {page.name: page for page in self._site.read(recalled.linking)}
        survey.linked, survey.withheld = set(recalled.missing), recalled.withheld
        return survey

    def read_pages(self) -> None:
        """Has the site read all its pages, but for those that an earlier build has read."""
        with page_cache(self._infostructure.pages_file, self._read_only) as cache:
            self._site.read_through(cache, self._pages)
            cache.commit(self._keys(self._pages))

    def versions(self, recalled: Recalled, paths: set[str]) -> dict[str, tuple[Page, Page]] | None:
        """Returns some pages as that build read them and as they are now, or None if one is not to be had."""
        with page_cache(self._infostructure.pages_file, self._read_only) as cache:
            before = {path: page for path in paths if (page := cache.get(self._key(path, recalled.digests)))}
            if len(before) < len(paths):
                return None
            self._site.read_through(cache, {path: self._pages[path] for path in sorted(paths)})
            cache.commit(self._keys(self._pages) | self._keys(recalled.digests))
        found = {path: (was, now) for path, was in sorted(before.items()) if (now := self._site.page(path))}
        return found if len(found) == len(paths) else None

    def _key(self, path: str, digests: dict[str, str]) -> bytes:
        return key_of(self._site.root.url_of(path), digests[path])

    def _keys(self, digests: dict[str, str]) -> set[bytes]:
        return {self._key(path, digests) for path in digests}

    def note(
        self,
        survey: Survey,
        findings: list[Finding],
        settled: dict[str, Any] | None,
        linking: list[str],
        rewritten: dict[str, str],
    ) -> None:
        """Notes a build. `rewritten` has the digests of pages as it left them; they may come either way."""
        if any(unread.is_transient for unread in survey.unread.values()):
            return
        noted: dict[str, Any] = {
            "files": list(survey.files),
            "digests": self._pages,
            "rewritten": rewritten,
            "pages": len(survey.pages),
            "findings": findings,
            "linking": linking,
            "missing": sorted(survey.linked - survey.present),
            "withheld": survey.withheld,
            "settled": settled,
        }
        noted["digest"] = self._whole(noted, survey.files)
        with suppress(OSError):
            write_if_changed(self._file, json.dumps(noted).encode())

    def _digest(self, path: str) -> str:
        return _digest_of(self._site.stored(path), limits.PAGE_BYTES if is_page(path) else None)

    def _whole(self, noted: dict[str, Any], files: dict[str, str]) -> str:
        """Returns a digest of all that is not a page. It covers the notes too, in case they are damaged."""
        own, listing, folder = self._infostructure, self._site.listing, self._site.folder
        withheld = [(folder.root / path).is_file() and folder.why_private(path) for path in noted["withheld"]]
        tables = _digest_of(own.names_file), _digest_of(own.prints_file)
        listed = listing.paths, listing.unread, listing.findings, withheld
        everything = (
            __version__,
            _FORMAT,
            environment.prefix(),
            self._given,
            tables,
            listed,
            json.dumps(noted),
        )
        return hashlib.sha256(repr((everything, sorted(files.items()))).encode()).hexdigest()


def _digest_of(file: Path, limit: int | None = None) -> str:
    try:
        return "too large" if limit and file.stat().st_size > limit else digest_of(file)
    except OSError:
        return ""
