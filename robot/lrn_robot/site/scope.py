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
    """The criteria of a weblet, as the options of `lrn graph` and `lrn check` give them."""

    start: tuple[str, ...] = ()  # relative to the root, or URLs; none for the site's own
    depth: int | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    local: tuple[str, ...] = ()  # further hosts that count as the site's own
    ignore: tuple[str, ...] = ()

    def admits(self, name: str, is_page: bool = True) -> bool:
        """Says whether a file is in scope. `include` chooses among pages, not among what they load."""
        *_, name = name.split("://", 1)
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
    """Returns how far a link leads. An image or a style sheet is as deep as its page."""
    return 0 if use is Use.LOADED and tag not in ("frame", "iframe") else 1


def matcher(pattern: str) -> Callable[[str], object]:
    """Returns a test for a pattern, in any letter case. With `*` it must match the whole text."""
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
