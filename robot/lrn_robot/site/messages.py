"""What passes between a build and its spider."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from lrn_core.html.page import Page
from lrn_robot.site.survey import Unread


class Order(NamedTuple):
    root: str
    start: list[str]
    known: list[str]
    exclude: list[str]
    unnamed: list[str]
    robots: str
    with_assets: bool
    spool: Path
    page_seconds: float

    def stored(self, path: str) -> Path:
        return self.spool / hashlib.sha256(path.encode()).hexdigest()


class Fetched(NamedTuple):
    path: str
    page: Page | None
    only_bare: bool


class Redirected(NamedTuple):
    path: str
    url: str
    is_permanent: bool


class Failed(NamedTuple):
    path: str
    unread: Unread


class Linked(NamedTuple):
    linked: set[str]
    naming: set[str]  # paths that an `<a>` links to


Message = Fetched | Redirected | Failed | Linked
