"""`lrn import`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lrn_core.atomic import write_if_changed
from lrn_core.durations import today
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.lookup.compiling import refresh_compiled
from lrn_core.names.record import Records
from lrn_core.rules.file import RuleBook, dump_rules, read_rules
from lrn_core.settings.file import load_settings
from lrn_robot.formats.adopting import Adopter
from lrn_robot.formats.imported import Haul
from lrn_robot.formats.netlify import read_netlify
from lrn_robot.formats.obo import read_obo
from lrn_robot.formats.tables import read_table
from lrn_robot.names import adding
from lrn_robot.names.store import Store
from lrn_robot.support.findings import Finding

_READERS: dict[str, Callable[[Path], Haul]] = {
    "obo": read_obo,
    "tsv": partial(read_table, separator="\t"),
    "csv": partial(read_table, separator=","),
    "netlify": read_netlify,
}
_NO_RULES = "rules: []  # your own, which come before the imported ones\n"


class Imported(NamedTuple):
    infostructure: Infostructure
    names: int
    known: int
    rules: int
    tests: int
    findings: list[Finding]


def import_redirects(
    directory: Path, name: str, format_: str, path: Path, site: str | None = None, dry_run: bool = False
) -> Imported:
    """Imports all or nothing. A second run changes nothing."""
    infostructure = adding.named(directory, name)
    haul = _READERS[format_](path)
    file, store = infostructure.settings_file, Store(infostructure)
    fresh = (adding.setting("site", site) if site else "") + _NO_RULES
    settings = load_settings(file.read_bytes() if file.exists() else fresh.encode(), file)
    if site and settings.site != site:
        raise LrnError("--site is only for a new infostructure", "Set `site:` here instead.", file=file)

    with store.locked("import", unless=dry_run):
        before = store.records()
        adopter = Adopter(infostructure, settings, before, haul, today())
        adopter.adopt()
        new = RuleBook(list(adopter.rules()), haul.tests)
        names = sum(record != before.get(record.name) for record in adopter.records.values())
        if not dry_run and (names or new.rules):
            book = _merged(read_rules(infostructure.rules_file), new)
            _save(store, fresh, adopter.records if names else None, dump_rules(book) if book.rules else None)
        if not dry_run and file.exists():
            refresh_compiled(infostructure)
    findings = sorted(haul.findings, key=lambda finding: (finding.page, finding.line or 0))
    return Imported(infostructure, names, adopter.known, len(new.rules), len(new.tests), findings)


def _save(store: Store, settings: str, records: Records | None, rules: bytes | None) -> None:
    own = store.infostructure
    is_new = not own.settings_file.exists()
    try:
        if is_new:
            adding.start(own, settings)
        if records is not None:
            store.save(records, store.prints(), rules)
        elif rules:
            write_if_changed(own.rules_file, rules)
    finally:
        if is_new and not own.names_file.exists() and not own.rules_file.exists():
            own.settings_file.unlink(missing_ok=True)


def _merged(old: RuleBook, new: RuleBook) -> RuleBook:
    """A file that is imported again has its rules in its new order. Any that it dropped stay."""
    files = {rule.origin.file for rule in new.rules}
    restated = {(rule.origin.file, rule.match, rule.pattern) for rule in new.rules}
    place = next((at for at, rule in enumerate(old.rules) if rule.origin.file in files), len(old.rules))
    later = [
        rule for rule in old.rules[place:] if (rule.origin.file, rule.match, rule.pattern) not in restated
    ]
    tests = [test for test in old.tests if test.origin.file not in files]
    return RuleBook([*old.rules[:place], *new.rules, *later], [*tests, *new.tests])
