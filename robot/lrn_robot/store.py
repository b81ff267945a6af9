"""The committed files of one infostructure, changed by one writer at a time, together or not at all.

Both files are first written beside their places, names first. Renaming the names is the moment of
commit, so whatever a crash leaves says what to do: with pending names, nothing happened; with only pending
prints, those are the ones that belong to the names.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lrn_core.atomic import copy_access, holds, write_durably
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure
from lrn_core.lookup.compiling import refresh_compiled
from lrn_core.names.file import dump_names, read_names
from lrn_core.names.record import Record, Records
from lrn_core.rows import RESTORE
from lrn_robot.locking import locked
from lrn_robot.rebinding.prints import Print, dump_prints, load_prints


class Store:
    def __init__(self, infostructure: Infostructure) -> None:
        self.infostructure = infostructure
        self._names = infostructure.names_file
        self._prints = infostructure.prints_file

    def records(self, clashes: list[Record] | None = None) -> Records:
        if self._prints.exists() and not self._names.exists():
            fix = f"{RESTORE} To drop every published name instead, delete {self._prints.name} too."
            raise LrnError("the file is missing", fix, file=self._names)
        return read_names(self._names, clashes)

    def prints(self) -> list[Print]:
        file = _pending(self._prints) if self._is_half_done() else self._prints
        return load_prints(file.read_bytes(), self._prints) if file.exists() else []

    @contextmanager
    def locked(self, purpose: str, unless: bool = False) -> Iterator[None]:
        """`unless` is for a preview, which writes nothing, not even a lock."""
        if unless:
            yield
            return
        self.infostructure.make_cache()
        name = self.infostructure.name
        with locked(self.infostructure.cache / name, name, purpose):
            self._settle()
            yield

    def save(self, records: Records, prints: list[Print]) -> None:
        """Call this while `locked`."""
        contents = {self._names: dump_names(records.values()), self._prints: dump_prints(prints)}
        changed = [file for file, data in contents.items() if not holds(file, data)]
        try:
            for file in contents if self._prints in changed else changed:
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
        if self._is_half_done():
            _pending(self._prints).replace(self._prints)
        _pending(self._prints).unlink(missing_ok=True)
        _pending(self._names).unlink(missing_ok=True)


def _write_pending(file: Path, data: bytes) -> None:
    try:
        write_durably(_pending(file), data)
    except OSError as error:
        raise LrnError(str(error.strerror), "No name was changed.", file=file) from None
    copy_access(file, _pending(file))


def _pending(file: Path) -> Path:
    return file.with_name(f".{file.name}.pending")
