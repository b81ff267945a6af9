"""The scripts that readers get, and putting them into pages."""

import re
from collections.abc import Callable
from functools import cache
from html import escape
from pathlib import Path

from markupsafe import Markup

from lrn_core.html.editing import Editor
from lrn_core.html.links import Use
from lrn_core.html.page import Page

FORWARD, LOOKUP = "forward.js", "lookup.js"
MARK = "data-weblinker"  # its value leads from the script's folder to the site's root

_TEMPLATES = Path(__file__).with_name("templates")
_ROUTING = b"pushState"


@cache
def script_text(name: str) -> bytes:
    """Returns a script as it is served: after reader.js, without comments, and run only once in a page."""
    source = (_TEMPLATES / "reader.js").read_text("utf-8") + (_TEMPLATES / name).read_text("utf-8")
    code = "".join(line for line in map(str.strip, source.splitlines()) if not line.startswith("//"))
    return f'window["weblinker {name}"]??=(()=>{{{code}return 1}})();\n'.encode()


def script_tag(src: str, root: str, **data: str | None) -> Markup:
    """Returns a tag that is both HTML and XML. A stub's script runs at once; a page's does not hold it up."""
    values = {"weblinker": root} | data
    attributes = "".join(
        f' data-{key}="{escape(value)}"' for key, value in values.items() if value is not None
    )
    timing = "" if data.get("to") else ' defer="defer"'
    return Markup(f'<script{attributes} src="{escape(src)}"{timing}></script>')


def set_scripts(editor: Editor, tags: str) -> None:
    """Puts `tags` in the place of those that an earlier export may have left in the page."""
    for outdated in editor.tags(f"script[{MARK}]"):
        editor.remove(outdated)
    if base := next(editor.tags("base[href]"), None):  # which would change what their addresses mean
        editor.insert_before(base, tags)
    else:
        editor.end_head(tags)


def has_router(page: Page, data: bytes, read: Callable[[str], bool]) -> bool:
    """Says whether a page may show others without the server. `read` says so of the script at a URL."""
    loaded = (url for link, url, _ in page.resolved_links() if url and link.use is Use.LOADED)
    return is_router(data) or any(read(url) for url in loaded if re.search(r"\.m?js(\?|$)", url))


def is_router(script: bytes) -> bool:
    """Says whether a script changes the address by itself."""
    return _ROUTING in script
