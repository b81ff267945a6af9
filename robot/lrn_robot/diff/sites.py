"""Two states of a set of pages, compared page by page and link by link."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from lrn_core.addresses.paths import without_fragment
from lrn_core.addresses.urls import join
from lrn_core.html.labels import label, tidy
from lrn_robot.archive.snapshots import Snapshot
from lrn_robot.diff.comparing import Comparison, Side
from lrn_robot.diff.pairing import Successors
from lrn_robot.site.theme import FEWEST_TO_BE_EVERYWHERE, is_everywhere
from lrn_robot.support.findings import Progress

_RARE = 0.25  # of the pages that have a block at the other time


class Status(StrEnum):
    SAME = "same"
    CHANGED = "changed"
    NEW = "new"
    DELETED = "deleted"
    MERGED = "merged"


class State(NamedTuple):
    """The pages at one time."""

    label: str
    start: str
    pages: dict[str, Callable[[], Snapshot]]
    name_of: Callable[[str], str]  # for a URL without a fragment: one of `pages`, or some other text


@dataclass(eq=False)
class Entry:
    """A page, by its old and its new name. A new or deleted page lacks one."""

    old: str | None
    new: str | None
    title: str = ""
    differences: int = 0
    merged_into: str = ""  # of a page that is gone, the one that has its text
    old_links: set["Entry"] = field(default_factory=set)
    new_links: set["Entry"] = field(default_factory=set)

    @property
    def name(self) -> str:
        return self.new or self.old or ""

    @property
    def is_moved(self) -> bool:
        return bool(self.old and self.new and self.old != self.new)

    @property
    def status(self) -> Status:
        if self.old and self.new:
            return Status.CHANGED if self.differences else Status.SAME
        return Status.NEW if self.new else Status.MERGED if self.merged_into else Status.DELETED

    @property
    def is_news(self) -> bool:
        """Whether the page changed, came, went or moved."""
        return self.status is not Status.SAME or self.is_moved


class SiteComparison:
    """The differences between two sites, in content alone, or a new menu entry would change every page."""

    def __init__(self, old: State, new: State, successors: Successors, progress: Progress) -> None:
        """Compares every page."""
        self.old, self.new = old, new
        predecessors = {name: former for former, name in successors.kept.items()}
        self.entries = [Entry(predecessors.get(name), name) for name in sorted(new.pages)]
        gone_pages = sorted(old.pages.keys() - successors.kept.keys())
        self.entries += [
            Entry(name, None, merged_into=successors.merged.get(name, "")) for name in gone_pages
        ]
        self._old_entries = {entry.old: entry for entry in self.entries if entry.old}
        self._new_entries = {entry.new: entry for entry in self.entries if entry.new}
        self._places = {entry: f"/{at}" for at, entry in enumerate(self.entries)}
        self.start = self._new_entries[new.start]
        self._samples: dict[str, str] = {}
        before, after = self._survey(True, progress), self._survey(False, progress)
        gone, come = _only_in(before, len(old.pages), after), _only_in(after, len(new.pages), before)
        self._ignored = {*gone, *come}
        #: What most pages have lost or gained. It is told once, and makes no page count as changed.
        self.site_wide = {
            "removed": [self._samples[key] for key in gone],
            "added": [self._samples[key] for key in come],
        }
        for done, entry in enumerate(self.entries):
            progress("Comparing", done, len(self.entries))
            entry.differences = len(self.compare(entry).differences)

    def entry_at(self, url: str, is_old: bool) -> Entry | None:
        state, entries = (self.old, self._old_entries) if is_old else (self.new, self._new_entries)
        return entries.get(state.name_of(without_fragment(url)))

    def compare(self, entry: Entry) -> Comparison:
        """Compares one page, anew each time, since all the pages together may not fit in memory."""
        return Comparison(self._side(entry, True), self._side(entry, False), self._ignored, with_title=False)

    def _side(self, entry: Entry, is_old: bool) -> Side:
        state, name = (self.old, entry.old) if is_old else (self.new, entry.new)

        def link_key(url: str) -> str:
            """Returns what a link is compared by, which stays the same if it followed its page's move."""
            address, mark, fragment = url.partition("#")
            target = self.entry_at(address, is_old)
            key = self._places[target] if target and target.old and target.new else state.name_of(address)
            return key + mark + fragment

        snapshot = state.pages[name]() if name else Snapshot("no such page", "about:blank", b"")
        return Side(snapshot, link_key, content_only=True)

    def _survey(self, is_old: bool, progress: Progress) -> Counter[str]:
        """Notes each page's title and links, and counts the pages that have each block."""
        entries = self._old_entries if is_old else self._new_entries
        counts: Counter[str] = Counter()
        for done, entry in enumerate(entries.values()):
            progress("Reading links", done, len(entries))
            side = self._side(entry, is_old)
            heading = side.root.select_one("h1, h2")
            entry.title = (heading is not None and label(heading)) or side.title
            urls = {join(side.base, link.attr("href") or "") for link in side.root.select("a[href]")}
            targets = {target for url in urls if url and (target := self.entry_at(url, is_old))}
            (entry.old_links if is_old else entry.new_links).update(targets - {entry})
            for key, block in {block.key: block for block in side.blocks()}.items():
                counts[key] += 1
                if counts[key] == FEWEST_TO_BE_EVERYWHERE:
                    self._samples[key] = tidy(block.words())
        return counts


def _only_in(counts: Counter[str], pages: int, others: Counter[str]) -> list[str]:
    common = (key for key, count in counts.items() if is_everywhere(count, pages))
    return [key for key in common if others[key] < _RARE * counts[key]]
