"""A folder that was given by its path, but may be the base of an infostructure or a part of one."""

from collections.abc import Sequence
from pathlib import Path

from lrn_core.errors import HidingError, LrnError
from lrn_core.home import infostructures
from lrn_core.settings.file import read_settings
from lrn_core.visibility.folders import Folder, PublicFolder
from lrn_core.visibility.kinds import Why
from lrn_core.visibility.patterns import Exclusions
from lrn_robot.site.folder import public_folder


class Bases:
    """The bases of all the infostructures in a directory."""

    def __init__(self, directory: Path) -> None:
        self._folders: list[PublicFolder] = []
        for infostructure in infostructures(directory).values():
            try:
                folder = public_folder(infostructure, read_settings(infostructure.settings_file))
            except HidingError:
                raise
            except (LrnError, OSError):  # its own build reports that
                continue
            self._folders += [folder] if folder else []

    def why_private(self, file: Path) -> Why | None:
        return next(filter(None, (base.why_private(path) for base, path in self._around(file))), None)

    def excludes(self, file: Path) -> bool:
        """Says whether a base excludes a file. It goes by the path alone, so the file need not exist."""
        return any(path in base.excluded for base, path in self._around(file))

    def _around(self, file: Path) -> list[tuple[PublicFolder, str]]:
        """Returns the nearest bases that hold a file, each with the file's path in it."""
        holders = [base for base in self._folders if base.root in file.parents]
        nearest = max((base.root for base in holders), key=lambda root: len(root.parts), default=None)
        return [(base, file.relative_to(base.root).as_posix()) for base in holders if base.root == nearest]


class AdHocFolder(Folder):
    """A folder given by its path. What an infostructure's base keeps private is private here too."""

    def __init__(
        self, root: Path, directory: Path, exclude: Sequence[str] = (), edition_of: Path | None = None
    ) -> None:
        """Opens a folder. What is excluded in the one that it is an `edition_of` is excluded here too."""
        super().__init__(root, directory)
        self.bases = Bases(directory)
        self._excluded = Exclusions(exclude)
        self._other = edition_of and edition_of.resolve()

    def _why_blocked(self, path: str, is_folder: bool) -> Why | None:
        is_excluded = (f"{path}/" if is_folder else path) in self._excluded
        if is_excluded or (self._other and not is_folder and self.bases.excludes(self._other / path)):
            return Why.EXCLUDED
        return super()._why_blocked(path, is_folder)

    def _why_unpublished(self, path: str) -> Why | None:
        return self.bases.why_private(self.root / path)
