"""Where a link leads, by the URL standard."""

from functools import lru_cache
from urllib.parse import unquote, urlsplit

import ada_url

from lrn_core.addresses.paths import decode_path, quote_name, with_index, without_query

#: Stands for the address of a folder that has none.
NOWHERE = "https://base.invalid/"


@lru_cache(maxsize=1 << 16)
def join(base: str, reference: str) -> str | None:
    """Returns the URL that a reference leads to from `base`, or None if it is not valid."""
    try:
        return ada_url.join_url(base, reference)
    except ValueError:
        return None


def schemeless(url: str) -> str:
    _, _, rest = url.partition("://")
    return unquote(rest or url)


class Root:
    """The URL of a site's base, which turns paths into URLs and back."""

    def __init__(self, url: str | None) -> None:
        self.url = url or NOWHERE
        self.path = urlsplit(self.url).path
        self.origin = self.url.removesuffix(self.path)
        self.is_known = not self.url.startswith(NOWHERE)
        self._decoded = unquote(self.url)

    def url_of(self, path: str) -> str:
        return self.url + quote_name(path)

    def path_of(self, url: str) -> str | None:
        """Returns the address that a URL has below the base, if it is there. `dir/` stays so."""
        decoded = unquote(without_query(url))
        return decoded[len(self._decoded) :] if f"{decoded}/".startswith(self._decoded) else None

    def spelling_of(self, url: str) -> str:
        """Returns that address as the URL spells it, escapes and all."""
        depth = self.url.count("/")
        return "".join(without_query(url).split("/", depth)[depth:])

    def name_of(self, url: str) -> str | None:
        """Returns the path name of a URL that only a server can answer, if it is below the base."""
        return None if self.path_of(url) is None else with_index(decode_path(self.spelling_of(url)))
