"""What answers a site's addresses: a real server, or a folder that stands in for one."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from lrn_robot.net.verdicts import GOOD, Verdict
from lrn_robot.site.documents import Document
from lrn_robot.site.root import Root
from lrn_robot.support.findings import Finding


class Arrival(NamedTuple):
    """Where asking for an address ends."""

    name: str  # of a document, or of what is missing; a URL if `is_outside`
    verdict: Verdict = GOOD
    is_outside: bool = False  # on another site, which was not asked
    fragment: str | None = None  # if a redirect put one in place of the link's own


class Host(Protocol):
    root: Root
    findings: list[Finding]

    def names(self) -> list[str]:
        """Of all the site's own files that are known to exist."""

    def documents(self) -> Iterator[Document]:
        """The site's own pages, style sheets and drawings."""

    def document(self, name: str) -> Document | None:
        """None if it could not be read."""

    def find(self, url: str) -> Arrival:
        """`url` has no fragment."""
