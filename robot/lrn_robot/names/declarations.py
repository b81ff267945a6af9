"""What the author's own tools say about where things are: redirects, and names marked in pages."""

from collections.abc import Iterator

from lrn_core import limits
from lrn_core.addresses.paths import INDEX, Location, is_url
from lrn_core.names.record import Records
from lrn_core.settings.model import check_name
from lrn_robot.site.survey import Redirect, Site
from lrn_robot.support.findings import Finding, warning


def final_redirects(site: Site, findings: list[Finding]) -> dict[str, Redirect]:
    """Each redirect, taken to the end of its chain."""
    final = {}
    for path, (target, why) in site.redirects.items():
        for _ in range(limits.REDIRECTS * 10):
            place = None if is_url(target) else Location.of(target)
            onward = place and site.redirects.get(site.known_as(place.path))
            if not place or not onward:
                final[path] = Redirect(
                    place._replace(path=site.known_as(place.path)).target if place else target, why
                )
                break
            keeps_fragment = place.fragment and "#" not in onward.target
            target = f"{onward.target}#{target.partition('#')[2]}" if keeps_fragment else onward.target
        else:
            findings.append(warning(path, "its redirects run in a circle, so they were ignored."))
    findings.extend(_about_own_host(site, final))
    return final


def _about_own_host(site: Site, redirects: dict[str, Redirect]) -> Iterator[Finding]:
    """Some generators write stubs with full URLs. Taken for another site's, those are followed no further."""
    for path, (target, _) in redirects.items():
        parts = Location.of(target).path.split("/") if is_url(target) and not site.root.is_known else []
        if any(
            page in site.pages and page != INDEX
            for page in ("/".join(parts[n:]) for n in range(3, len(parts)))
        ):
            yield warning(path, f"redirects to {target}. If that is this site, give its address as `site:`.")
            return


def marked_names(site: Site, records: Records, findings: list[Finding]) -> dict[str, Location]:
    """Where each `WebLinkerPublic` name is. If two pages claim one, the page that has it keeps it."""
    folders = site.folders()
    claims = [(path, mark) for path, page in site.pages.items() for mark in page.marks]

    def holds(path: str, name: str) -> bool:
        place = records[name].location if name in records else None
        return place is not None and place.path == path

    marks: dict[str, Location] = {}
    for path, mark in sorted(claims, key=lambda claim: not holds(claim[0], claim[1].name)):
        known = records.get(mark.name)
        try:
            check_name(mark.name)
        except ValueError as error:
            findings.append(warning(path, f"{error}.", mark.line))
            continue
        if known.is_address if known else mark.name in site.present or mark.name in folders:
            problem = f"{mark.name} is the name of a file or folder. Mark another name."
            findings.append(warning(path, problem, mark.line))
        elif (holder := marks.setdefault(mark.name, Location(path, mark.fragment)).path) != path:
            problem = f"{mark.name} is also marked in {holder}, which keeps it. Remove one of the marks."
            findings.append(warning(path, problem, mark.line))
    return marks
