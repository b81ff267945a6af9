"""The author's repository, as findings name its files."""

import os
from functools import cached_property
from pathlib import Path

from lrn_core.git import GitError, run_git
from lrn_robot.names.host_signs import folders_around


class Repository:
    """The git repository around the settings or, if there is none, the folder above theirs."""

    def __init__(self, directory: Path) -> None:
        self.root = folders_around(directory)[-1]

    def name_of(self, file: Path) -> str:
        return Path(os.path.relpath(file.parent.resolve() / file.name, self.root)).as_posix()

    def has(self, file: Path) -> bool:
        """Says whether a file is committed, as generated pages seldom are. Without git, any may be."""
        return self._tracked is None or self.name_of(file) in self._tracked

    @cached_property
    def _tracked(self) -> set[str] | None:
        try:
            return set(os.fsdecode(run_git(self.root, "ls-files", "-z")).split("\0"))
        except GitError:
            return None
