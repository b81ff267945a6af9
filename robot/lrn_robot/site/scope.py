"""Which documents belong to a weblet, and which links are passed over."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import translate
from functools import cached_property

import ada_url

from lrn_core.errors import LrnError
from lrn_core.html.links import Use
from lrn_core.visibility.patterns import Patterns


@dataclass(frozen=True)
class Scope:
    start: tuple[str, ...] = ()  # relative to the root, or URLs; none for the site's own
    depth: int | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    local: tuple[str, ...] = ()  # further hosts that count as the site's own
    ignore: tuple[str, ...] = ()

    def admits(self, name: str, is_page: bool = True) -> bool:
        """`include` chooses among pages; what those load comes with them."""
        name = name.partition("://")[2] or name
        is_included = not self.include or not is_page or name in Patterns(self.include)
        return is_included and name not in Patterns(self.exclude)

    def reaches(self, depth: int) -> bool:
        return self.depth is None or depth <= self.depth

    def ignores(self, *spellings: str) -> bool:
        return bool(self.ignore) and any(map(self._is_ignored, spellings))

    @cached_property
    def _is_ignored(self) -> Callable[[str], object]:
        return re.compile("|".join(map(_as_expression, self.ignore)), re.IGNORECASE).match

    @cached_property
    def local_roots(self) -> list[str]:
        return [root for host in self.local for root in _roots_of(host)]


def steps(use: Use, tag: str) -> int:
    """How far a link leads from its page. An image or a style sheet is as deep as the page itself."""
    return int(use is not Use.LOADED or tag in ("frame", "iframe"))


def matcher(pattern: str) -> Callable[[str], object]:
    """In any letter case. With `*` it must match the whole text; without, any part."""
    return re.compile(_as_expression(pattern), re.IGNORECASE).match


def _as_expression(pattern: str) -> str:
    literal = re.sub(r"[?\[]", r"[\g<0>]", pattern)  # those two are common in URLs
    return translate(literal if "*" in pattern else f"*{literal}*")


def _roots_of(host: str) -> Iterable[str]:
    try:
        urls = [
            ada_url.URL(url) for url in ([host] if "://" in host else [f"https://{host}", f"http://{host}"])
        ]
    except ValueError:
        urls = []
    if not urls or urls[0].protocol not in ("http:", "https:"):
        raise LrnError(f"{host!r} is not a host", "Give one such as www.example.org, or a URL.")
    return [f"{url.origin}{url.pathname.rstrip('/')}/" for url in urls]
