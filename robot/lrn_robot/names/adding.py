"""`lrn add`: the first settings of an infostructure."""

import os
from pathlib import Path

import yaml

from lrn_core.addresses.paths import is_web_url
from lrn_core.atomic import write_if_changed
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure, infostructures, is_valid_name, match_case
from lrn_core.settings.model import VERSION

_USUALLY_UNNAMED = "[_sources/**, _static/**, _modules/**, 404.html]"
_MERGE_RULES = ["*.names merge=union", "*.prints merge=union linguist-generated"]


def add(directory: Path, name: str, base: str) -> Infostructure:
    """Writes the settings of a new infostructure, and returns it."""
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

    return start(
        named(directory, name),
        f"{setting('base', base)}"
        f"unnamed: {_USUALLY_UNNAMED}  # served, but given no names\n"
        "# exclude: [drafts/**]  # private: never named, described or served\n",
    )


def named(directory: Path, name: str) -> Infostructure:
    """Returns the infostructure that there is by this name, or that there could be."""
    if not is_valid_name(name):
        raise LrnError(
            f"{name!r} cannot name an infostructure", "Use letters, digits, and then also - _ and a dot."
        )
    return Infostructure(directory, match_case(name, infostructures(directory)) or name)


def setting(key: str, value: str) -> str:
    """Returns one setting as a line of YAML."""
    return yaml.safe_dump({key: value}, allow_unicode=True, width=1 << 20)


def start(infostructure: Infostructure, settings: str) -> Infostructure:
    """Writes an infostructure's first settings, and tells git how to merge its table."""
    lrn = f"# lrn: https://example.org/lrn/{infostructure.name}  # where the names are public\n"
    _ask_git_to_merge(infostructure.directory / ".gitattributes")
    write_if_changed(infostructure.settings_file, f"version: {VERSION}\n{settings}{lrn}".encode())
    return infostructure


def _ask_git_to_merge(file: Path) -> None:
    lines = file.read_bytes().splitlines() if file.exists() else []
    patterns = {line.split()[0] for line in lines if line.strip()}
    missing = [rule.encode() for rule in _MERGE_RULES if rule.encode().split()[0] not in patterns]
    if missing:
        write_if_changed(file, b"\n".join([*lines, *missing, b""]))
