"""What git ignores, where a base is the root of a repository."""

from functools import cache
from pathlib import Path, PurePosixPath

from lrn_core.errors import HidingError
from lrn_core.git import GitError, run_git


class Unignored:
    """The files that git tracks, or would offer to track."""

    def __init__(self, root: Path) -> None:
        # Naming the repository outright lets a server's own user read one that the author owns.
        where = ("--git-dir", str(root / ".git"), "--work-tree", str(root))
        try:
            listed = run_git(root, *where, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        except GitError as error:
            fix = "Install git or mend the repository, or make `base` a folder within it."
            raise HidingError(f"cannot tell which files git ignores: {error}", fix, file=root) from None
        self._root, self._nested = root, cache(Unignored)
        self._entries = {path.rstrip("/") for path in listed.decode(errors="replace").split("\0")}
        self._folders = {str(folder) for path in self._entries for folder in PurePosixPath(path).parents}

    def __contains__(self, path: str) -> bool:
        """Says whether git has a path. A submodule, or a link to a folder, stands for all that is in it."""
        if path in self._entries or path in self._folders:
            return True
        folder = next((one for one in PurePosixPath(path).parents if str(one) in self._entries), None)
        if folder and may_ignore(self._root / folder):
            return path.removeprefix(f"{folder}/") in self._nested(self._root / folder)
        return folder is not None


def may_ignore(root: Path) -> bool:
    """Says whether a folder is a repository that could have ignored files."""
    git = root / ".git"
    return git.exists() and ((root / ".gitignore").exists() or git.is_file() or (git / "objects").is_dir())
