"""Writing one file, at a path where the author may keep one of their own."""

from collections.abc import Callable
from pathlib import Path

from lrn_core.errors import LrnError


def refuse_if_theirs(file: Path, is_ours: Callable[[bytes], bool], what: str) -> None:
    """`what` names the kind of file that may be replaced, as in "book"."""
    if file.is_file() and (data := file.read_bytes()).strip() and not is_ours(data):
        raise LrnError(f"this exists, and is no earlier {what}", "Choose another place with -o.", file=file)
