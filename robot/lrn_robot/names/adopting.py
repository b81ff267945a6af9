"""Adding addresses that were dead before they got names. `lrn backfill` and `lrn recover` both end here."""

from collections.abc import Iterable

from lrn_core.addresses.paths import without_fragment
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure, not_built
from lrn_core.names.file import forgotten_digest
from lrn_core.names.record import Ask, Record, Records
from lrn_core.settings.model import Settings
from lrn_core.visibility.patterns import Exclusions
from lrn_robot.names.store import Store


def refuse_if_unbuilt(infostructure: Infostructure, settings: Settings) -> None:
    if not settings.base:
        cause = "there is no `base`, so there are no pages for old addresses to lead to"
        raise LrnError(cause, file=infostructure.settings_file)
    if not infostructure.names_file.exists():
        raise not_built(infostructure.name)


def is_open(known: Record | None) -> bool:
    """Says whether an address may be given a place: it has no name, or one that only offers guesses."""
    return known is None or known.ask is Ask.OLD


def adopt(
    infostructure: Infostructure,
    settings: Settings,
    found: Iterable[Record],
    purpose: str,
    dry_run: bool = False,
) -> tuple[Records, Records]:
    """Adds the records that change no published name, and returns the table before and after."""
    store, excluded = Store(infostructure), Exclusions(settings.exclude)
    with store.locked(purpose, unless=dry_run):
        before, forgotten = store.records(), store.forgotten()
        after = dict(before)
        for record in found:
            known, page = before.get(record.name), without_fragment(record.name)
            is_erased = (
                not forgotten.isdisjoint(map(forgotten_digest, (record.name, page))) if forgotten else False
            )
            if not is_open(known) or record.name in settings.names or is_erased or page in excluded:
                continue
            if known is None or record.resolves:
                after[record.name] = record._replace(revision=known.revision + 1 if known else 0)
        if after != before and not dry_run:
            store.save(after, store.fingerprints())
    return before, after
