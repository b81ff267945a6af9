"""Keeping a block of our lines in a file of the author's."""

from collections.abc import Callable
from pathlib import Path

from lrn_core.errors import LrnError

_BOM = b"\xef\xbb\xbf"


class SharedFile:
    """A text file in which `# BEGIN WebLinker NAME` and `# END …` enclose what an export wrote."""

    def __init__(self, data: bytes, name: str, file: Path) -> None:
        if b"\0" in data:
            raise LrnError("this is not UTF-8 text, so nothing can be added", "Save it as UTF-8.", file=file)
        self._bom = _BOM if data.startswith(_BOM) else b""
        self._newline = b"\r\n" if b"\r\n" in data else b"\n"
        self._begin, self._end = (f"# {word} WebLinker {name}".encode() for word in ("BEGIN", "END"))
        rows = data.removeprefix(_BOM).splitlines()
        marks = [at for at, row in enumerate(rows) if row.strip() in (self._begin, self._end)]
        if marks and [rows[at].strip() for at in marks] != [self._begin, self._end]:
            cause = f"the lines `{self._begin.decode()}` and then `{self._end.decode()}` must be there once"
            fix = "Restore them, or delete both with what is between."
            raise LrnError(cause, fix, file=file, line=marks[0] + 1)
        first, last = marks or (None, None)
        self.place = first  # of our block, if it is there
        self.theirs = rows if first is None or last is None else rows[:first] + rows[last + 1 :]

    def place_of_block(self, goes_before: Callable[[bytes], bool]) -> int:
        """Returns how many of their rows precede our block. A new one is last, or before the row chosen."""
        chosen = (at for at, row in enumerate(self.theirs) if goes_before(row))
        return next(chosen, len(self.theirs)) if self.place is None else self.place

    def with_block(self, lines: list[str], goes_before: Callable[[bytes], bool] = lambda _: False) -> bytes:
        """Returns the file with `lines` as our block."""
        place = self.place_of_block(goes_before)
        block = [self._begin, *(line.encode() for line in lines), self._end]
        rows = [*self.theirs[:place], *block, *self.theirs[place:]]
        return self._bom + b"".join(row + self._newline for row in rows)
