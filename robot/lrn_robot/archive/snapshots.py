"""One side of a comparison."""

import mimetypes
from pathlib import Path
from typing import NamedTuple

from lrn_core.addresses.paths import is_page
from lrn_core.errors import LrnError
from lrn_core.html.parsing import is_text
from lrn_core.media import BINARY, HTML, TEXT, is_textual
from lrn_robot.site.folder import read_within_limit
from lrn_robot.site.model import Unread

_SNIFFED_BYTES = 1024
_TYPES = mimetypes.MimeTypes()  # not the machine's, which may have a type for `.bak`


class Snapshot(NamedTuple):
    """A page or file as it was at one time."""

    label: str
    url: str  # that its links count from
    data: bytes
    media_type: str = HTML
    charset: str | None = None

    @property
    def is_binary(self) -> bool:
        return not is_textual(self.media_type)


def of_file(file: Path, label: str) -> Snapshot:
    data = read_within_limit(file)
    if isinstance(data, Unread):
        raise LrnError(data.reason, file=file)
    guessed_type, _ = _TYPES.guess_type(file.name)
    starts_with_tag = data[:_SNIFFED_BYTES].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
    is_markup = is_page(file.name) or (guessed_type is None and starts_with_tag)
    media_type = HTML if is_markup else TEXT if is_text(data) else BINARY
    return Snapshot(label, file.absolute().as_uri(), data, media_type)
