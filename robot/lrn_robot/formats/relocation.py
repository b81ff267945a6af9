"""`--old-site`: the table of a host or prefix that a site has left, in which every name leads away.

The exporters take it as they take any other.
"""

from collections.abc import Iterator
from dataclasses import asdict
from urllib.parse import unquote, urlsplit

from lrn_core.addresses.host import reader_url
from lrn_core.addresses.paths import is_elsewhere, is_url
from lrn_core.addresses.urls import NOWHERE
from lrn_core.errors import LrnError
from lrn_core.lookup.compiling import table_of
from lrn_core.lookup.table import Table
from lrn_core.names.record import Kind, Record, State, is_file_name, is_unlisted_page
from lrn_core.rules.rule import ANY_TYPE, Match, Origin, Rule
from lrn_core.settings.file import validated
from lrn_core.settings.model import HostConfig

_HAS_PATTERNS = ("apache", "netlify", "nginx")


def table_for_old_site(table: Table, old_site: str, format_: str) -> Table:
    """Returns the table for where the site was: `old_site` is a URL, or a path on the same host."""
    move = _Move(table, old_site)
    records = {record.name: move.of_record(record) for record in table if move.is_left_behind(record)}
    rules = list(move.rules(with_catch_all=format_ in _HAS_PATTERNS))
    host = table.serving.host
    config = HostConfig(
        kind=host.kind_name if move.is_on_one_host else None,
        root=move.old_path,
        index=list(host.indexes),
        clean_urls=host.clean_urls,
    )
    settings = validated({"host": asdict(config), "start": [table.serving.start]})
    return table_of(table.infostructure, settings, records, rules)


class _Move:
    def __init__(self, table: Table, old_site: str) -> None:
        self._table, serving = table, table.serving
        url = serving.site or serving.publishing.site or NOWHERE
        new_host = "" if url.startswith(NOWHERE) else urlsplit(url).netloc
        old = urlsplit(old_site)
        if old.netloc and not new_host:
            fix = "Set `site:` to its URL, or give `lrn migrate` that as --root."
            raise LrnError("--old-site names a host, but it is not known where the site is now", fix)
        self.is_on_one_host = old.netloc in ("", new_host)
        self.old_path, self._new_path = old.path, serving.root
        if self.is_on_one_host and self.old_path == self._new_path:
            raise LrnError(
                f"--old-site {old_site} is where the site is now", "Give the address that it has left."
            )
        self._new_site = self._new_path if self.is_on_one_host else reader_url(url, self._new_path)

    def is_left_behind(self, record: Record) -> bool:
        """Says whether a name needs an answer at the old place, where the new site may have a page now."""
        return not is_unlisted_page(record) and not (record.is_address and self._is_in_use(record.name))

    def of_record(self, record: Record) -> Record:
        if not record.resolves:
            return record._replace(pages=())
        target = reader_url(self._new_site, self._table.serving.address_of(record))
        if record.is_address:
            return record._replace(target=target, state=State.MOVED)
        return record._replace(
            target=target, first=record.original if record.kind is Kind.SHORT else "", pages=()
        )

    def rules(self, with_catch_all: bool) -> Iterator[Rule]:
        """Yields the site's rules, and last one that sends on all that has no name, such as pictures."""
        for rule in self._table.rules:
            yield rule._replace(
                targets={media: self._moved(target) for media, target in rule.targets.items()}
            )
        if with_catch_all and not self._overlaps():
            yield Rule(Match.PREFIX, "", 301, False, {ANY_TYPE: self._new_site}, Origin("--old-site", 0))

    def _moved(self, target: str) -> str:
        if not is_elsewhere(target):
            return self._new_site + target.removeprefix("./")
        is_kept = is_url(target) or self.is_on_one_host
        return target if is_kept else self._new_site.removesuffix(self._new_path) + target

    def _is_in_use(self, name: str) -> bool:
        address, new = unquote(self.old_path) + name, unquote(self._new_path)
        is_within = self.is_on_one_host and address.startswith(new)
        record = self._table.get(address.removeprefix(new)) if is_within else None
        return record is not None and record.is_address and record.state is State.LIVE

    def _overlaps(self) -> bool:
        """Says whether some of the new site is below the old place, where a catch-all would hide it."""
        old, new = unquote(self.old_path), unquote(self._new_path)
        files = (new + record.name for record in self._table if is_file_name(record))
        return self.is_on_one_host and any(file.startswith(old) for file in files)
