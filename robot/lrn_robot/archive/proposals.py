"""Where the content of watched pages that have died is now, judged by their saved copies."""

from collections.abc import Iterator
from contextlib import suppress

from lrn_core.addresses.paths import without_fragment
from lrn_core.data.archive import Archive
from lrn_core.data.database import Database
from lrn_core.data.health import OUT, CheckOutcome
from lrn_core.errors import LrnError
from lrn_core.html.page import Detail, Page, read_page
from lrn_core.media import HTML_TYPES
from lrn_robot.archive.recording import Checked
from lrn_robot.net.client import Client
from lrn_robot.net.verdicts import Condition, Verdict
from lrn_robot.net.visits import Observation


def has_just_died(check: Checked) -> bool:
    """Says whether a search is due. There is one for each outage, and only if the site itself answers."""
    (target, _), inspection = check
    return inspection.outcome is CheckOutcome.GONE and target.state not in OUT and bool(target.copy)


def with_proposals(checks: list[Checked], client: Client, database: Database) -> list[Checked]:
    """Adds to the checks of one host what a single search there finds."""
    # Late, since they bring the matcher, and most runs of a watcher find nothing dead.
    from lrn_robot.seek.locks import lock_pages
    from lrn_robot.seek.seeking import Seeker

    pages = dict(_saved_pages(checks, database))
    client.trust(url for job, _ in checks for url in job.terms.trusted)
    locks = lock_pages(pages) if pages else {}
    if not locks:
        return checks
    seeker = Seeker(client, locks)
    for (target, _), inspection in checks:
        seeker.saw(target.url, Observation(Verdict(Condition.ABSENT, inspection.reason)))
    found = seeker.run()
    return [
        Checked(job, inspection._replace(proposal=where.url, is_proposal_sure=where.is_sure))
        if (where := found.get(job.target.url))
        else Checked(job, inspection)
        for job, inspection in checks
    ]


def _saved_pages(checks: list[Checked], database: Database) -> Iterator[tuple[str, Page]]:
    for (target, _), _ in checks:
        with suppress(LrnError), database.reading() as connection:  # a damaged copy says nothing
            archive = Archive(connection)
            version = archive.version(target.url, target.copy)
            if version and version.media_type in HTML_TYPES:
                url = without_fragment(version.found_at or target.url)
                yield target.url, read_page(archive.read(version), version.charset or None, Detail.TEXT, url)
