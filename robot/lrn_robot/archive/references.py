"""How people name a page and a version of it: `URL`, `URL@3`, `URL@2026-01-31`, `lrn:DOCS/pigs.html@3`."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple, Self, TypeVar
from urllib.parse import unquote

import ada_url

from lrn_core import home, limits
from lrn_core.addresses.host import reader_url
from lrn_core.addresses.paths import is_page, is_web_url, quote_name, with_index, without_fragment
from lrn_core.data import database as data
from lrn_core.data.archive import Archive, Capture, Version, as_of
from lrn_core.durations import as_iso
from lrn_core.errors import LrnError
from lrn_core.media import HTML
from lrn_core.settings.file import read_settings
from lrn_robot.archive.snapshots import Snapshot
from lrn_robot.net.client import Client
from lrn_robot.net.policy import ABSENT, ACCEPT, Pace
from lrn_robot.net.verdicts import FetchError
from lrn_robot.site.folder import public_folder, read_within_limit
from lrn_robot.site.model import Unread

OWN = "lrn://"  # an infostructure's own pages are kept under such URLs, so that their links resolve
LIVE = "live"

_WHEN = re.compile(r"(.+)@(\d{1,9}|latest|live|\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?)", re.IGNORECASE)
_DATE_LENGTH = len("2026-01-31")
_MICROSECOND = 1e-6
_Answer = TypeVar("_Answer")


class GoneError(LrnError):
    """The page does not exist now."""


def capture_remote(client: Client, url: str) -> Capture:
    try:
        reply = client.get(url, limits.PAGE_BYTES, {"Accept": ACCEPT})
    except FetchError as error:
        raise LrnError(f"cannot fetch {url}: {error}") from None
    if reply.status != HTTPStatus.OK:
        kind = GoneError if reply.status in ABSENT else LrnError
        raise kind(f"cannot fetch {url}: it answers {reply.status}")
    return Capture(reply.body, reply.media_type or HTML, reply.charset or "", reply.url)


def capture_own(directory: Path, url: str) -> Capture:
    """Returns one of an infostructure's own pages as it is now, given as `lrn://NAME/path`."""
    _, _, name, path = url.split("/", 3)
    infostructure, path = home.find(directory, name), unquote(path)
    settings = read_settings(infostructure.settings_file)
    if settings.base_url and is_page(path):
        with Client(settings.named_urls) as client:
            body, _, charset, _ = capture_remote(client, reader_url(settings.base_url, quote_name(path)))
        return Capture(body, HTML, charset, url)
    folder = public_folder(infostructure, settings)
    if folder and not folder.root.is_dir():
        fix = "Generate the site, or name a saved version."
        raise LrnError(f"the base {folder.root} is not a folder", fix)
    file = folder.find(path) if folder and is_page(path) else None
    if file is None:
        raise GoneError(f"{name} has no public page {path}")
    if isinstance(data := read_within_limit(file), Unread):
        raise LrnError(f"{path} cannot be read, as {data.reason}")
    return Capture(data, HTML, "", url)


class Reference(NamedTuple):
    """A page, and what was typed after its `@`."""

    url: str
    when: str  # empty if it does not say

    @classmethod
    def of(cls, typed: str) -> Self:
        match = _WHEN.fullmatch(typed)
        return cls(address_of(match[1] if match else typed), match[2].lower() if match else "")


def address_of(typed: str) -> str:
    """Returns the normalised URL, without a fragment, for a typed URL or `lrn:NAME/path`."""
    if typed.lower().startswith("lrn:"):
        name, _, path = typed[len("lrn:") :].lstrip("/").partition("/")
        typed = f"{OWN}{name}/{with_index(path)}"
    elif not is_web_url(typed):
        fix = "One starts with http://, https:// or, for a page of your own, lrn:NAME/."
        raise LrnError(f"{typed!r} is not a URL", fix)
    if not ada_url.check_url(typed):
        raise LrnError(f"{typed} is not a valid URL")
    return without_fragment(ada_url.normalize_url(typed))


def web_address_of(typed: str) -> str:
    """Returns a typed URL in its normal form. Raises an error unless it is on the web."""
    url = address_of(typed)
    if not is_web_url(url):
        raise LrnError(f"{typed} is not on the web", "`history: true` in the settings keeps your own pages.")
    return url


def own_url(infostructure: str, path: str) -> str:
    """Returns the `lrn:` URL under which versions of a site's own page are kept."""
    return address_of(f"lrn:{infostructure}/" + re.sub(r"[%#?]", lambda match: quote_name(match[0]), path))


def moment_of(when: str) -> float:
    """Returns the timestamp of the end of the day, minute or second that is named. Without a zone, in UTC."""
    try:
        moment = datetime.fromisoformat(when.upper())
    except ValueError:
        raise LrnError(f"{when} is not a date", "Write 2026-01-31 or 2026-01-31T14:00.") from None
    time_of_day, *_ = re.split("[+Z-]", when.upper()[_DATE_LENGTH:])
    seconds = 0 if "." in when else 60 ** (2 - time_of_day.count(":"))  # an hour, a minute or a second
    length = timedelta(days=1) if len(when) == _DATE_LENGTH else timedelta(seconds=seconds)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() + length.total_seconds() - _MICROSECOND


class Sources(ExitStack):
    """The archive and the live web. It may reach the private origins of the `named` URLs."""

    def __init__(self, directory: Path, named: list[str]) -> None:
        super().__init__()
        self._directory = directory
        self._client = self.enter_context(Client(named, Pace()))

    @cached_property
    def database(self) -> data.Database:
        if not data.exists(self._directory):
            fix = "Save a page with `lrn remember URL`."
            raise LrnError("nothing has been saved here", fix, file=self._directory)
        return self.enter_context(data.Database(self._directory))

    def read(self, question: Callable[[Archive], _Answer]) -> _Answer:
        with self.database.reading() as connection:
            return question(Archive(connection))

    def version(self, reference: Reference) -> Version:
        """Returns the saved version that is meant. For a date, that is the one that was the latest then."""
        url, when = reference
        history = self.read(lambda archive: archive.history(url))
        if not history:
            fix = "Save one with `lrn remember`."
            if when.isdecimal():
                fix += f" If @{when} is part of the URL, add @live after it."
            if "@" in url:
                fix += " A date is written as in URL@2026-01-05."
            raise LrnError(f"there is no version of {url}", fix)
        if when.isdecimal():
            fitting = next((version for version in history if version.number == int(when)), None)
        else:
            fitting = history[-1] if when in ("", "latest", LIVE) else as_of(history, moment_of(when))
        if not fitting:
            first, last = history[0], history[-1]
            fix = f"It has versions {first.number} to {last.number}, from {as_iso(first.taken)} on."
            raise LrnError(f"{url} has no version {when}", fix)
        return fitting

    def moment(self, reference: Reference) -> float:
        if reference.when in ("", LIVE):
            return self.database.now()
        is_version = reference.when.isdecimal() or reference.when == "latest"
        return self.version(reference).taken if is_version else moment_of(reference.when)

    def snapshot(self, reference: Reference) -> Snapshot:
        is_live = reference.when == LIVE or (not reference.when and is_web_url(reference.url))
        return self.live(reference.url) if is_live else self.saved(self.version(reference))

    def saved(self, version: Version) -> Snapshot:
        label = f"{version.url}@{version.number}, of {as_iso(version.taken)}"
        body = self.read(lambda archive: archive.read(version))
        return Snapshot(label, version.found_at, body, version.media_type, version.charset or None)

    def live(self, url: str) -> Snapshot:
        now = capture_remote(self._client, url) if is_web_url(url) else capture_own(self._directory, url)
        return Snapshot(f"{url}, as it is now", now.found_at, now.body, now.media_type, now.charset or None)
