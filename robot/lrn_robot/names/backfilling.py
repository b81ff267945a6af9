"""`lrn backfill`: the addresses of earlier editions become names that lead to today's content."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.names.record import Ask, Record, Records, State
from lrn_core.settings.file import read_settings
from lrn_robot.names.adopting import adopt, refuse_if_unbuilt
from lrn_robot.names.lineage import Lineage
from lrn_robot.names.report import Report
from lrn_robot.names.store import Store
from lrn_robot.site.editions import Edition, EditionReader
from lrn_robot.site.survey import open_base, survey_base
from lrn_robot.support.findings import Progress, error


def backfill(
    infostructure: Infostructure, editions: Sequence[Edition], dry_run: bool, progress: Progress
) -> Report:
    """Follows the editions, oldest first, into today's base. One that cannot be read is reported."""
    settings = read_settings(infostructure.settings_file)
    refuse_if_unbuilt(infostructure, settings)
    for edition in editions:
        edition.refuse_if_missing()
    published, lineage = Store(infostructure).records(), Lineage(settings)
    reader = EditionReader(settings, infostructure.directory, progress)
    with TemporaryDirectory(prefix="lrn-") as spool:
        # First, so that a base that is missing does not come to light after an hour.
        base = open_base(infostructure, settings, published, lambda: Path(spool), False, progress)
        failures = list(_follow(editions, reader, lineage, progress))
        if len(failures) == len(editions):
            causes = "; ".join(
                f"{typed}: {failure}".removeprefix(f"{typed}: {typed}") for typed, failure in failures
            )
            raise LrnError(f"no edition could be read, so nothing was changed: {causes}")
        survey = survey_base(infostructure, settings, lineage.records | published, base)
        pages = len(survey.pages)
        progress("Following into the base", 0, None)
        lineage.add(survey, infostructure.name)
    before, after = adopt(
        infostructure, settings, _old_addresses(lineage.records, published), "backfill", dry_run
    )
    findings = [error(typed, f"was left out: {failure}") for typed, failure in failures] + lineage.findings
    return Report(
        infostructure, before, after, pages, findings=findings, notes=reader.notes, is_backfill=True
    )


def _follow(
    editions: Sequence[Edition], reader: EditionReader, lineage: Lineage, progress: Progress
) -> Iterator[tuple[str, LrnError]]:
    """Adds each edition to the lineage, and yields those that cannot be read, with the cause."""
    for done, edition in enumerate(editions):
        try:
            with reader.read(edition, lineage.known_paths) as survey:
                progress(f"Following into {edition.typed}", done, len(editions))
                lineage.add(survey, edition.typed)
        except LrnError as failure:
            yield edition.typed, failure


def _old_addresses(followed: Records, published: Records) -> Iterator[Record]:
    """Yields the addresses that the base lacks, as the published table would have them."""
    at_target = {r.target: r for r in published.values() if r.resolves and r.content and not r.minor}
    asked = {r.event for r in followed.values() if r.ask in (Ask.CANDIDATE, Ask.LINKED)} - {""}
    for record in followed.values():
        if not record.is_address or record.state is State.LIVE:
            continue
        if record.resolves:
            there = at_target.get(record.target)
            # With no content, the next build takes up what is at the target.
            content = there.content if there and there.description == record.description else ""
            yield record._replace(content=content, kin="" if record.family == content else record.family)
        elif record.ask is not Ask.NEVER and not record.hidden:  # which would tell of a draft
            is_asked = record.event in asked or (record.ask is Ask.LINKED and bool(record.successors))
            yield record._replace(ask=Ask.OLD) if is_asked else record.settled()._replace(ask=Ask.NO)
