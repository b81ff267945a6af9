"""What a static host does with an address. Every command, and the resolver, asks here.

An *address* is a path as a reader asks for it, such as `guide/` or `faq`. It counts from the site's root.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lrn_core import limits
from lrn_core.addresses.kinds import KINDS, UNKNOWN, HostKind
from lrn_core.addresses.paths import (
    INDEX,
    is_elsewhere,
    is_url,
    leaf_of,
    quote_target,
    without_index,
    without_query,
)

DEFAULT_INDEXES = (INDEX, "index.htm")

_CLEAN_SUFFIX = ".html"
_ENDING = re.compile(r"(?:\.html)?(?:(?:^|/)index\.html?|/)?$")


class Host(NamedTuple):
    """A host's way of answering addresses, from the `host` setting."""

    indexes: Sequence[str] = DEFAULT_INDEXES  # the files that answer for a folder
    clean_urls: bool = False  # whether `faq` reaches `faq.html`
    listings: bool = False  # whether a folder with no index file answers
    kind_name: str | None = None

    @property
    def kind(self) -> HostKind:
        return KINDS[self.kind_name] if self.kind_name else UNKNOWN

    @property
    def strips_html(self) -> bool:
        return self.clean_urls and self.kind.strips_html

    @property
    def forgives_slash(self) -> bool:
        return self.clean_urls and self.kind.forgives_slash

    @property
    def confuses_twins(self) -> bool:
        return self.clean_urls and self.kind.confuses_twins

    def files_for(self, address: str) -> list[str]:
        """Returns the files that the host would try for an address, in its order."""
        path = "/".join(filter(None, address.split("/")))  # servers take two slashes for one
        indexes = [f"{path}/{index}".lstrip("/") for index in self.indexes]
        if not path or address.endswith("/"):
            return [*indexes, path + _CLEAN_SUFFIX] if path and self.forgives_slash else indexes
        return [path, path + _CLEAN_SUFFIX, *indexes] if self.clean_urls else [path, *indexes]

    def files_meant_by(self, name: str) -> list[str]:
        """Returns the files that a name may stand for. A name spells `dir/` as `dir/index.html`."""
        return list(dict.fromkeys([name, *self.files_for(without_index(name))]))

    def addresses_of(self, file: str) -> list[str]:
        """Returns each address that reaches a file, unless another file comes first."""
        folder, slash, leaf = file.rpartition("/")
        addresses = [file]
        if leaf in self.indexes:
            addresses += [folder + slash, folder] if folder else [""]
        if self.clean_urls and leaf.endswith(_CLEAN_SUFFIX):
            addresses.append(file.removesuffix(_CLEAN_SUFFIX))
        return addresses

    def address_like(self, asked: str, reached: str, file: str) -> str:
        """Returns the address of `file` in the style in which `asked` is the address of `reached`."""
        folder, slash, leaf = file.rpartition("/")
        if asked == reached or asked.endswith(f"/{leaf_of(reached)}"):
            return file
        if reached == asked + _CLEAN_SUFFIX and leaf not in self.indexes:
            return file.removesuffix(_CLEAN_SUFFIX)
        if leaf in self.indexes:
            return folder + slash if asked.endswith("/") or not asked else folder
        return file


#: For an address that was typed or imported, whose host is not known.
ANY_HOST = Host(clean_urls=True)


class Style(NamedTuple):
    """How a site spells the addresses of its pages."""

    hides_index: bool = False  # `guide/` for `guide/index.html`
    hides_html: bool = False  # `faq` for `faq.html`

    def spell(self, target: str) -> str:
        """Returns a target as a reader should see it."""
        path = without_query(target)
        if is_elsewhere(target):
            return target
        if leaf_of(path) == INDEX:
            address = (without_index(path) or "./") if self.hides_index else path
        else:
            address = path.removesuffix(_CLEAN_SUFFIX) if self.hides_html else path
        return address + target.removeprefix(path)


def stem_of_address(address: str) -> str:
    """Returns what `a.html`, `a/index.html`, `a/` and `a` have in common. reader.js does the same."""
    return _ENDING.sub("", address, count=1)


class RedirectLoopError(Exception):
    """Redirects or stubs that never arrive anywhere."""


def follow_redirects(
    start: str, onward: Callable[[str], str | None], most: int = limits.REDIRECTS
) -> list[str]:
    """Returns each place on the way from `start`, which is the first. `onward` says where an address leads.

    As in a browser, a fragment is carried along until a redirect gives another.
    """
    way = [start]
    while len(way) <= most + 1:
        address, mark, fragment = way[-1].partition("#")
        if (following := onward(address)) is None:
            return way
        way.append(following if "#" in following else following + mark + fragment)
    raise RedirectLoopError


def reader_url(root: str, target: str) -> str:
    """Returns the URL that a reader is sent to for a target. The site is at `root`, which ends in a slash."""
    if target.startswith("/") and is_url(root):
        return quote_target("/".join(root.split("/", 3)[:3]) + target)
    return quote_target(target if is_elsewhere(target) else root + target.removeprefix("./"))
