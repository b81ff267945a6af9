"""The directory of infostructures, and where each one's files are."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from lrn_core.errors import LrnError

_NAME = re.compile(r"\w[\w.-]*")


class Infostructure(NamedTuple):
    """One site's set of names, and the paths of the files that hold it."""

    directory: Path
    name: str

    @property
    def settings_file(self) -> Path:
        return self.directory / f"{self.name}.yaml"

    @property
    def names_file(self) -> Path:
        return self.directory / f"{self.name}.names"

    @property
    def prints_file(self) -> Path:
        return self.directory / f"{self.name}.prints"

    @property
    def rules_file(self) -> Path:
        return self.directory / f"{self.name}.rules"

    @property
    def links_file(self) -> Path:
        return self.directory / f"{self.name}.links"

    @property
    def compiled_file(self) -> Path:
        return self.cache / f"{self.name}.sqlite"

    @property
    def pages_file(self) -> Path:
        return self.cache / f"{self.name}.pages"

    @property
    def cache(self) -> Path:
        return self.directory / ".cache"

    def base(self, folder: str) -> Path:
        """Returns the folder that a `base:` names."""
        return self.directory / os.path.expanduser(folder)

    def make_cache(self) -> None:
        make_unversioned(self.cache)


def make_unversioned(folder: Path) -> None:
    """Makes a folder that git ignores."""
    folder.mkdir(parents=True, exist_ok=True)
    ignore = folder / ".gitignore"
    if not ignore.exists():
        from lrn_core.atomic import write_if_changed  # a CGI request imports this module

        write_if_changed(ignore, b"*\n")  # an empty one, left by a full disk, would stay for ever


def is_own_file(file: str, directory: str) -> bool:
    """Says whether `file` holds settings or a table. Both are real paths."""
    return (
        file.endswith((".yaml", ".names", ".prints", ".rules", ".links"))
        and os.path.dirname(file) == directory
    )


def is_valid_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def infostructures(directory: Path) -> dict[str, Infostructure]:
    files = os.listdir(directory) if directory.is_dir() else []
    names = (file.removesuffix(".yaml") for file in sorted(files) if file.endswith(".yaml"))
    return {name: Infostructure(directory, name) for name in names if is_valid_name(name)}


def match_case(name: str, known: Collection[str]) -> str | None:
    """Returns `name` as it is known: exactly, or in any letter case where only one matches."""
    if name in known:
        return name
    alike = [other for other in known if other.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else None


def find(directory: Path, name: str) -> Infostructure:
    """Returns the infostructure called `name`, or raises an error that suggests others."""
    known = infostructures(directory)
    if found := match_case(name, known):
        return known[found]
    from lrn_core.spelling import did_you_mean

    start = f"Start it with `lrn add {name} BASE`, or name its directory with --dir."
    fix = did_you_mean(name, known, f"Those here are {', '.join(known)}." if known else start)
    raise LrnError(f"there is no infostructure called {name}", fix, file=directory)


def no_infostructures_error(directory: Path) -> LrnError:
    fix = "Start one with `lrn add NAME BASE`, or name their directory with --dir."
    return LrnError("there are no infostructures here", fix, file=directory)


def not_built(name: str) -> LrnError:
    return LrnError(f"{name} has no names yet", f"Run `lrn build {name}` first.")
