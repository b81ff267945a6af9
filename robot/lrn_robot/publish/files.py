"""Writing one file, at a path where the author may keep one of their own."""

from collections.abc import Callable
from pathlib import Path

from lrn_core.atomic import write_if_changed
from lrn_core.errors import LrnError
from lrn_robot.publish.manifest import MANIFEST
from lrn_robot.publish.output import writing_into
from lrn_robot.publish.writers import READ_ONLY


def write_file(file: Path, data: bytes) -> None:
    """Writes a file, and tells the manifest if it is in an output folder of ours."""
    if file.is_file() and (file.parent / MANIFEST).exists():
        with writing_into(file.parent, "export") as folder:
            if not folder.edit(file.name, data):
                raise LrnError(f"it {READ_ONLY}", file=file)
    else:
        write_if_changed(file, data)


def refuse_if_theirs(file: Path, is_ours: Callable[[bytes], bool], what: str) -> None:
    """`what` names the kind of file that may be replaced, as in "book"."""
    if file.is_file() and (data := file.read_bytes()).strip() and not is_ours(data):
        raise LrnError(f"this exists, and is no earlier {what}", "Choose another place with -o.", file=file)
