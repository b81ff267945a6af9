"""`lrn add`: the first settings of an infostructure."""

import os
from pathlib import Path

import yaml

from lrn_core.addresses import is_web_url
from lrn_core.atomic import write_if_changed
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure, infostructures, is_valid_name, match_case
from lrn_core.settings.model import VERSION

_USUALLY_UNNAMED = "[_sources/**, _static/**, _modules/**, 404.html]"
_MERGE_RULES = ["*.names merge=union", "*.prints merge=union linguist-generated"]


def add(directory: Path, name: str, base: str) -> Infostructure:
    if not is_valid_name(name):
        raise LrnError(
            f"{name!r} cannot name an infostructure", "Use letters, digits, and then also - _ and a dot."
        )
    known = infostructures(directory)
    if taken := match_case(name, known):
        fix = "Edit that file, or choose another name."
        raise LrnError(f"{taken} already exists", fix, file=known[taken].settings_file)
    if not is_web_url(base):
        if not os.path.isdir(base):
            raise LrnError(
                f"{base} is not a folder",
                "Give the folder of generated HTML, or a URL that starts with http.",
            )
        base = Path(os.path.relpath(Path(base).resolve(), directory.resolve())).as_posix()

    infostructure = Infostructure(directory, name)
    text = (
        f"version: {VERSION}\n"
        f"{yaml.safe_dump({'base': base}, allow_unicode=True, width=1 << 20)}"
        f"unnamed: {_USUALLY_UNNAMED}  # served, but given no names\n"
        "# exclude: [drafts/**]  # private: never named, described or served\n"
        f"# lrn: https://example.org/lrn/{name}  # where the names are public\n"
    )
    write_if_changed(infostructure.settings_file, text.encode())
    _ask_git_to_merge(directory / ".gitattributes")
    return infostructure


def _ask_git_to_merge(file: Path) -> None:
    lines = file.read_bytes().splitlines() if file.exists() else []
    patterns = {line.split()[0] for line in lines if line.strip()}
    missing = [rule.encode() for rule in _MERGE_RULES if rule.encode().split()[0] not in patterns]
    if missing:
        write_if_changed(file, b"\n".join([*lines, *missing, b""]))
