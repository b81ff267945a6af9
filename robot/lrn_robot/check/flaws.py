"""What a check finds."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from lrn_core.addresses.paths import Location
from lrn_robot.support.findings import Severity


class Flaw(NamedTuple):
    """One link with something wrong, and where it is."""

    page: str
    line: int | None
    link: str  # as written
    problem: str
    severity: Severity
    target: str = ""  # the same for all the links to one place
    fix: str = ""  # a link to put in its place
    sure: bool = False  # of the fix
    source: str = ""  # the file in which it was written, if that is certain
    source_line: int | None = None
    source_link: str = ""  # the link and its fix, as that file spells them
    source_fix: str = ""

    @property
    def written(self) -> str:
        """The link as its author wrote it, as far as that is known."""
        return self.source_link or self.link


class Proposal(NamedTuple):
    """Where a broken link may have been meant to lead."""

    place: Location | str  # or a whole link
    is_sure: bool = False
    instead_of: str = ""  # the file that the link used to reach


class Problem(NamedTuple):
    """What is wrong with one place, whoever links to it."""

    target: str
    text: str
    severity: Severity = Severity.ERROR
    proposal: Proposal | None = None


def link_to(url: str, fragment: str) -> str:
    return f"{url}#{fragment}" if fragment else url


def pages_linking(links: Iterable[tuple[str, str]]) -> Counter[str]:
    """Returns how many pages link to each target, given the page and the target of each link."""
    return Counter(target for _, target in set(links))


def by_target(flaws: Iterable[Flaw]) -> list[list[Flaw]]:
    """Returns flaws in groups with one cause, the gravest first."""
    groups, ranks = defaultdict(list), list(Severity)
    for flaw in flaws:
        groups[ranks.index(flaw.severity), flaw.target, flaw.problem].append(flaw)
    return [groups[cause] for cause in sorted(groups)]
