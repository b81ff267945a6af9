"""How places are written: as paths, as targets in the table, and in URLs.

A *path* is a file's name below the base, unescaped. A *target* is a URL, a path from the host's root,
or a reference relative to the base in which only what would be misread is escaped, so that tables stay
legible in any script.
"""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote

from lrn_core.addresses.queries import parameters_in, quote_query, split_query, with_query

INDEX = "index.html"
TEXT_DIRECTIVE = ":~:"
STATIC_TABLE = "frags.txt"  # `?frags`, where a host has only files
STATIC_FULL_TABLE = "frags-all.txt"
INVENTORY = "objects.inv"

_PAGE_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_NEEDS_NO_QUOTING = re.compile(r"[\w./#~-]*", re.ASCII).fullmatch
_IS_QUOTED = re.compile(r"[\w./#~:?=&%-]*", re.ASCII).fullmatch
_ESCAPED_SLASH = re.compile("%2[Ff]")
_STRAY_BYTE = re.compile(r"[\udc80-\udcff]")
_HIGH_ESCAPE = re.compile("%([89A-F][0-9A-F])")
_MISREAD_IN_PATH = re.compile(r"[%#?:\\\x00-\x1f]")
_MISREAD_IN_FRAGMENT = re.compile(r"[%#\x00-\x1f]")


class Location(NamedTuple):
    """A place below the base. A text directive in `fragment` keeps its own escapes."""

    path: str
    fragment: str = ""

    @classmethod
    def of(cls, target: str) -> "Location":
        """Returns the place that a target spells."""
        address, _, fragment = target.partition("#")
        return cls(_name_at(address), fragment if TEXT_DIRECTIVE in fragment else unquote(fragment))

    @property
    def name(self) -> str:
        """The path or anchor name of this place."""
        return f"{self.path}#{self.fragment}" if self.fragment else self.path

    @property
    def target(self) -> str:
        path = _MISREAD_IN_PATH.sub(_escape, self.path) or "./"
        if TEXT_DIRECTIVE in self.fragment:
            return f"{path}#{self.fragment}"
        return f"{path}#{_MISREAD_IN_FRAGMENT.sub(_escape, self.fragment)}" if self.fragment else path


@lru_cache(1 << 10)  # a table has many names for each page
def _name_at(address: str) -> str:
    path, _, query = address.partition("?")
    path = with_index(decode_path(path).removeprefix("./"))
    return with_query(path, parameters_in(query)) if query else path


def target_on_server(name: str) -> str:
    """Returns the target of a path name that a server answers, so that a `?` in it starts a query."""
    path, parameters = split_query(name)
    return Location(without_index(path) if parameters else path).target + quote_query(parameters)


def _escape(match: re.Match[str]) -> str:
    return f"%{ord(match[0]):02X}"


def without_fragment(url: str) -> str:
    address, _, _ = url.partition("#")
    return address


def without_query(url: str) -> str:
    """Returns a URL or a target less its query and its fragment."""
    address, _, _ = without_fragment(url).partition("?")
    return address


def quote_fragment(id_: str) -> str:
    """Returns an id as an author would write it in a link. A bracket or a quote might end that."""
    return quote(id_, safe="!$&*+,;=@~/:?")


def folders_of(path: str) -> list[str]:
    """Returns the folders that a path is in, the outermost first."""
    return [path[:end] for end, letter in enumerate(path) if letter == "/"]


def leaf_of(path: str) -> str:
    """Returns a file's own name, without its folders."""
    _, _, leaf = path.rpartition("/")
    return leaf


def without_directive(fragment: str) -> str:
    """Returns the id in a fragment, less the text that it may quote after `:~:`."""
    id_, _, _ = fragment.partition(TEXT_DIRECTIVE)
    return id_


def with_index(path: str) -> str:
    """Returns `dir/` as `dir/index.html`, which is how a name spells both."""
    return path + INDEX if not path or path.endswith("/") else path


def without_index(path: str) -> str:
    return path.removesuffix(INDEX) if f"/{path}".endswith(f"/{INDEX}") else path


def decode_path(quoted: str) -> str:
    """Decodes a URL's path, but for what a path cannot hold: `%2F`, and bytes that are not UTF-8."""
    if "%" not in quoted:
        return quoted
    return _with_stray_bytes(unquote(_ESCAPED_SLASH.sub("%252F", quoted), errors="surrogateescape"))


def text_of_path(data: bytes) -> str:
    """Decodes a path that its server has unescaped. A byte that is not UTF-8 is escaped again."""
    return _with_stray_bytes(data.decode(errors="surrogateescape"))


def _with_stray_bytes(text: str) -> str:
    return _STRAY_BYTE.sub(lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", text)


def bytes_of_path(path: str) -> bytes:
    """Returns the bytes that a request for a path has, in which `%E9` stands for one that is not UTF-8."""
    data = _HIGH_ESCAPE.sub(lambda escape: chr(0xDC00 + int(escape[1], 16)), path).encode(
        errors="surrogateescape"
    )
    return data if text_of_path(data) == path else path.encode(errors="replace")


def is_page(path: str) -> bool:
    return path.lower().endswith(_PAGE_SUFFIXES)


def is_url(target: str) -> bool:
    return _SCHEME.match(target) is not None


def is_elsewhere(target: str) -> bool:
    """Says whether a target is no place below the base."""
    return target.startswith("/") or is_url(target)


def is_web_url(target: str) -> bool:
    return target.lower().startswith(("http://", "https://"))


def quote_name(name: str) -> str:
    """Returns a name or path as it stands in a request."""
    if _NEEDS_NO_QUOTING(name):  # a table has a name for every section, and quote() is slow
        return name.replace("#", "%23")
    return quote(name, errors="replace")


def quote_target(target: str | bytes) -> str:
    """Returns a target in ASCII, fit for a header or an `href`."""
    if isinstance(target, str) and _IS_QUOTED(target):
        return target
    data = target.encode(errors="replace") if isinstance(target, str) else target
    return quote(data, safe="%/#?:@!$&'()*+,;=[]~")
