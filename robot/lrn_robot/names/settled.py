"""Whether an edit to some pages' text leaves the table as it is, told from those pages alone.

The answer is yes only where a full build would agree. Names depend on a text in four ways, and each is
ruled out here: the text is matched, it may be boilerplate, its length tells a teaser, and a heading without
an id is reached by quoting it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from lrn_core.html.page import Page
from lrn_core.html.section import Section
from lrn_core.names.record import Kind, Records, is_file_name
from lrn_robot.match.fingerprints import Fingerprint
from lrn_robot.match.matcher import match_edits
from lrn_robot.match.minor import length_of
from lrn_robot.match.new_site import Conventions, NewSite, text_of
from lrn_robot.match.words import Numbering
from lrn_robot.names.remembering import old_site
from lrn_robot.names.store import Store
from lrn_robot.site.cache import BuildCache, Recalled
from lrn_robot.site.survey import Survey

_MOST_EDITED = 50  # pages since the last full build; every build until the next one compares them all


class Settled(NamedTuple):
    """What a full build has learnt of the site as a whole. It is stored as JSON."""

    theme: list[str]
    highest_number: int
    repeated: list[str]
    leeway: int  # see `NewSite.leeway`
    measured: list[str]  # see `NewSite.measured`
    edited: list[str]  # the pages whose fingerprints are of an earlier text

    @classmethod
    def of(cls, site: NewSite, edited: set[str]) -> "Settled":
        theme, numbering, repeated = site.conventions
        return cls(
            sorted(theme),
            numbering.highest,
            sorted(repeated),
            site.leeway(),
            sorted(site.measured),
            sorted(edited),
        )


def is_settled(cache: BuildCache, recalled: Recalled, records: Records, store: Store) -> bool:
    """Says whether the pages that have changed leave every name and fingerprint as it is."""
    if not recalled.settled:
        return False
    settled = Settled(**recalled.settled)
    paths = {*recalled.changed, *settled.edited}
    versions = cache.versions(recalled, paths) if len(paths) <= _MOST_EDITED else None
    if not versions or not _differ_only_in_text(versions, settled):
        return False
    if any(path in records and records[path].kind is Kind.SHORT for path in paths):
        return False  # a short name hides that page's path, by which its fingerprints would be found
    survey = cache.empty_survey()
    survey.pages = {path: now for path, (_, now) in versions.items() if is_file_name(records.get(path))}
    survey.present = set(survey.pages)  # so that lost content is looked for, whichever page it was on
    return _still_match(survey, settled, records, store.fingerprints())


def _differ_only_in_text(versions: Mapping[str, tuple[Page, Page]], settled: Settled) -> bool:
    """Says whether pages differ only in their texts, and not so that the site is read in another way."""
    repeated, measured, leeway = set(settled.repeated), set(settled.measured), settled.leeway
    for path, (before, after) in versions.items():
        if _less_its_text(before) != _less_its_text(after):
            return False
        for was, now in zip(before.sections, after.sections, strict=True):
            leeway -= was.blocks != now.blocks
            if path in measured and _length(was, repeated) != _length(now, repeated):
                return False
    return leeway >= 0


def _still_match(survey: Survey, settled: Settled, records: Records, fingerprints: list[Fingerprint]) -> bool:
    """Says whether the fingerprints of the survey's pages still serve, and no lost text has come back."""
    conventions = Conventions(set(settled.theme), Numbering(settled.highest_number), set(settled.repeated))
    concerned = _trees(fingerprints, (records[path].content for path in survey.pages))
    old = old_site(records, fingerprints, survey)
    old = old._replace(fingerprints=[one for one in fingerprints if one.is_lost or one.id in concerned])
    matching = match_edits(old, NewSite(survey, redirects={}, conventions=conventions))
    return matching is not None and not matching.has_drifted()


def _less_its_text(page: Page) -> tuple[Any, ...]:
    links = [link._replace(line=0) for link in page.links]
    sections = [repr(replace(section, blocks=[])) for section in page.sections]
    return replace(page, name="", links=links, sections=[]), sections


def _length(section: Section, repeated: set[str]) -> int:
    return length_of(text_of(section, repeated))


def _trees(fingerprints: list[Fingerprint], roots: Iterable[str]) -> set[str]:
    """Returns the ids of some fingerprints, and of all below them."""
    children = {one.id: one.children for one in fingerprints}
    found, waiting = set(), list(roots)
    while waiting:
        if (id_ := waiting.pop()) not in found:
            found.add(id_)
            waiting += children.get(id_, ())
    return found
