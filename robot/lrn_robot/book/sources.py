"""Where a book's pages and images come from: a folder, the web, or both."""

import mimetypes
import posixpath
from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from lrn_core import limits
from lrn_core.addresses.paths import is_page, is_url, is_web_url, without_fragment
from lrn_core.addresses.urls import NOWHERE, join
from lrn_core.media import HTML, HTML_TYPES
from lrn_robot.net.client import Client, with_retries
from lrn_robot.net.policy import ACCEPT
from lrn_robot.net.robotstxt import Gate
from lrn_robot.net.verdicts import GOOD, FetchError, of_status
from lrn_robot.site.bases import AdHocFolder
from lrn_robot.site.folder import NO_FILE, FolderSite, read_within_limit
from lrn_robot.site.model import Unread


class Resource(NamedTuple):
    """A page or an image that was fetched."""

    url: str  # after any redirect
    data: bytes
    media_type: str
    charset: str | None = None


class UnavailableError(Exception):
    """A page or an image that cannot be fetched. The text says why, in a few words."""


class Fetcher:
    """The reader of a book's files. `public` is the URL where the book's readers find the folder."""

    def __init__(
        self, client: Client, site: FolderSite | None = None, is_confined: bool = True, public: str = ""
    ) -> None:
        self._client = client
        self._site = site
        self._is_confined = is_confined  # if not, the folder's root is a guess, and links may climb out of it
        self._public = public
        self._gate = Gate(client)
        self.canonical = cache(self._canonical)

    def resolve(self, base: str, reference: str) -> str | None:
        """Returns a link's URL. Only a relative link that climbs out of a folder on disk leads to `file:`."""
        if is_url(reference):
            return None if reference.lower().startswith("file:") else join(base, reference)
        if base.startswith("file:") and reference.startswith(("/", "\\")):
            return join(self._site.root.url if self._site else NOWHERE, reference)
        if self._site and not self._is_confined and ".." in reference:
            path = self._site.path_of(base)
            climbs = posixpath.normpath(posixpath.join(posixpath.dirname(path or ""), reference))
            if path is not None and climbs.startswith("../"):
                return self._from_root(join((self._site.folder.root / path).as_uri(), reference))
        url = join(base, reference)
        if base.startswith("file:"):
            return self._from_root(url)
        return None if url and url.startswith("file:") else url

    def _from_root(self, url: str | None) -> str | None:
        """Returns a `file:` URL as the site's own, if a link climbed out of the folder and came back in."""
        assert self._site
        folder = f"{self._site.folder.root.as_uri()}/"
        return self._site.root.url + url.removeprefix(folder) if url and url.startswith(folder) else url

    def _canonical(self, url: str) -> str:
        """Returns the one spelling of a URL, if it is a file of the folder."""
        if self._site is None or (arrival := self._site.find(url)).is_outside:
            return url
        return self._site.root.url_of(arrival.name)

    def file_of(self, url: str) -> Path | None:
        if url.startswith("file:"):
            return Path(url2pathname(urlsplit(url).path))
        if self._site is None or (arrival := self._site.find(url)).is_outside:
            return None
        return self._site.folder.root / arrival.name

    def address_of(self, url: str) -> str | None:
        """Returns the URL by which a reader of the book can follow a link, if there is one."""
        if self._site and self._public and url.startswith("file:"):
            path, mark, fragment = url.removeprefix("file://").partition("#")
            way = posixpath.relpath(path, urlsplit(self._site.folder.root.as_uri()).path)
            slash = "/" if path.endswith("/") else ""
            return join(self._public, way + slash + mark + fragment)
        if self._site is None or not url.startswith((self._site.root.url, NOWHERE)):
            return url
        if not url.startswith(self._site.root.url):
            return None
        if self._public:
            return self._public + url.removeprefix(self._site.root.url)
        address, mark, fragment = url.partition("#")
        file = self.file_of(address)
        return file.as_uri() + mark + fragment if file and self._site.find(address).verdict == GOOD else None

    def page(self, url: str) -> Resource:
        """Fetches a page. The result has no data if it is some other kind of file."""
        return self._read(url, is_image=False)

    def image(self, url: str) -> Resource:
        return self._read(url, is_image=True)

    def _read(self, url: str, is_image: bool) -> Resource:
        limit = limits.IMAGE_BYTES if is_image else limits.PAGE_BYTES
        if self._site and (verdict := self._site.find(url).verdict) != GOOD:
            raise UnavailableError(verdict.reason)
        if file := self.file_of(url):
            folder = self._site.folder if self._site else None
            if isinstance(folder, AdHocFolder) and (why := folder.bases.why_private(file)):
                raise UnavailableError(f"that file is private: it is {why}")
            resource = _from_disk(url, file, is_image)
        elif is_web_url(url) and not url.startswith(NOWHERE):
            resource = self._from_web(url, limit, is_image)
        else:
            raise UnavailableError("it is neither in the folder nor on the web")
        if len(resource.data) > limit:
            raise UnavailableError(f"it is over the limit of {limit // limits.MEGABYTE} MB")
        return resource

    def _from_web(self, url: str, limit: int, is_image: bool) -> Resource:
        def size_limit(media_type: str) -> int:
            return limit + 1 if is_image or media_type in (*HTML_TYPES, "") else 0

        headers = {} if is_image else {"Accept": ACCEPT}
        try:
            reply = with_retries(lambda: self._client.look(url, size_limit, headers, self._gate.admit))
        except FetchError as error:
            raise UnavailableError(str(error)) from None
        if reply.is_dense:
            raise UnavailableError(f"it is over the limit of {limits.FETCHED_ELEMENTS:,} elements")
        if reply.status != HTTPStatus.OK:
            raise UnavailableError(of_status(reply.status).reason or f"it answers {reply.status}")
        media_type = reply.media_type or (HTML if reply.body.lstrip().startswith(b"<") else "")
        return Resource(without_fragment(reply.url), reply.body, media_type, reply.charset)


def _from_disk(url: str, file: Path, is_image: bool) -> Resource:
    if not file.is_file():
        raise UnavailableError(NO_FILE.reason)
    guessed, _ = mimetypes.guess_type(file.name)
    media_type = HTML if is_page(file.name) else guessed or ""
    data = read_within_limit(file) if is_image or media_type == HTML else b""
    if isinstance(data, Unread):
        raise UnavailableError(data.reason)
    return Resource(url, data, media_type)
