"""What the author's own tools say about where things are: redirects, and names marked in pages."""

from collections.abc import Iterator

from lrn_core import limits
from lrn_core.addresses.host import RedirectLoopError, follow_redirects
from lrn_core.addresses.paths import INDEX, Location, is_elsewhere, is_url
from lrn_core.html.page import Mark
from lrn_core.names.record import Records
from lrn_core.settings.values import check_name
from lrn_robot.site.survey import Redirect, Survey
from lrn_robot.support.findings import Finding, warning


def final_redirects(survey: Survey, findings: list[Finding]) -> dict[str, Redirect]:
    """Returns each redirect, taken to the end of its chain."""

    def onward(target: str) -> str | None:
        redirect = (
            None if is_elsewhere(target) else survey.redirects.get(survey.known_as(Location.of(target).path))
        )
        return redirect.target if redirect else None

    final = {}
    for path, (target, why) in survey.redirects.items():
        try:
            *_, last = follow_redirects(target, onward, limits.STUBS)
        except RedirectLoopError:
            findings.append(warning(path, "its redirects run in a circle, so they were ignored."))
        else:
            place = Location.of(last)
            known = place._replace(path=survey.known_as(place.path)).target
            final[path] = Redirect(last if is_elsewhere(last) else known, why)
    findings.extend(_about_own_host(survey, final))
    return final


def _about_own_host(survey: Survey, redirects: dict[str, Redirect]) -> Iterator[Finding]:
    """Warns of a stub whose full URL may be this site's, but is taken for another's."""
    for path, (target, _) in redirects.items():
        parts = (
            Location.of(target).path.split("/") if is_url(target) and not survey.site.root.is_known else []
        )
        if any(
            page in survey.pages and page != INDEX
            for page in ("/".join(parts[n:]) for n in range(3, len(parts)))
        ):
            yield warning(path, f"redirects to {target}. If that is this site, give its address as `site:`.")
            return


def marked_names(survey: Survey, records: Records, findings: list[Finding]) -> dict[str, Location]:
    """Returns where each `WebLinkerPublic` name is. If two pages claim one, the page that has it keeps it."""
    folders = survey.folders()
    claims = [(path, mark) for path, page in survey.pages.items() for mark in page.marks]

    def is_newcomer(claim: tuple[str, Mark]) -> bool:
        path, mark = claim
        place = records[mark.name].location if mark.name in records else None
        return place is None or place.path != path

    marks: dict[str, Location] = {}
    for path, mark in sorted(claims, key=is_newcomer):
        known = records.get(mark.name)
        try:
            check_name(mark.name)
        except ValueError as error:
            findings.append(warning(path, f"{error}.", mark.line))
            continue
        if known.is_address if known else mark.name in survey.present or mark.name in folders:
            problem = f"{mark.name} is the name of a file or folder. Mark another name."
            findings.append(warning(path, problem, mark.line))
        elif (holder := marks.setdefault(mark.name, Location(path, mark.fragment)).path) != path:
            problem = f"{mark.name} is also marked in {holder}, which keeps it. Remove one of the marks."
            findings.append(warning(path, problem, mark.line))
    return marks
