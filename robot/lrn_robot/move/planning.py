"""Which links a move would break, and what each must become."""

from functools import cache
from typing import NamedTuple

from lrn_core.addresses.urls import join
from lrn_core.errors import LrnError
from lrn_core.html.page import Form, Page
from lrn_core.html.scanning import SPACE
from lrn_robot.move.paths import Move, refusal_of_alias
from lrn_robot.net.verdicts import GOOD
from lrn_robot.publish.output import is_read_only
from lrn_robot.publish.sitemaps import in_step, is_sitemap
from lrn_robot.publish.twins import repacked_twins
from lrn_robot.site.folder import FolderSite, read_within_limit
from lrn_robot.site.journal import Rewrite
from lrn_robot.site.relinking import mended, rebase, respell
from lrn_robot.support.findings import Severity


class Mend(NamedTuple):
    page: str  # where it is before the move
    line: int | None
    link: str
    fix: str


class Plan(NamedTuple):
    mends: list[Mend]
    rewrites: dict[str, Rewrite]


def plan(site: FolderSite, move: Move) -> Plan:
    planner, result = _Planner(site, move), Plan([], {})
    for page in site.pages():
        if planner.real_path(page.name) != page.name:
            planner.refuse_if_at_odds(page)
        elif not page.exported_by:  # those are written anew by their command
            planner.add(page, result)
    for unread in site.findings:
        if unread.severity is Severity.UNKNOWN or Form.of(unread.page) is not Form.FILE:
            raise LrnError(
                unread.problem, "It may hold links to mend, so nothing was moved.", file=unread.page
            )
    _keep_in_step(site, move, result.rewrites)
    return result


def _keep_in_step(site: FolderSite, move: Move, rewrites: dict[str, Rewrite]) -> None:
    """Adds the sitemaps, and the compressed twins of all that is rewritten."""
    root, names = site.folder.root, set(site.names())
    for path in filter(is_sitemap, sorted(names)):
        data = read_within_limit(root / path)
        if (
            isinstance(data, bytes)
            and (new := in_step(data, site.root.url, names.__contains__, move.of)) != data
        ):
            rewrites[path] = Rewrite(data, new)
    for path, (old, new) in list(rewrites.items()):
        if is_read_only(root / path):
            raise LrnError("it is read-only, and has links to mend", "Nothing was moved.", file=path)
        for twin, packed in repacked_twins(path, old, new, root.joinpath):
            rewrites[twin] = Rewrite((root / twin).read_bytes(), packed)


class _Afterwards(FolderSite):
    """Says which file would answer an address after the move."""

    def __init__(self, before: FolderSite, move: Move) -> None:
        super().__init__(before.folder, before.root.url, before.host)
        self.entries = before.entries
        self._move, self._back = move, Move(move.new, move.old)

    def _is_folder(self, path: str) -> bool | None:
        if self._back.takes(path):
            return super()._is_folder(self._back.of(path))
        if self._move.new.startswith(f"{path}/"):
            return True
        return None if self._move.takes(path) else super()._is_folder(path)


class _Planner:
    def __init__(self, site: FolderSite, move: Move) -> None:
        self._site = site
        self._later = _Afterwards(site, move)
        self._move = move
        self.real_path = cache(site.real_name)
        self._afterwards = cache(self._path_afterwards)

    def refuse_if_at_odds(self, alias: Page) -> None:
        """One file in two folders has relative links that mean two things, and can be mended for only one."""
        real = self._site.page(self.real_path(alias.name))
        if (
            real
            and (self._site.folder.root / alias.name).is_symlink()
            and self._changes(alias) != self._changes(real)
        ):
            raise refusal_of_alias(alias.name, real.name)

    def _changes(self, page: Page) -> tuple[str, dict[str, str]]:
        """Its new `<base href>`, and the new form of each link that needs one."""
        new_url = self._site.root.url_of(self._move.of(page.name))
        base = self._mend(page.base.strip(SPACE), page.url, new_url)
        old_base, new_base = page.base_url, (join(new_url, base) or new_url).partition("#")[0]
        written = {link.url for link in page.links}
        return base, {url: new for url in written if (new := self._mend(url, old_base, new_base)) != url}

    def add(self, page: Page, result: Plan) -> None:
        written_base = page.base.strip(SPACE)
        base, changes = self._changes(page)
        mends = [Mend(page.name, None, written_base, base)] * (base != written_base)
        mends += [
            Mend(page.name, link.line, link.url, changes[link.url])
            for link in sorted(page.links, key=lambda link: link.line)
            if link.url in changes
        ]
        if mends:
            data = (self._site.folder.root / page.name).read_bytes()
            new_data = mended(page, data, changes, base if base != written_base else None)
            result.mends.extend(mends)
            result.rewrites[page.name] = Rewrite(data, new_data)

    def _mend(self, written: str, base: str, new_base: str) -> str:
        address = written.partition("#")[0]
        url = join(base, f"{address}#") if address and not address.startswith("?") else None
        if url is None:
            return written
        wanted = self._afterwards(url[:-1])
        if wanted is None:
            return written if base == new_base else rebase(written, base, new_base)
        if self._site.path_of(join(new_base, written) or "") == wanted:
            return written
        return respell(written, new_base, self._site.root.url_of(wanted))

    def _path_afterwards(self, url: str) -> str | None:
        """How to ask for what `url` reaches now. None if it can stay."""
        asked, move = self._site.path_of(url), self._move
        if asked is None:
            return None
        name, verdict, *_ = self._site.find(url)
        if verdict != GOOD:
            return move.of(asked) if move.takes(asked) else None  # it may be made later
        if move.takes(self.real_path(name)) and not move.takes(name):
            raise refusal_of_alias(name, self.real_path(name))
        # Another file may come to answer for a folder, or for a name without `.html`.
        file = move.of(name)
        spellings = (asked, move.of(asked), self._site.host.address_like(asked, name, file))
        reaching = (path for path in spellings if self._later.find(self._site.root.url_of(path)).file == file)
        path = next(reaching, file)
        return None if path == asked else path
