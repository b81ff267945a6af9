"""Reading the patterns that hide files as their author meant them. One that is misread hides nothing."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from lrn_core.addresses.paths import is_web_url

HIDING_SETTINGS = ("exclude", "unnamed")

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_COMMA = re.compile(r"[,;，](?![^{]*\}|[^\[]*\])")
_SPACE_AFTER_A_PATTERN = re.compile(r"(?:(?<=/)|(?<=\*\*))\s+|(\.[A-Za-z]\w{1,4})\s+(?=\S*[./*])")
_BULLET = re.compile(r"^[-–—•]\s*")
_QUOTES = "\"'`“”„‘’‚«» \t\u00a0\u200b"


def readings(written: str, prefixes: list[str]) -> list[str]:
    """Returns what was written, and what else it may mean. `prefixes` are ways to spell the base itself."""
    if written.startswith(("!", "#")):
        return [written]
    others = (spelling for piece in _pieces(written) for spelling in _spellings(piece, prefixes))
    return list(dict.fromkeys(filter(None, [written, *others])))


def _pieces(line: str) -> Iterator[str]:
    for part in _COMMA.split(line.partition(" #")[0]):
        yield from _SPACE_AFTER_A_PATTERN.sub(r"\1\n", _BULLET.sub("", part.strip())).splitlines()


def _spellings(piece: str, prefixes: list[str]) -> Iterator[str]:
    piece = _BULLET.sub("", piece.strip(_QUOTES))
    prefix = next((prefix for prefix in prefixes if piece.startswith(prefix) and piece != prefix), None)
    piece = f"/{piece.removeprefix(prefix)}" if prefix else piece
    if prefixes and (is_web_url(piece) or piece.startswith("../")):
        raise ValueError(f"{piece!r} is not below the base. Write the path from the base on")
    if braces := _BRACES.search(piece):
        before, after = piece[: braces.start()], piece[braces.end() :]
        yield from (before + choice.strip() + after for choice in braces.group(1).split(","))
    elif not piece.startswith("!"):
        yield from (piece, unquote(piece))


def refuse_base_within_base(patterns: list[str], base: Path) -> None:
    """Refuses `site/a.html` where the base is `site`, unless that holds a folder of the same name."""
    folders = Path(os.path.abspath(base)).parts
    for pattern in patterns if base.is_dir() else ():
        parts = tuple(pattern.removeprefix("./").split("/"))
        for count in range(1, len(parts)):
            rest = "/".join(parts[count:])
            if rest and parts[:count] == folders[-count:] and not (base / parts[0]).exists():
                raise ValueError(
                    f"{pattern!r} starts with the base, but patterns count from within it. Write /{rest}"
                )
