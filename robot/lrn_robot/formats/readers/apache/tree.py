"""A tree of `.htaccess` files as one list of rules.

For a path, Apache tries the RewriteRules of the nearest folder that has any line of mod_rewrite's. Then it
tries the Redirects of each folder up to the root, and last it adds a folder's missing slash. So each such
folder gives one run of rules, the deepest first. A 404 ends a run where the rules above must not apply.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path

from lrn_core.addresses.paths import folders_of, quote_name
from lrn_core.errors import LrnError
from lrn_core.htaccess import Directive, directives_in
from lrn_core.html.parsing import is_text
from lrn_core.rules.conditions import Condition
from lrn_core.rules.patterns import escaped, literal_start
from lrn_core.rules.request import Subject
from lrn_core.rules.rule import ANY_TYPE, Match, Origin, Query, Rule
from lrn_core.visibility.folders import ACCESS_FILE
from lrn_robot.formats.readers.apache.aliases import AND_BELOW
from lrn_robot.formats.readers.apache.folders import Folder
from lrn_robot.formats.readers.apache.rewriting import Rewriting
from lrn_robot.formats.readers.result import ImportResult, first_match
from lrn_robot.formats.spreadsheets import read_source

_ROUTING = ("redirect", "rewrite")


def read_apache(root: Path, site_path: str) -> ImportResult:
    """Reads a tree, or one file. Its top is at `site_path`, or else where its RewriteBase says."""
    result = ImportResult(may_hold_names=True)
    files = dict(_read_files(root, result))
    if not any(one.name.startswith(_ROUTING) for directives in files.values() for one in directives):
        what = f"no {ACCESS_FILE} file here has" if root.is_dir() else "this is no Apache file: it has no"
        raise LrnError(f"{what} {'a ' if root.is_dir() else ''}Redirect or RewriteRule", file=root)
    top = next((directives for file, directives in files.items() if "/" not in file), [])
    bases = ("".join(one.arguments[:1]).strip("/") for one in top if one.name == "rewritebase")
    mount = f"{site_path or next(bases, '')}".strip("/")
    folders = _folders(files, mount and f"{mount}/", result)
    result.rules += _Tree(folders, result).rules()
    if needless := sum((folder.needless for folder in folders), Counter()):
        kinds = ", ".join(f"{number:,} {name}" for name, number in needless.most_common())
        result.notes.append(
            f"These lines need no rule, since they are about files, or CORS, which is on: {kinds}."
        )
    return result


def _read_files(root: Path, result: ImportResult) -> Iterator[tuple[str, list[Directive]]]:
    """Yields each file that can be read, by its path below the root, with those above it first."""
    if not root.is_dir():
        yield root.name, list(directives_in(read_source(root)))
        return

    def note(error: OSError) -> None:
        result.reject(Origin(Path(os.path.relpath(error.filename, root)).as_posix(), 0), str(error.strerror))

    for folder, subfolders, names in os.walk(root, onerror=note):
        subfolders[:] = sorted(set(subfolders) - {".git"})
        file = Path(folder, ACCESS_FILE)
        name = file.relative_to(root).as_posix().encode(errors="replace").decode()
        try:
            if ACCESS_FILE in names:
                if not file.is_file() or not is_text(data := read_source(file)):
                    raise LrnError("this is not text")
                yield name, list(directives_in(data))
        except (OSError, LrnError) as error:
            result.reject(Origin(name, 0), str(getattr(error, "strerror", error)).removeprefix(f"{file}: "))
            yield name, [Directive(0, "RewriteEngine", ["off"])]  # the rules above it never applied here


def _folders(files: dict[str, list[Directive]], mount: str, result: ImportResult) -> list[Folder]:
    """Returns the folders that have a file, and the top in any case."""
    by_path = {"": Folder(mount, ACCESS_FILE, None, result)}
    for file, directives in files.items():
        path = file.rpartition("/")[0]
        parent = (
            next(by_path[one] for one in reversed(["", *folders_of(path)]) if one in by_path)
            if path
            else None
        )
        by_path[path] = Folder(mount + (path and f"{path}/"), file, parent, result)
        by_path[path].read(directives)
    return list(by_path.values())


class _Tree:
    def __init__(self, folders: list[Folder], result: ImportResult) -> None:
        self._folders, self._result = folders, result
        self._rewritten = {folder: self._rewrite(folder) for folder in folders if _starts_a_run(folder)}
        self._runs = {folder.path: folder for folder in self._rewritten}
        self._sending_404s = [
            one for one in reversed(folders) if one.parent and one.not_found != one.parent.not_found
        ]
        self._aliases: dict[Folder, list[Rule]] = defaultdict(list)
        self._slashes: dict[Folder, dict[str, Origin]] = defaultdict(dict)

    def rules(self) -> Iterator[Rule]:
        for folder in sorted(self._folders, key=lambda folder: -len(folder.path)):
            self._place_aliases(folder)
            for path in folders_of(folder.path) if folder.adds_slash else ():
                if len(path) >= len(self._folders[0].path):
                    self._slashes[self._run_of(f"{path}/")].setdefault(path, Origin(folder.file, 0))
        for folder in sorted(
            self._rewritten, key=lambda folder: (*folder.path.split("/")[:-1], "\U0010ffff")
        ):
            yield from self._run(folder)

    def _rewrite(self, folder: Folder) -> list[Rule]:
        owner = folder.rewriter
        if folder.is_closed or owner is not folder:
            return []
        if folder.is_engine_on:
            return Rewriting(
                folder.rewrites, folder.path, folder.base, folder.variables, self._result
            ).rules()
        for rewrite in folder.rewrites:
            self._result.reject(rewrite.origin, "it never applied, since RewriteEngine is not on")
        return []

    def _run_of(self, path: str) -> Folder:
        starts = (f"{folder}/" for folder in reversed(folders_of(path)))
        return next((self._runs[start] for start in starts if start in self._runs), self._folders[0])

    def _place_aliases(self, folder: Folder) -> None:
        """Puts each Redirect into the runs where it may apply, which is only within its own folder."""
        below = (
            [run for run in self._rewritten if run is not folder and folder in run.lineage()]
            if folder.aliases
            else []
        )
        for rule in folder.aliases:
            start = literal_start(rule)
            if not (f"{start}/".startswith(folder.path) or folder.path.startswith(start)):
                self._result.reject(
                    rule.origin, f"it never applied, since it is not below /{folder.path}", str(rule)
                )
                continue
            own = self._run_of(max(f"{start}/" if rule.match is Match.EXACT else start, folder.path, key=len))
            for run in (run for run in below if run is not own and run.path.startswith(start)):
                self._aliases[run].append(_within(run.path, rule, start))
            self._aliases[own].append(_within(folder.path, rule, start))

    def _run(self, folder: Folder) -> Iterator[Rule]:
        everything = escaped(folder.path[:-1]) + AND_BELOW if folder.path else ".*"
        if folder.is_closed:
            yield Rule(Match.REGEX, everything, HTTPStatus.FORBIDDEN.value, False, {}, Origin(folder.file, 0))
            return
        rules = self._rewritten[folder] + self._aliases[folder]
        yield from rules
        certain = [rule for rule in rules if not rule.when]
        for path, origin in self._slashes[folder].items():
            if not first_match(certain, path):
                target = {ANY_TYPE: f"/{quote_name(path)}/"}
                yield Rule(Match.EXACT, path, HTTPStatus.MOVED_PERMANENTLY.value, False, target, origin)
        answers_all = all(first_match(certain, folder.path + rest) for rest in ("", "~ 0/é.x"))
        if not (answers_all and folder.adds_slash):
            yield from self._last_rules(folder, everything)

    def _last_rules(self, folder: Folder, everything: str) -> Iterator[Rule]:
        """Yields what answers in a run when nothing else does."""
        members = [
            one for one in self._sending_404s if self._run_of(one.path) is folder and one is not folder
        ]
        for one in (*members, folder):
            if one.not_found:
                regex = escaped(one.path[:-1]) + AND_BELOW if one is not folder else everything
                targets, origin = {ANY_TYPE: one.not_found}, Origin(one.file, 0)
                yield Rule(
                    Match.REGEX, regex, HTTPStatus.FOUND.value, False, targets, origin, query=Query.DROP
                )
        above = list(folder.lineage())[1:]
        if not folder.not_found and any(self._rewritten.get(one) or one.is_closed for one in above):
            yield Rule(Match.REGEX, everything, HTTPStatus.NOT_FOUND.value, False, {}, Origin(folder.file, 0))


def _starts_a_run(folder: Folder) -> bool:
    return folder.parent is None or folder.has_rewriting or folder.is_closed != folder.parent.is_closed


def _within(folder: str, rule: Rule, start: str) -> Rule:
    """Returns a rule that applies only in a folder, or to the folder itself."""
    is_inside = start.startswith(folder) or (f"{start}/" == folder and _ends_there(rule, start))
    return (
        rule
        if is_inside
        else rule._replace(when=((Condition(Subject.PATH, f"^/{escaped(folder[:-1])}(/|$)"),),))
    )


def _ends_there(rule: Rule, start: str) -> bool:
    return first_match([rule], f"{start}x") is None
