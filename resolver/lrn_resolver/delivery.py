"""Serving a site's files: byte for byte, unless a page needs help to bring its reader to the spot."""

import mimetypes
from functools import lru_cache
from html import escape
from pathlib import Path
from urllib.parse import urljoin

from flask import Response, send_file

from lrn_core import limits
from lrn_core.addresses.paths import Location, is_page, leaf_of, quote_target, without_fragment
from lrn_core.html.editing import Editor
from lrn_core.html.parsing import charset_of
from lrn_core.lookup.resolving import Answer, Outcome
from lrn_core.pages.scripts import set_scripts
from lrn_resolver.forwarding import tag_for
from lrn_resolver.replies import conditional
from lrn_resolver.routing import NameRequest

# Python's own table lacks these, and a small server may have no other.
_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".md": "text/markdown",
    ".mjs": "text/javascript",
    ".shtml": "text/html",
    ".webp": "image/webp",
    ".woff": "font/woff",
    ".woff2": "font/woff2",
    ".xhtml": "application/xhtml+xml",
}
_COMPRESSED_TYPES = {"gzip": "application/gzip", "bzip2": "application/x-bzip2", "xz": "application/x-xz"}
_LANDING = (
    '<script data-fragment="{}">location.hash||'
    'location.replace(location.href.split("#")[0]+"#"+document.currentScript.dataset.fragment)</script>'
)


def file_for(routed: NameRequest, answer: Answer) -> Response | None:
    place, folder = Location.of(answer.target), routed.table.folder
    file = folder.find(place.path) if folder else None
    if file is None or not file.is_file():
        return None
    is_inline = answer.outcome is not Outcome.FILE
    try:
        response = _edited_page(routed, answer, file, is_inline) or _plain_file(file, place.path)
    except (FileNotFoundError, PermissionError):
        return None
    if is_inline:
        response.headers["Content-Location"] = routed.url_of(without_fragment(answer.target))
        if place.fragment:
            response.headers["Frag-Id"] = _fragment_of(answer)
    return response


def _fragment_of(answer: Answer) -> str:
    _, _, fragment = answer.target.partition("#")
    return quote_target(fragment)


def _plain_file(file: Path, path: str) -> Response:
    response = send_file(
        file, mimetype="application/octet-stream", download_name=leaf_of(path), conditional=False
    )
    response.content_type = _content_type(file, path)
    if path.lower().endswith(".svgz"):
        response.content_encoding = "gzip"
    return conditional(response, response.content_length)


def _edited_page(routed: NameRequest, answer: Answer, file: Path, is_inline: bool) -> Response | None:
    place = Location.of(answer.target)
    if not is_page(place.path) or file.stat().st_size > limits.PAGE_BYTES:
        return None
    script = tag_for(routed, place.path, file)
    if not (script or is_inline):
        return None
    editor = Editor(file.read_bytes())
    if is_inline:
        _keep_relative_links(editor, routed.url_of(without_fragment(answer.target)))
        if place.fragment:
            editor.end_head(_LANDING.format(escape(_fragment_of(answer))))
    if script:
        set_scripts(editor, script)
    data = editor.result()
    response = Response(data, content_type=_content_type(file, place.path))
    response.cache_control.no_cache = True
    response.add_etag()
    return conditional(response, len(data))


def _keep_relative_links(editor: Editor, url: str) -> None:
    """Gives a base to a page that is shown at its short name's address, which may be in another folder."""
    if base := next(editor.tags("base[href]"), None):
        editor.set_attribute(base, "href", urljoin(url, base.element.attr("href")), after="href")
    else:
        editor.begin_head(f'<base href="{escape(url)}"/>')


def _content_type(file: Path, path: str) -> str:
    suffix = Path(path).suffix.lower()
    media_type, compression = mimetypes.guess_type(f"file{suffix}")
    if compression and suffix != ".svgz":
        return _COMPRESSED_TYPES.get(compression, "application/octet-stream")
    media_type = _MEDIA_TYPES.get(suffix) or media_type or "application/octet-stream"
    status = file.stat()
    if not media_type.startswith("text/") or status.st_size > limits.PAGE_BYTES:
        return media_type
    return media_type + _charset_parameter(file, media_type, status.st_ctime_ns)


@lru_cache(maxsize=4096)
def _charset_parameter(file: Path, media_type: str, version: int) -> str:
    data = file.read_bytes()
    if media_type == "text/css" and data.startswith(b'@charset "'):
        return ""  # a header would overrule it
    return f"; charset={charset_of(data, is_html=media_type == 'text/html')}"
