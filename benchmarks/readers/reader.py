"""Follows a link in a browser, judges where it ends, and goes back."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import Error, Page

from .scenario import QUERY, Link

WINDOW = {"width": 1280, "height": 600}
POLL_SECONDS = 0.08
PATIENCE_SECONDS = 5  # a wrong view is a miss once it has lasted so long
TIMEOUT_SECONDS = 45

_LOOK = Path(__file__).with_name("look.js").read_text()
_CLICK = "text => [...document.links].find(link => link.textContent === text).click()"


class Reader:
    """Starts each time from the page at `start`, whose links are called `Link 0`, `Link 1` and so on."""

    def __init__(self, tab: Page, start: str, quiet_seconds: float = 0.3):
        self.tab, self.start = tab, start
        self.quiet = quiet_seconds  # how long a right view must last
        self.origin = None  # the view of that page, while the reader is on it
        self.was_routed = False  # whether the last link was followed without loading a document
        tab.set_viewport_size(WINDOW)

    def follow(self, number: int, link: Link) -> str | None:
        """Returns what went wrong, if anything did."""
        if not self.origin:
            self._attempt(self.tab.goto, "about:blank")
            self._attempt(self.tab.goto, self.start)
            self.origin, fault = self._settle(lambda view: None if view["has_links"] else "has no links")
            assert not fault, f"{self.start} {fault}"
        origin, self.origin = self.origin, None

        self._attempt(self.tab.evaluate, _CLICK, f"Link {number}")
        view, fault = self._settle(lambda view: _fault_in(view, link), self.quiet)
        if fault:
            return fault
        self.was_routed = view["document"] == origin["document"]

        self._attempt(self.tab.evaluate, "() => history.back()")
        view, fault = self._settle(
            lambda view: None if view["url"] == origin["url"] and view["has_links"] else "Back failed"
        )
        self.origin = None if fault else view
        return fault

    def _settle(
        self, judge: Callable[[dict], str | None], quiet: float = 0
    ) -> tuple[dict | None, str | None]:
        """Waits for a view that is right for `quiet` seconds, or for one that stays wrong."""
        last, changed = None, time.monotonic()
        deadline = changed + TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
            view = json.loads(self._attempt(self.tab.evaluate, _LOOK) or "null")
            if not view or not view["ready"] or view != last:
                last, changed = view, time.monotonic()
            elif (fault := judge(view)) and time.monotonic() > changed + PATIENCE_SECONDS:
                headings = [heading for heading, _ in view["in_view"]]
                return view, f"{fault}: at {view['url']}, seeing {headings}"
            elif not fault and time.monotonic() > changed + quiet:
                return view, None
        return None, f"a loop, or a page that never loads: last at {last and last['url']}"

    def _attempt(self, action, *arguments):
        try:
            return action(*arguments)
        except Error:  # the page was left meanwhile
            return None


def _fault_in(view: dict, link: Link) -> str | None:
    # As with the resolver, a short name passes no query on, and a lost one has a page of its own.
    if not link.page or (link.is_short_name and not link.in_view):
        return None if view["gone"] else "not told that it is gone"
    if link.page.paragraphs[0] not in view["openings"]:
        return f"not on the page {link.page.heading}"
    openings = [opening for _, opening in view["in_view"]]
    if link.in_view and not any(section.paragraphs[0] in openings for section in link.in_view):
        return f"{link.in_view[0].heading} is not in view"
    if view["notice"] == bool(link.in_view):
        return "a needless notice" if view["notice"] else "no notice in view"
    return (
        None if link.is_short_name or urlsplit(view["url"]).query == QUERY else "the query is not as it was"
    )
