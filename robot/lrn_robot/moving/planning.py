"""Which links a move would break, and what each must become."""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lrn_core.errors import LrnError
from lrn_core.html.scanning import SPACE
from lrn_robot.findings import Severity
from lrn_robot.moving.journal import Rewrite
from lrn_robot.moving.paths import Move, refusal_of_alias
from lrn_robot.network.verdicts import GOOD
from lrn_robot.traversal.root import join
from lrn_robot.weblet.documents import Document
from lrn_robot.weblet.folder_host import FolderHost
from lrn_robot.weblet.mending import mended
from lrn_robot.weblet.respelling import in_manner_of, rebase, respell


class Mend(NamedTuple):
    page: str  # where it is before the move
    line: int | None
    link: str
    fix: str


class Plan(NamedTuple):
    move: Move
    mends: list[Mend]
    rewrites: dict[str, Rewrite]


def plan(host: FolderHost, move: Move) -> Plan:
    planner = _Planner(host, move)
    result = Plan(move, [], {})
    for document in host.documents():
        # The real file of a symbolic link comes by itself, and an export is written anew by its command.
        if planner.real_path(document.name) == document.name and not document.is_exported:
            planner.add(document, result)
    for unread in host.findings:
        if unread.severity is Severity.UNKNOWN:
            raise LrnError(
                f"it {unread.problem}, and may hold links to mend", "Nothing was moved.", file=unread.page
            )
    return result


class _Planner:
    def __init__(self, host: FolderHost, move: Move) -> None:
        self._host = host
        self._move = move
        self.real_path = cache(self._real_path)
        self._afterwards = cache(self._path_afterwards)

    def add(self, document: Document, result: Plan) -> None:
        new_url = self._host.root.url_of(self._move.of(document.name))
        written_base = document.base.strip(SPACE)
        base = self._mend(written_base, document.url, new_url)
        new_base = (join(new_url, base) or new_url).partition("#")[0]
        written = {link.url for link in document.links}
        changes = {
            url: new for url in written if (new := self._mend(url, document.base_url, new_base)) != url
        }
        mends = [Mend(document.name, None, written_base, base)] * (base != written_base)
        mends += [
            Mend(document.name, link.line, link.url, changes[link.url])
            for link in sorted(document.links, key=lambda link: link.line)
            if link.url in changes
        ]
        if mends:
            data = (self._host.folder.root / document.name).read_bytes()
            new_data = mended(document, data, changes, base if base != written_base else None)
            result.mends.extend(mends)
            result.rewrites[document.name] = Rewrite(data, new_data)

    def _mend(self, written: str, base: str, new_base: str) -> str:
        address = written.partition("#")[0]
        url = join(base, f"{address}#") if address and not address.startswith("?") else None
        if url is None:
            return written
        wanted = self._afterwards(url[:-1])
        if wanted is None:
            return written if base == new_base else rebase(written, base, new_base)
        if self._host.path_of(join(new_base, written) or "") == wanted:
            return written
        return respell(written, new_base, self._host.root.url_of(wanted))

    def _path_afterwards(self, url: str) -> str | None:
        """None if what `url` reaches stays where it is."""
        asked, move = self._host.path_of(url), self._move
        if asked is None:
            return None
        name, verdict, *_ = self._host.find(url)
        if verdict == GOOD and not move.takes(name):
            if move.takes(self.real_path(name)):
                raise refusal_of_alias(name, move)
            return None
        if move.takes(asked):  # even to a file that is missing for now
            return move.of(asked)
        return in_manner_of(asked, name, move.of(name), self._host.habits) if verdict == GOOD else None

    def _real_path(self, path: str) -> str:
        root = self._host.folder.root
        return Path(os.path.relpath(os.path.realpath(root / path), root)).as_posix()
