"""Telling each finding in terms of the sources."""

from collections.abc import Iterator
from functools import cache

from lrn_core.addresses.paths import is_page
from lrn_core.home import Infostructure
from lrn_core.html.links import Link, Use
from lrn_core.lookup.opening import open_table
from lrn_core.names.record import Kind
from lrn_robot.check.flaws import Flaw, Problem
from lrn_robot.check.proposals import FixFinder
from lrn_robot.check.repository import Repository
from lrn_robot.check.sources.files import SourceFiles, key_of
from lrn_robot.check.sources.tracing import Tracer
from lrn_robot.site.model import Site
from lrn_robot.site.subject import Subject


def tracer_of(subject: Subject, site: Site) -> Tracer:
    assert subject.infostructure
    roots = dict.fromkeys(subject.infostructure.base(folder).resolve() for folder in subject.settings.sources)
    base = subject.folder.root if subject.folder else None
    return Tracer(SourceFiles(list(roots), filter(is_page, site.names()), base), site)


def with_sources(
    flaws: list[Flaw], tracer: Tracer, site: Site, infostructure: Infostructure
) -> Iterator[Flaw]:
    """Yields the flaws with where they were written. A link to a source that has moved also gets its fix."""
    repository, table = Repository(infostructure.directory), open_table(infostructure)
    fix_finder = FixFinder(site, table)
    published = cache(lambda: {key_of(one.name): one.name for one in table if one.kind is Kind.PATH})
    for flaw in flaws:
        if origin := tracer.origin_of(flaw):
            source, written, _ = origin
            flaw = flaw._replace(source=repository.name_of(source.file), source_line=written.line)
            if (key := tracer.page_meant(flaw, written)) is not None and key in published():
                flaw = _as_link_to(published()[key], written.url.partition("#")[2], flaw, site, fix_finder)
        yield flaw


def _as_link_to(name: str, fragment: str, flaw: Flaw, site: Site, fix_finder: FixFinder) -> Flaw:
    page = site.page(flaw.page)
    assert page
    problem = fix_finder.with_proposal(Problem(flaw.target, flaw.problem), name, fragment, None)
    [resolved] = page.resolved_links([Link(flaw.link, "a", flaw.line or 0, Use.FOLLOWED)])
    fix = fix_finder.fix(resolved, page, problem.proposal)
    is_sure = bool(fix and problem.proposal and problem.proposal.is_sure)
    return flaw._replace(problem=problem.text, fix=fix, sure=is_sure) if fix else flaw
