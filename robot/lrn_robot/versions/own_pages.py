"""A page of one's own, as it is now."""

from pathlib import Path
from urllib.parse import unquote

from lrn_core import home, limits
from lrn_core.addresses import is_page, join_target, quote_name
from lrn_core.data.archive import Capture
from lrn_core.errors import LrnError
from lrn_core.media import HTML
from lrn_core.settings.file import read_settings
from lrn_robot.network.fetching import Fetcher, FetchError
from lrn_robot.traversal.folder import read_within_limit
from lrn_robot.traversal.site import Unread
from lrn_robot.traversal.survey import public_folder


def capture_own(directory: Path, url: str) -> Capture:
    """`url` is `lrn://NAME/path`."""
    _, _, name, path = url.split("/", 3)
    infostructure, path = home.find(directory, name), unquote(path)
    settings = read_settings(infostructure.settings_file)
    if settings.base_url and is_page(path):
        return _fetched(join_target(settings.base_url, quote_name(path)), settings.named_urls, url)
    folder = public_folder(infostructure, settings)
    file = folder.find(path) if folder and is_page(path) else None
    if file is None:
        raise LrnError(f"{name} has no public page {path}")
    if isinstance(body := read_within_limit(file), Unread):
        raise LrnError(f"{path} cannot be read, as {body.reason}")
    return Capture(body, HTML, "", url)


def _fetched(address: str, trusted: list[str], url: str) -> Capture:
    try:
        with Fetcher(trusted) as fetcher:
            reply = fetcher.get(address, limits.PAGE_BYTES, {})
        if reply.status != 200:
            raise FetchError(f"it answers {reply.status}")
    except FetchError as error:
        raise LrnError(f"cannot fetch {address}: {error}") from None
    return Capture(reply.body, HTML, reply.charset or "", url)
