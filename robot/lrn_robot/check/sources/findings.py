"""Telling each finding in terms of the sources."""

import posixpath
from collections.abc import Container, Iterator
from functools import cache
from operator import attrgetter
from urllib.parse import unquote

from lrn_core.addresses.paths import Location, is_page
from lrn_core.home import Infostructure
from lrn_core.html.links import Link, Use
from lrn_core.lookup.opening import open_table
from lrn_core.names.record import Kind, State
from lrn_robot.check.flaws import Flaw, Problem, Proposal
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
    moved = (one for one in table if one.kind is Kind.PATH and one.state is State.MOVED and not one.doubt)
    formerly = cache(
        lambda: {
            one.location.path: one.name for one in sorted(moved, key=attrgetter("since")) if one.location
        }
    )
    for flaw in flaws:
        if origin := tracer.origin_of(flaw):
            source, written, _ = origin
            flaw = flaw._replace(source=repository.name_of(source.file), source_line=written.line)
            key = tracer.page_meant(flaw, origin)
            if key is not None and key not in published():  # the page may have moved, and not its target
                key = _key_from(formerly().get(flaw.page), written.url, published())
            if key is not None:
                flaw = _as_link_to(published()[key], written.url.partition("#")[2], flaw, site, fix_finder)
            fix = tracer.respelt(flaw, source, written) if flaw.fix else None
            flaw = flaw._replace(source_link=written.url, source_fix=fix or "")
        yield flaw


def _key_from(page: str | None, link: str, published: Container[str]) -> str | None:
    """Returns the key of what a link to a source file meant, while its page had this address."""
    if page is None:
        return None
    file, _, _ = unquote(link).partition("#")
    folders = (posixpath.dirname(key_of(page)), key_of(page))  # its source was a.md, or a/index.md
    keys = {key_of(posixpath.normpath(posixpath.join(folder, file))) for folder in folders}
    found = [key for key in keys if key in published]
    return found[0] if len(found) == 1 else None


def _as_link_to(name: str, fragment: str, flaw: Flaw, site: Site, fix_finder: FixFinder) -> Flaw:
    page = site.page(flaw.page)
    assert page
    place, problem = Location(name, unquote(fragment)), Problem(name, flaw.problem)
    if fix_finder.has(place):
        problem = problem._replace(proposal=Proposal(place, is_sure=True, instead_of=name))
    else:
        problem = fix_finder.with_proposal(
            problem, name, fragment, site.page(name) if site.find(site.root.url_of(name)).file else None
        )
    [resolved] = page.resolved_links([Link(flaw.link, "a", flaw.line or 0, Use.FOLLOWED)])
    fix = fix_finder.fix(resolved, page, problem.proposal)
    is_sure = bool(fix and problem.proposal and problem.proposal.is_sure)
    return flaw._replace(problem=problem.text, target=name, fix=fix, sure=is_sure) if fix else flaw
