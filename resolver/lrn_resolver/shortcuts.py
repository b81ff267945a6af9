"""The commonest request, a plain redirect, in one look-up.

The table holds those answers ready made, and a mount that has been routed once need not be routed again.
"""

import time
from typing import NamedTuple

from lrn_core.addresses.host import reader_url
from lrn_core.lookup.table import WATCHED, Table
from lrn_resolver.catalog import RECHECK_SECONDS
from lrn_resolver.outages import Outages
from lrn_resolver.redirects import Redirect, redirect
from lrn_resolver.routing import NameRequest, Router, as_text


class _Mount(NamedTuple):
    script: str
    start: str  # of the paths of its names
    table: Table
    pages_url: str
    until: float


class Shortcuts:
    def __init__(self, router: Router, outages: Outages) -> None:
        self._router = router
        self._outages = outages
        self._mounts: dict[str, _Mount] = {}  # by infostructure, so requests cannot make it grow

    def find(self, script: str, path: str, may_wait: bool) -> Redirect | None:
        """Returns a ready-made redirect, if there is one. Unless it `may_wait`, it touches no disk."""
        for mount in self._mounts.values():
            if path.startswith(mount.start) and script == mount.script and time.monotonic() < mount.until:
                break
        else:
            if not may_wait or not (found := self._route(script, path)):
                return None
            mount = found
        name = as_text(path[len(mount.start) :])
        shortcut = mount.table.shortcut(name)
        if shortcut is None:
            return None
        status, _, target = shortcut.partition(" ")
        if status.endswith(WATCHED):
            if not may_wait or self._outages.is_down(target):
                return None
            status = status.removesuffix(WATCHED)
        if target.startswith("./"):  # which is quoted already, and much the commonest
            return redirect(mount.table, int(status), mount.pages_url + target.removeprefix("./"))
        return redirect(mount.table, int(status), reader_url(mount.pages_url, target))

    def _route(self, script: str, path: str) -> _Mount | None:
        request = self._router.route(as_text(script), as_text(path))
        if not isinstance(request, NameRequest) or request.is_at_root or not request.name:
            return None
        start = path.rsplit("/", request.name.count("/") + 1)[0] + "/"
        mount = _Mount(script, start, request.table, request.url_of("./"), time.monotonic() + RECHECK_SECONDS)
        self._mounts = self._mounts | {request.table.name: mount}  # anew, since other threads are reading it
        return mount
