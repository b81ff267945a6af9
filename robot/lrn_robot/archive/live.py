"""A page as it is now, on the web or among one's own."""

from pathlib import Path
from urllib.parse import unquote

from lrn_core import home, limits
from lrn_core.addresses.paths import is_page, join_target, quote_name
from lrn_core.data.archive import Capture
from lrn_core.errors import LrnError
from lrn_core.media import HTML
from lrn_core.settings.file import read_settings
from lrn_robot.net.client import Client
from lrn_robot.net.errors import FetchError
from lrn_robot.net.policy import ABSENT, ACCEPT
from lrn_robot.site.folder import read_within_limit
from lrn_robot.site.survey import Unread
from lrn_robot.site.surveying import public_folder


class GoneError(LrnError):
    pass


def capture_remote(client: Client, url: str) -> Capture:
    try:
        reply = client.get(url, limits.PAGE_BYTES, {"Accept": ACCEPT})
    except FetchError as error:
        raise LrnError(f"cannot fetch {url}: {error}") from None
    if reply.status != 200:
        kind = GoneError if reply.status in ABSENT else LrnError
        raise kind(f"cannot fetch {url}: it answers {reply.status}")
    return Capture(reply.body, reply.media_type or HTML, reply.charset or "", reply.url)


def capture_own(directory: Path, url: str) -> Capture:
    """`url` is `lrn://NAME/path`."""
    _, _, name, path = url.split("/", 3)
    infostructure, path = home.find(directory, name), unquote(path)
    settings = read_settings(infostructure.settings_file)
    if settings.base_url and is_page(path):
        with Client(settings.named_urls) as client:
            body, _, charset, _ = capture_remote(client, join_target(settings.base_url, quote_name(path)))
        return Capture(body, HTML, charset, url)
    folder = public_folder(infostructure, settings)
    if folder and not folder.root.is_dir():
        raise LrnError(
            f"the base {folder.root} is not a folder", "Generate the site, or name a saved version."
        )
    file = folder.find(path) if folder and is_page(path) else None
    if file is None:
        raise GoneError(f"{name} has no public page {path}")
    if isinstance(data := read_within_limit(file), Unread):
        raise LrnError(f"{path} cannot be read, as {data.reason}")
    return Capture(data, HTML, "", url)
