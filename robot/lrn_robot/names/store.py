"""The committed files of one infostructure, changed by one writer at a time, together or not at all.

All files are first written beside their places, names first. Renaming the names is the moment of commit,
so whatever a crash leaves says what to do: with pending names, nothing happened; without, the other pending
files are the ones that belong to the names.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lrn_core.atomic import copy_access, holds, write_durably
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.lookup.compiling import refresh_compiled
from lrn_core.names.file import dump_names, forgotten_digest, forgotten_in, read_names
from lrn_core.names.record import Record, Records
from lrn_core.rows import RESTORE
from lrn_robot.match.fingerprints import Fingerprint, dump_fingerprints, load_fingerprints
from lrn_robot.support.locking import locked


class Store:
    """Reads and writes an infostructure's committed files."""

    def __init__(self, infostructure: Infostructure) -> None:
        self.infostructure = infostructure
        self._names = infostructure.names_file
        self._prints = infostructure.prints_file
        self._rules = infostructure.rules_file
        self._newly_forgotten: set[str] = set()

    def records(self, clashes: list[Record] | None = None) -> Records:
        if self._prints.exists() and not self._names.exists():
            fix = f"{RESTORE} To drop every published name instead, delete {self._prints.name} too."
            raise LrnError("the file is missing", fix, file=self._names)
        return read_names(self._names, clashes)

    def fingerprints(self) -> list[Fingerprint]:
        file = _pending(self._prints) if self._is_half_done() else self._prints
        return load_fingerprints(file.read_bytes(), self._prints) if file.exists() else []

    @contextmanager
    def locked(self, purpose: str, unless: bool = False) -> Iterator[None]:
        """Keeps other writers out, `unless` this is a preview, which writes not even a lock."""
        if unless:
            yield
            return
        self.infostructure.make_cache()
        name = self.infostructure.name
        with locked(self.infostructure.cache / name, name, purpose):
            self._settle()
            yield

    def dump(self, records: Records) -> bytes:
        """Returns the names file as `save` would write it."""
        forgotten = self.forgotten() | self._newly_forgotten
        if forgotten:
            forgotten -= set(map(forgotten_digest, records))
        return dump_names(records.values(), forgotten)

    def forgotten(self) -> set[str]:
        """Returns the digests of the names that were erased on purpose."""
        return forgotten_in(self._names.read_bytes()) if self._names.exists() else set()

    def forget(self, names: Iterable[str]) -> None:
        """Notes with the next `save` that these are missing on purpose."""
        self._newly_forgotten.update(map(forgotten_digest, names))
        self.infostructure.pages_file.unlink(missing_ok=True)  # it has the text of what is to be forgotten

    def save(self, records: Records, fingerprints: list[Fingerprint], rules: bytes | None = None) -> None:
        """Writes the files together, and compiles them. Call this while `locked`."""
        contents = {self._names: self.dump(records), self._prints: dump_fingerprints(fingerprints)}
        contents |= {self._rules: rules} if rules else {}
        changed = [file for file, data in contents.items() if not holds(file, data)]
        try:
            for file in dict.fromkeys([self._names, *changed]) if changed else ():
                _write_pending(file, contents[file])
            if changed:
                _pending(self._names).replace(self._names)
        finally:
            self._settle()
        del contents
        refresh_compiled(self.infostructure, records)

    def _is_half_done(self) -> bool:
        return _pending(self._prints).exists() and not _pending(self._names).exists()

    def _settle(self) -> None:
        is_committed = not _pending(self._names).exists()
        for file in (self._prints, self._rules):
            if is_committed and _pending(file).exists():
                _pending(file).replace(file)
            _pending(file).unlink(missing_ok=True)
        _pending(self._names).unlink(missing_ok=True)


def _write_pending(file: Path, data: bytes) -> None:
    try:
        write_durably(_pending(file), data)
    except OSError as error:
        raise LrnError(str(error.strerror), "No name was changed.", file=file) from None
    copy_access(file, _pending(file))


def _pending(file: Path) -> Path:
    return file.with_name(f".{file.name}.pending")
