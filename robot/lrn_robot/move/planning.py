"""What is to move where, the reasons to refuse, and what each link that would break must become."""

import os
import posixpath
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lrn_core.addresses.paths import INDEX, is_page, without_fragment
from lrn_core.addresses.urls import join
from lrn_core.errors import LrnError
from lrn_core.html.page import Form, Page
from lrn_core.html.scanning import SPACE
from lrn_core.spelling import did_you_mean
from lrn_core.visibility.patterns import TWIN_SUFFIXES, is_plain, unpacked
from lrn_robot.net.verdicts import GOOD
from lrn_robot.publish.output import is_read_only
from lrn_robot.publish.sitemaps import in_step, is_sitemap
from lrn_robot.publish.twins import repacked_twins, twins_holding
from lrn_robot.site.folder import FolderSite, exporter_of, read_within_limit
from lrn_robot.site.journal import Rewrite, has_entry
from lrn_robot.site.relinking import mended, rebase, respell
from lrn_robot.support.findings import Severity

_BY_HAND = "Move it by hand; `lrn check` then shows what to mend."


class Move(NamedTuple):
    """A file or folder's old and new path, from the site's folder."""

    old: str
    new: str

    def of(self, path: str) -> str:
        """Returns where `path` is afterwards. A file's compressed twins go with it."""
        goes_along = f"{path}/".startswith(f"{self.old}/") or unpacked(path) == self.old
        return self.new + path[len(self.old) :] if goes_along else path

    def takes(self, path: str) -> bool:
        """Says whether `path` is among what moves."""
        return self.of(path) != path


def parse_move(root: Path, old: str, new: str) -> Move:
    """Returns the move that was typed. Paths count from the site's folder or else the working directory."""
    old, new = old.replace("\\", "/"), new.replace("\\", "/")
    if url := next((typed for typed in (old, new) if "://" in typed), None):
        fix = "Give a path such as guide/pigs.html."
        raise LrnError(f"{url} is a URL, and a move is from file to file", fix)
    # A shell completes paths from the working directory.
    is_from_here = not os.path.lexists(root / old.lstrip("/")) and os.path.lexists(old)
    old_path, new_path = (_below(root, path, is_from_here) for path in (old, new))
    if not (root / old_path).is_dir() and (new.endswith("/") or _is_folder_for(root, old_path, new_path)):
        new_path = posixpath.normpath(posixpath.join(new_path, posixpath.basename(old_path)))
    for typed, path in ((old, old_path), (new, new_path)):
        if not is_plain(path) or path.encode(errors="replace").decode() != path:
            raise LrnError(f"{typed} is not a public path within {root}", "Give one such as guide/pigs.html.")
    return Move(old_path, new_path)


def _is_folder_for(root: Path, file: str, path: str) -> bool:
    """Says whether `path` is a folder to put a file in, and not a file's stub, like report.pdf/index.html."""
    is_named_like_it = is_page(path) if is_page(file) else bool(Path(path).suffix) == bool(Path(file).suffix)
    is_stub = is_named_like_it and (root / path / INDEX).is_file() and _is_exported(root / path)
    return (root / path).is_dir() and not is_stub


def stubs_in_the_way(root: Path, move: Move) -> list[str]:
    """Returns what an export wrote where a move needs room. That may go, since each export writes it anew."""
    files_above = (above.as_posix() for above in Path(move.new).parents if (root / above).is_file())
    path = next(files_above, move.new)
    overlaps = move.takes(path) or f"{move.old}/".startswith(f"{path}/")
    if overlaps or not has_entry(root / path) or not _is_exported(root / path):
        return []
    return [path, *_twins_of(root, path)]


def _is_exported(entry: Path) -> bool:
    """Says whether this is a page that an export wrote, or a folder of nothing else."""
    if entry.is_symlink():
        return False
    if not entry.is_dir():
        return is_page(entry.name) and exporter_of(entry) is not None
    names = set(os.listdir(entry))
    names -= {twin for name in filter(is_page, names) for twin in _twins_of(entry, name)}
    return bool(names) and all(_is_exported(entry / name) for name in names)


def _twins_of(folder: Path, path: str) -> list[str]:
    data = read_within_limit(folder / path)
    return list(twins_holding(path, data, folder.joinpath)) if isinstance(data, bytes) else []


def refuse_if_unsafe(root: Path, move: Move, known: list[str], stubs: list[str]) -> None:
    old, new = root / move.old, root / move.new
    if not all(map(has_entry, [old, *old.parents[: move.old.count("/")]])):
        raise LrnError(f"there is no {move.old}", did_you_mean(move.old, known), file=root)
    # Where the file system overlooks letter case, the new name of a mere respelling seems to exist.
    is_respelling = move.new.lower() == move.old.lower() and not has_entry(new)
    if os.path.lexists(new) and not is_respelling and move.new not in stubs:
        raise LrnError(f"{move.new} exists, and a move overwrites nothing", "Choose another name.", file=root)
    twins = (move.new + suffix for suffix in TWIN_SUFFIXES)
    if twin := next((twin for twin in twins if has_entry(root / twin) and twin not in stubs), None):
        raise LrnError(f"{twin} exists, and would be served in its place", "Choose another name.", file=root)
    if old.is_file() and is_page(move.old) and not is_page(move.new):
        fix = f"Give {move.new}{old.suffix}, or {move.new}/ for a folder."
        raise LrnError(f"as {move.new}, {move.old} would no longer be a page", fix)
    if move.takes(move.new):
        raise LrnError(f"{move.old} cannot be moved into itself", "Choose a place outside it.")
    if not stubs and (file := next((folder for folder in new.parents if folder.is_file()), None)):
        cause = f"{file.relative_to(root)} is a file, not a folder"
        raise LrnError(cause, "Choose another place.", file=root)
    if linked := next((path for path in (old, new) if path.parent.resolve() != path.parent), None):
        cause = f"{linked.relative_to(root)} is behind a symbolic link"
        raise LrnError(cause, "Give the path of the real folder.", file=root)
    _refuse_to_break_symlinks(root, move)


def _alias_error(alias: str, real: str) -> LrnError:
    return LrnError(f"{real} is also reached as {alias}, through a symbolic link", _BY_HAND)


def _refuse_to_break_symlinks(root: Path, move: Move) -> None:
    def destination(path: str, written: str) -> str:
        return Path(os.path.relpath(os.path.join((root / path).parent, written), root)).as_posix()

    for folder, folders, files in os.walk(root):
        folders[:] = filter(is_plain, folders)
        for link in filter(os.path.islink, (os.path.join(folder, name) for name in folders + files)):
            path, written = Path(link).relative_to(root).as_posix(), os.readlink(link)
            if destination(move.of(path), written) != move.of(destination(path, written)):
                raise LrnError(f"the move would break the symbolic link {path}", _BY_HAND, file=root)


def _below(root: Path, typed: str, is_from_here: bool) -> str:
    if not is_from_here and not Path(typed).is_relative_to(root):
        return posixpath.normpath(typed.lstrip("/"))
    folder, name = os.path.split(os.path.abspath(typed))
    return Path(os.path.relpath(os.path.join(os.path.realpath(folder), name), root)).as_posix()


class LinkFix(NamedTuple):
    page: str  # where it is before the move
    line: int | None
    link: str
    fix: str


class Plan(NamedTuple):
    fixes: list[LinkFix]
    rewrites: dict[str, Rewrite]


def plan(site: FolderSite, move: Move) -> Plan:
    """Returns the links to fix and the files to rewrite for a move, and changes nothing."""
    planner, result = _Planner(site, move), Plan([], {})
    for page in site.pages():
        if planner.real_path(page.name) != page.name:
            planner.refuse_if_ambiguous(page)
        elif not page.exported_by:  # those are written anew by their command
            planner.add(page, result)
    for unread in site.findings:
        if unread.severity is Severity.UNKNOWN or Form.of(unread.page) is not Form.FILE:
            fix = "It may hold links to mend, so nothing was moved."
            raise LrnError(unread.problem, fix, file=unread.page)
    _keep_in_step(site, move, result.rewrites)
    return result


def _keep_in_step(site: FolderSite, move: Move, rewrites: dict[str, Rewrite]) -> None:
    """Adds the sitemaps, and the compressed twins of all that is rewritten."""
    root, names = site.folder.root, set(site.names())
    for path in filter(is_sitemap, sorted(names)):
        data = read_within_limit(root / path)
        if isinstance(data, bytes):
            new = in_step(data, site.root.url, names.__contains__, move.of)
            if new != data:
                rewrites[path] = Rewrite(data, new)
    for path, (old, new) in list(rewrites.items()):
        if is_read_only(root / path):
            raise LrnError("it is read-only, and has links to mend", "Nothing was moved.", file=path)
        for twin, packed in repacked_twins(path, old, new, root.joinpath):
            rewrites[twin] = Rewrite((root / twin).read_bytes(), packed)


class _SiteAfterMove(FolderSite):
    """The site as it would be after the move, to ask which file would answer an address."""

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
        self._later = _SiteAfterMove(site, move)
        self._move = move
        self.real_path = cache(site.real_name)
        self._afterwards = cache(self._path_afterwards)

    def refuse_if_ambiguous(self, alias: Page) -> None:
        """Refuses if one file in two folders would need different fixes to its relative links in each."""
        real = self._site.page(self.real_path(alias.name))
        is_symlink = (self._site.folder.root / alias.name).is_symlink()
        if real and is_symlink and self._changes(alias) != self._changes(real):
            raise _alias_error(alias.name, real.name)

    def _changes(self, page: Page) -> tuple[str, dict[str, str]]:
        """Returns a page's new `<base href>`, and the new form of each link that needs one."""
        new_url = self._site.root.url_of(self._move.of(page.name))
        base = self._fixed(page.base.strip(SPACE), page.url, new_url)
        old_base, new_base = page.base_url, without_fragment(join(new_url, base) or new_url)
        written = {link.url for link in page.links}
        return base, {url: new for url in written if (new := self._fixed(url, old_base, new_base)) != url}

    def add(self, page: Page, result: Plan) -> None:
        written_base = page.base.strip(SPACE)
        base, changes = self._changes(page)
        fixes = [LinkFix(page.name, None, written_base, base)] if base != written_base else []
        fixes += [
            LinkFix(page.name, link.line, link.url, changes[link.url])
            for link in sorted(page.links, key=lambda link: link.line)
            if link.url in changes
        ]
        if fixes:
            data = (self._site.folder.root / page.name).read_bytes()
            new_data = mended(page, data, changes, base if base != written_base else None)
            result.fixes.extend(fixes)
            result.rewrites[page.name] = Rewrite(data, new_data)

    def _fixed(self, written: str, base: str, new_base: str) -> str:
        address = without_fragment(written)
        url = join(base, f"{address}#") if address and not address.startswith("?") else None
        if url is None:
            return written
        wanted = self._afterwards(url.removesuffix("#"))
        if wanted is None:
            return written if base == new_base else rebase(written, base, new_base)
        if self._site.path_of(join(new_base, written) or "") == wanted:
            return written
        return respell(written, new_base, self._site.root.url_of(wanted))

    def _path_afterwards(self, url: str) -> str | None:
        """Returns the path by which to ask for what `url` reaches now, or None if it can stay."""
        asked, move = self._site.path_of(url), self._move
        if asked is None:
            return None
        name, verdict, *_ = self._site.find(url)
        if verdict != GOOD:
            return move.of(asked) if move.takes(asked) else None  # it may be made later
        if f"{name}/".startswith(f"{move.new}/"):  # a stub that gives way
            is_answered = self._later.find(url).verdict == GOOD
            return move.new if name == f"{move.new}/{INDEX}" and not is_answered else None
        if move.takes(self.real_path(name)) and not move.takes(name):
            raise _alias_error(name, self.real_path(name))
        # Another file may come to answer for a folder, or for a name without `.html`.
        file = move.of(name)
        spellings = (asked, move.of(asked), self._site.host.address_like(asked, name, file))
        reaching = (path for path in spellings if self._later.find(self._site.root.url_of(path)).file == file)
        path = next(reaching, file)
        return None if path == asked else path
