"""What the resolver would answer, address by address, for servers that take a list."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from lrn_core import environment
from lrn_core.addresses.host import Host, reader_url
from lrn_core.addresses.paths import bytes_of_path, is_page, quote_name
from lrn_core.addresses.queries import Parameters, split_query
from lrn_core.errors import LrnError
from lrn_core.forwarding import Help, help_needed
from lrn_core.lookup.resolving import answer_of
from lrn_core.lookup.table import Table
from lrn_core.names.record import Kind, Record, State, is_file_name, is_unlisted_page
from lrn_core.rules.request import HEADERS, Subject
from lrn_core.rules.rule import Rule
from lrn_core.settings.values import check_name
from lrn_robot.support.findings import Finding, Severity, warning


class Written(NamedTuple):
    """The files of an export, with its counts and findings."""

    files: dict[str, bytes]  # by what is added to the path that was asked for
    names: int
    rules: int
    findings: list[Finding]
    is_replaceable: Callable[[bytes], bool]  # what a file holds that is in the way


class Layout(NamedTuple):
    """Where a site and its names are on a host."""

    host: Host
    root: str  # the site's path, with both slashes
    prefix: str  # the folder of the names, within the site
    address_of: Callable[[Record], str]  # where a reader is sent, from the site's root
    elsewhere: str | None = None  # the URL of the pages, if this host has only the names
    has_names: bool = True  # or else only the old addresses are wanted

    def source(self, address: str) -> str:
        return self.root + (quote(bytes_of_path(address)) if "%" in address else quote_name(address))

    def location(self, target: str) -> str:
        return reader_url(self.elsewhere or self.root, target)


class Redirect(NamedTuple):
    address: str  # from the site's root, unescaped
    location: str  # empty if it is gone or lost
    status: int
    record: Record
    needs_stub: bool  # or else some readers' fragments are lost
    parameters: Parameters = ()  # that the request's query must have


def names_folder(table: Table, chosen: str | None) -> str:
    """Returns the folder of the names: by default where the LRN says, so one link serves both ways."""
    lrn, site = table.serving.lrn or "", table.serving.site or "/"
    within_site = lrn.removeprefix(site) if lrn.startswith(site) else ""
    folder = chosen or within_site or f"{environment.prefix() or '/lrn'}/{table.name}"
    try:
        return check_name(folder.strip("/")) + "/"
    except ValueError:
        fix = "Give one such as lrn/docs."
        raise LrnError(f"{chosen!r} cannot be the folder of the names", fix) from None


def layout_of(table: Table, root: str | None, has_names: bool = True) -> Layout:
    """Returns the layout that the settings describe. `root` is a path or URL in place of theirs."""
    serving = table.serving
    path = urlsplit(root).path if root else serving.root
    elsewhere = None if serving.folder else serving.site
    return Layout(serving.host, path, names_folder(table, None), serving.address_of, elsewhere, has_names)


def redirects(
    table: Table, layout: Layout, site: Collection[str] = (), with_lost: bool = False
) -> list[Redirect]:
    """Returns the old addresses, then the names. That is the order in which a host's limit should take them.

    `site` has files that may have no name. No redirect hides a file, which on some hosts it would.
    """
    found: dict[tuple[str, Parameters], Redirect] = {}
    for record in sorted(table, key=_urgency):
        if (record.state is State.LOST and not with_lost) or is_unlisted_page(record):
            continue
        answer = answer_of(record, as_asked=False)
        location = layout.location(layout.address_of(record)) if record.resolves else ""
        needs_stub = help_needed(record, table) in (Help.ORIGIN, Help.STUB)
        for address, parameters in _requests(record, table, layout, site):
            redirect = Redirect(address, location, answer.status, record, needs_stub, parameters)
            found.setdefault((address, parameters), redirect)
    # The first line that matches wins, and one with no parameters matches any query.
    return sorted(
        found.values(), key=lambda one: (one.address.startswith(layout.prefix), -len(one.parameters))
    )


def _urgency(record: Record) -> int:
    """Ranks a name. A short name keeps its address from a path that a host would also answer there."""
    if record.kind is Kind.SHORT:
        return 2 if "#" in record.target else 0
    return {Kind.LINK: 0, Kind.PATH: 1}.get(record.kind, 3)


def _requests(
    record: Record, table: Table, layout: Layout, site: Collection[str]
) -> Iterator[tuple[str, Parameters]]:
    """Yields each address at which a name should redirect, with the parameters that it takes there."""
    path, parameters = split_query(record.name) if record.kind is Kind.PATH else (record.name, ())
    if parameters and record.state is not State.LIVE:
        yield from ((address, parameters) for address in layout.host.addresses_of(path))
    for address in _addresses(record, table, layout, site):
        if layout.has_names if address.startswith(layout.prefix) else not parameters:
            yield address, ()


def _addresses(record: Record, table: Table, layout: Layout, site: Collection[str]) -> Iterator[str]:
    host = layout.host if layout.host.kind_name else layout.host._replace(clean_urls=True)

    def is_vacant(address: str) -> bool:
        files = host.files_for(address)
        if (
            host.kind_name != "apache"
        ):  # the others may ignore a slash or `.html`, and a wrong guess is a loop
            files += host._replace(clean_urls=True).files_for(address.rstrip("/"))
        other = table.get(address) if address != record.name else None
        has_file = any(file in site or is_file_name(table.get(file)) for file in files)
        has_file = has_file or (host.kind.ignores_case and any(map(table.has_file_in_any_case, files)))
        return not (has_file or (other and other.is_address))

    yield layout.prefix + record.name
    if record.kind is not Kind.PATH:
        if record.kind is not Kind.ANCHOR and not is_page(record.name):
            yield f"{layout.prefix}{record.name}/"  # as its stub has it
        return
    spellings = host.addresses_of(record.name)
    if host.forgives_slash and record.name.removesuffix(".html") in spellings[1:]:
        spellings.append(record.name.removesuffix(".html") + "/")
    if record.state is not State.LIVE:
        yield from filter(is_vacant, spellings)
    yield from (layout.prefix + one for one in spellings if one and not table.get(one.rstrip("/")))


def within_limit(
    wanted: list[Redirect], layout: Layout, findings: list[Finding], used: int = 0, counts_names: bool = False
) -> list[Redirect]:
    """Returns as many redirects as the host takes, beside those `used`. Warns of old addresses left."""
    kind = layout.host.kind
    room = len(wanted) if kind.most_redirects is None else max(0, kind.most_redirects - used)
    if over := sum(counts_names or not one.address.startswith(layout.prefix) for one in wanted[room:]):
        problem = f"holds at most {kind.most_redirects:,} redirects, so {over:,} addresses are left to stubs."
        findings.append(warning(kind.redirect_file, problem))
    return wanted[:room]


def headers_read_by(rules: Iterable[Rule]) -> str:
    """Returns the value of `Vary` for these rules' answers."""
    subjects: set[Subject] = set()
    for rule in rules:
        subjects.update(condition.subject for clause in rule.when for condition in clause)
        subjects.update([Subject.ACCEPT] if rule.varies else [])
    return ", ".join(header for subject, header in HEADERS.items() if subject in subjects)


def left_out(rule: Rule, reason: str) -> Finding:
    return Finding(
        rule.origin.file, rule.origin.line or None, str(rule), f"not carried over: {reason}", Severity.ERROR
    )
