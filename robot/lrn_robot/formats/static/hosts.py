"""The file from which a static host takes real redirects, merged with what the author has in it."""

import json
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

from lrn_core.addresses.paths import INDEX, without_query
from lrn_core.errors import LrnError
from lrn_core.lookup.table import Table
from lrn_core.names.record import Kind
from lrn_core.rules.patterns import escaped
from lrn_robot.formats.apache import Htaccess
from lrn_robot.formats.blocks import SharedFile
from lrn_robot.formats.netlify import RedirectsFile
from lrn_robot.formats.nginx import nginx_files
from lrn_robot.formats.readers.vercel import OUR_HEADER
from lrn_robot.formats.redirects import Layout, Redirect, redirects, within_limit
from lrn_robot.publish.output import refuse_if_theirs
from lrn_robot.support.findings import Finding, warning


class HostFiles(NamedTuple):
    files: dict[str, bytes]
    redirected: set[str]  # the addresses that they answer
    findings: list[Finding]
    theirs: Collection[str] = ()  # the old paths that the author's rules answer, unless a stub is there


def host_files(table: Table, layout: Layout, find: Callable[[str], Path], site: Collection[str]) -> HostFiles:
    """Returns the host's redirect file. `find` locates the author's, and `site` has the real files."""
    name = layout.host.kind.redirect_file
    wanted = [
        one
        for one in (redirects(table, layout, site) if name else [])
        if one.location and not one.needs_stub and one.record.kind is not Kind.ANCHOR
        if one.address != layout.prefix + INDEX  # the look-up page
    ]
    theirs = find(name)
    if name == ".nginx.conf":
        written = nginx_files(table, Path(name), layout.root, layout=layout)
        files = {name + suffix: data for suffix, data in written.files.items()}
        for path in files:
            refuse_if_theirs(find(path), written.is_replaceable, "export")
        return HostFiles(files, {one.address for one in wanted}, written.findings)
    data = theirs.read_bytes() if theirs.is_file() else b""
    findings: list[Finding] = []
    if name == "_redirects":
        file = RedirectsFile(table, layout, SharedFile(data, table.name, theirs))
        taken = file.add(wanted, is_forced=True)
        file.add_rules(site)
        addresses = {one.address for one in taken}
        return HostFiles({name: file.result()}, addresses, file.findings, file.paths_of_theirs())
    if name == ".htaccess":
        htaccess = Htaccess(table, layout, SharedFile(data, table.name, theirs))
        addresses = {one.address for one in htaccess.add(wanted)}
        htaccess.add_rules()
        return HostFiles({name: htaccess.result(layout.source("404.html"))}, addresses, htaccess.findings)
    if table.about.rules:
        problem = "has rules, which need a server. `lrn export apache`, `netlify` or `nginx` has them."
        findings.append(warning(table.name, problem))
    if name != "vercel.json":
        return HostFiles({}, set(), findings)
    data, taken = _vercel(table, layout, wanted, vercel_settings(theirs), findings)
    return HostFiles({name: data}, {one.address for one in taken}, findings)


def vercel_settings(file: Path) -> dict[str, Any]:
    """Returns what a `vercel.json` says, which is nothing if there is none."""
    try:
        settings = json.loads(file.read_bytes()) if file.is_file() else {}
        if not isinstance(settings, dict) or not isinstance(settings.get("redirects", []), list):
            raise ValueError("it must be an object, and its `redirects` a list")
    except ValueError as error:
        raise LrnError(f"this cannot be read: {error}", "Nothing was written.", file=file) from None
    return settings


def _vercel(
    table: Table, layout: Layout, wanted: list[Redirect], settings: dict[str, Any], findings: list[Finding]
) -> tuple[bytes, list[Redirect]]:
    mark = [{"type": "header", "key": OUR_HEADER + table.name.lower()}]
    theirs = [
        one
        for one in settings.get("redirects", [])
        if not isinstance(one, dict) or one.get("missing") != mark
    ]
    if "routes" in settings:
        findings.append(
            warning("vercel.json", "has `routes`, beside which Vercel allows no redirects. Stubs answer.")
        )
        wanted = []
    # It would read `:text` as a parameter, and has already taken `.html` off what a rule sees.
    possible = [
        one
        for one in wanted
        if not re.search(r":(?!//|\d)|\$", one.location)
        and not (layout.host.strips_html and one.address.endswith(".html"))
        and not (
            one.parameters and without_query(one.location) == layout.source(one.address)
        )  # it keeps a query
    ]
    taken = within_limit(possible, layout, findings, used=len(theirs))
    ours = [
        {
            "source": layout.source(one.address),
            "destination": one.location,
            "statusCode": one.status,
            "missing": mark,
        }
        | ({"has": list(map(_vercel_condition, one.parameters))} if one.parameters else {})
        for one in taken
    ]
    settings = settings | ({"cleanUrls": True} if layout.host.clean_urls else {})
    settings |= {"redirects": theirs + ours} if theirs or ours or "redirects" in settings else {}
    return f"{json.dumps(settings, indent=2, ensure_ascii=False)}\n".encode(), taken


def _vercel_condition(parameter: tuple[str, str]) -> dict[str, str]:
    key, value = parameter
    return {"type": "query", "key": key, "value": escaped(value)}
