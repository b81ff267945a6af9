"""The one way to write into a folder that someone else may own.

Every change is first drafted aside, so a refusal or a full disk changes nothing. Then the manifest claims
both the old and the new content of each file, and only then do the drafts take their places. Whatever a
kill leaves is therefore known to be ours, and running again finishes the work.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath

from lrn_core.addresses.paths import is_page
from lrn_core.atomic import copy_access, holds, write_durably, write_if_changed
from lrn_core.errors import LrnError
from lrn_robot.publish.manifest import MANIFEST, READ_ONLY, Claim, dump_manifest, read_manifest
from lrn_robot.publish.twins import repacked_twins
from lrn_robot.site.journal import folder_lock
from lrn_robot.site.model import digest_of, digest_of_bytes

_DRAFTS = ".lrn-drafts"
_NOBODY = "-"


def is_read_only(file: Path) -> bool:
    """Goes by the author's word, not by what this user could get away with."""
    return not file.stat().st_mode & 0o222


def _never(path: str) -> bool:
    return False


@contextmanager
def writing_into(
    root: Path, purpose: str, has_manifest: bool = False, is_signed: Callable[[str], bool] = _never
) -> Iterator["OutputFolder"]:
    """Makes the changes when the block ends without an error.

    A file is ours if the manifest has it as it is, or if `is_signed` knows it by its content.
    """
    with ExitStack() as stack:
        folder = OutputFolder(root.resolve(), purpose, has_manifest, is_signed, stack)
        yield folder
        folder.commit()


class OutputFolder:
    def __init__(
        self, root: Path, purpose: str, has_manifest: bool, is_signed: Callable[[str], bool], stack: ExitStack
    ) -> None:
        self.root = root
        self._purpose, self._has_manifest, self._is_signed, self._stack = (
            purpose,
            has_manifest,
            is_signed,
            stack,
        )
        self._has_begun = False
        if has_manifest or os.path.lexists(root / _DRAFTS):
            self._begin()
        self._claimed = read_manifest(root)
        self._claims: dict[str, Claim] = {}  # of this run
        self._drafts: dict[str, Path] = {}
        self._new_folders: set[str] = set()
        self._leaving: set[str] = set()

    def written_by(self, writer: str) -> list[str]:
        return [path for path, claim in self._claimed.items() if claim.writer == writer]

    def is_copy_of(self, path: str, source: Path) -> bool:
        return path in self._claimed and self._claimed[path].source == digest_of(source)

    def redo(self, writer: str) -> None:
        """Says that this run puts all that `writer` still needs, so that the rest of its files go."""
        self._leaving.update(path for path in self.written_by(writer) if self._is_as_claimed(path))

    def remove(self, path: str) -> None:
        """Removes a file if it is ours."""
        if self._is_inside(path) and (self._is_as_claimed(path) or self._is_ours_by_content(path)):
            self._leaving.add(path)

    def file_at(self, path: str) -> Path:
        """Returns where to read what `path` will hold. No file is there if it will hold nothing."""
        if draft := self._drafts.get(path):
            return draft
        return self.root / _DRAFTS / "nothing" if path in self._leaving else self.root / path

    def is_free(self, path: str) -> bool:
        """Says whether a file of ours may go there."""
        folders = [str(folder) for folder in PurePosixPath(path).parents[:-1]]
        if path in self._new_folders or not self._claims.keys().isdisjoint([path, *folders]):
            return False
        if not self._is_inside(path):
            return False
        in_the_way = [
            one for one in folders if os.path.lexists(self.root / one) and not (self.root / one).is_dir()
        ]
        if (self.root / path).is_dir() and not (self.root / path).is_symlink():
            within = (file for file in (self.root / path).rglob("*") if not file.is_dir())
            in_the_way += [file.relative_to(self.root).as_posix() for file in within]
        elif os.path.lexists(self.root / path) and path not in self._leaving:
            return self._is_ours_by_content(path)
        return self._leaving.issuperset(in_the_way)

    def put(self, path: str, content: bytes | Path, writer: str = "", adopts: bool = False) -> None:
        """Makes `path` a file of ours.

        One that is there already with the same content is kept up to date from now on. It is nobody's, and
        so is never removed, unless the caller `adopts` it.
        """
        digest = digest_of(content) if isinstance(content, Path) else digest_of_bytes(content)
        is_same = self._is_inside(path) and self._digest_on_disk(path) == digest
        former = self._claimed[path].writer if path in self._claimed else None
        if self.is_free(path) or (is_same and (adopts or former == writer)):
            owner = writer
        elif is_same or (self._is_as_claimed(path) and former == _NOBODY):
            owner = _NOBODY
        else:
            cause = (
                f"exists, and no earlier {self._purpose} left it so"
                if self._is_inside(path)
                else "leads out of the folder"
            )
            fix = "Nothing was written. Move it away, or choose another place."
            raise LrnError(f"this {cause}", fix, file=self.root / path)
        self._claims[path] = Claim(owner, digest, (digest,))
        self._new_folders.update(map(str, PurePosixPath(path).parents))
        self._leaving.discard(path)
        self._draft(path, content, digest)

    def edit(self, path: str, data: bytes) -> bool:
        """Changes a file, whoever owns it, and its compressed twins. Leaves one that is read-only."""
        old = self.file_at(path).read_bytes()
        if data == old:
            return True
        # Twins come first: once the file is changed, nothing tells that they belonged to it.
        changes = dict(repacked_twins(path, old, data, self.file_at)) | {path: data}
        if not all(map(self._may_edit, changes)):
            return False
        for one, content in changes.items():
            claim = self._claims.get(one) or (self._claimed[one] if self._is_as_claimed(one) else None)
            digest = digest_of_bytes(content)
            if claim:
                self._claims[one] = claim._replace(digests=(digest,))
            self._draft(one, content, digest)
        return True

    def commit(self) -> None:
        """Puts the drafts in their places, and removes what is to go."""
        if self._drafts or self._leaving:
            self._begin()
        kept = {path: claim for path, claim in self._claimed.items() if path not in self._leaving}
        meanwhile = {
            path: claim._replace(digests=(*claim.digests, *self._claimed.get(path, claim).digests))
            for path, claim in self._claims.items()
            if path in self._drafts
        }
        self._write_manifest(self._claimed | self._claims | meanwhile)
        for path in sorted(self._leaving, key=is_page):  # a signed page vouches for the files beside it
            self._remove_now(path)
        for path, draft in self._drafts.items():
            file = (self.root / path).resolve()
            file.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(file)
        self._write_manifest(kept | self._claims)
        for leftover in self.root.rglob(".lrn-*.tmp") if self._has_manifest and not self._claimed else ():
            leftover.unlink()  # of a run that was killed before this folder had a manifest

    def _begin(self) -> None:
        """Takes the lock only when there is work, since a base may be read-only."""
        if not self._has_begun:
            self.root.mkdir(parents=True, exist_ok=True)
            self._stack.enter_context(folder_lock(self.root, self._purpose))
            self._stack.callback(self._sweep)
            self._sweep()
            (self.root / _DRAFTS).mkdir()
            self._has_begun = True

    def _sweep(self) -> None:
        drafts = self.root / _DRAFTS
        if drafts.is_symlink():
            drafts.unlink()
        elif drafts.exists():
            shutil.rmtree(drafts)

    def _draft(self, path: str, content: bytes | Path, digest: str) -> None:
        earlier = self._drafts.pop(path, None)
        if self._digest_on_disk(path) == digest:
            return
        self._begin()
        draft = earlier or self.root / _DRAFTS / os.urandom(8).hex()
        try:
            if isinstance(content, Path):
                shutil.copyfile(content, draft)
                draft.chmod(content.stat().st_mode & 0o777 | 0o200)
            else:
                write_durably(draft, content)
            if (self.root / path).is_file() and not isinstance(content, Path):
                copy_access(self.root / path, draft)
        except OSError as error:
            raise LrnError(str(error.strerror), "Nothing was written.", file=self.root / path) from None
        self._drafts[path] = draft

    def _write_manifest(self, claims: dict[str, Claim]) -> None:
        file = self.root / MANIFEST
        if (self._has_manifest or self._claimed) and not holds(file, data := dump_manifest(claims)):
            self._begin()
            write_durably(draft := self.root / _DRAFTS / MANIFEST, data)
            draft.replace(file)

    def _remove_now(self, path: str) -> None:
        (self.root / path).unlink(missing_ok=True)
        with suppress(OSError):  # the folder holds more
            for folder in PurePosixPath(path).parents[:-1]:
                (self.root / folder).rmdir()

    def _may_edit(self, path: str) -> bool:
        is_ours = path in self._claims or self._is_as_claimed(path)
        return self._is_inside(path) and (is_ours or not is_read_only(self.root / path))

    def _is_inside(self, path: str) -> bool:
        return Path(os.path.realpath(self.root / path)).is_relative_to(self.root)

    def _is_as_claimed(self, path: str) -> bool:
        claim = self._claimed.get(path)
        return claim is not None and self._is_inside(path) and self._digest_on_disk(path) in claim.digests

    def _is_ours_by_content(self, path: str) -> bool:
        """Says whether a file bears our signature. The manifest comes first, since it sees edits."""
        return path not in self._claimed and self._is_signed(path)

    def _digest_on_disk(self, path: str) -> str | None:
        return digest_of(self.root / path) if os.path.isfile(self.root / path) else None


def write_file(file: Path, data: bytes) -> None:
    """Writes a file, and tells the manifest if it is in an output folder of ours."""
    if file.is_file() and (file.parent / MANIFEST).exists():
        with writing_into(file.parent, "export") as folder:
            if not folder.edit(file.name, data):
                raise LrnError(f"it {READ_ONLY}", file=file)
    else:
        write_if_changed(file, data)


def refuse_if_theirs(file: Path, is_ours: Callable[[bytes], bool], what: str) -> None:
    """Refuses to replace a file, unless it is an earlier `what`, such as "book"."""
    if file.is_file() and (data := file.read_bytes()).strip() and not is_ours(data):
        raise LrnError(f"this exists, and is no earlier {what}", "Choose another place with -o.", file=file)
