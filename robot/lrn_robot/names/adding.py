"""`lrn add`: the first settings of an infostructure."""

import os
from pathlib import Path
from typing import NamedTuple

import yaml

from lrn_core.addresses.kinds import KINDS
from lrn_core.addresses.paths import is_web_url
from lrn_core.atomic import write_if_changed
from lrn_core.errors import LrnError
from lrn_core.home import Infostructure, infostructures, is_valid_name, match_case
from lrn_core.settings.values import VERSION
from lrn_robot.names.host_signs import Evidence, evidence_of_host
from lrn_robot.names.source_signs import sources_of

USUALLY_UNNAMED = ("_sources/**", "_static/**", "_modules/**", "404.html")

_MERGE_RULES = [
    "*.names merge=union",
    "*.prints merge=union linguist-generated",
    "*.links merge=union linguist-generated",
]


class Added(NamedTuple):
    infostructure: Infostructure
    host: str  # its kind, if the repository shows one
    about_host: str  # what was found, in a sentence
    sources: str  # relative to the settings, if a generator's configuration shows them


def add(directory: Path, name: str, base: str) -> Added:
    """Writes the settings of a new infostructure, with its host if the repository shows that."""
    known = infostructures(directory)
    if taken := match_case(name, known):
        fix = "Edit that file, or choose another name."
        raise LrnError(f"{taken} already exists", fix, file=known[taken].settings_file)
    evidence: list[Evidence] = []  # a URL may be anyone's site, of which this repository says nothing
    sources = ""
    if not is_web_url(base):
        if not os.path.isdir(base):
            raise LrnError(
                f"{base} is not a folder",
                "Give the folder of generated HTML, or a URL that starts with http.",
            )
        evidence = evidence_of_host(Path(base), directory)
        if folder := sources_of(Path(base), directory):
            sources = _from_settings(folder, directory)
        base = _from_settings(Path(base), directory)

    kind, host_setting, about_host = _host(evidence)
    sources_setting = setting("sources", [sources]) if sources else ""
    infostructure = start(
        named(directory, name),
        f"{setting('base', base)}{sources_setting}{host_setting}"
        f"unnamed: [{', '.join(USUALLY_UNNAMED)}]  # served, but given no names\n"
        "# exclude: [drafts/**]  # private: never named, described or served\n",
    )
    return Added(infostructure, kind, about_host, sources)


def _from_settings(folder: Path, directory: Path) -> str:
    return Path(os.path.relpath(folder.resolve(), directory.resolve())).as_posix()


def _host(evidence: list[Evidence]) -> tuple[str, str, str]:
    """Returns the kind of host, its line of the settings, and a sentence for the author."""
    nearest = {one.kind: one.file for one in reversed(evidence)}
    files = {kind: " ".join(file.split()) for kind, file in nearest.items()}  # a comment has one line
    if not files:
        return "", "", ""
    if len(files) > 1:
        signs = ", ".join(f"{file} shows {kind}" for kind, file in sorted(files.items()))
        line = f"# host: {{kind: {min(files)}}}  # choose one, as the signs disagree: {signs}\n"
        return "", line, f"No host is set, as the signs disagree: {signs}."
    [(kind, file)] = files.items()
    clean_urls = ", clean_urls: true" if any(one.clean_urls for one in evidence) else ""
    line = f"host: {{kind: {kind}{clean_urls}}}  # as {file} shows\n"
    return kind, line, f"The host is {KINDS[kind].title}, as {file} shows."


def named(directory: Path, name: str) -> Infostructure:
    """Returns the infostructure that there is by this name, or that there could be."""
    if not is_valid_name(name):
        raise LrnError(
            f"{name!r} cannot name an infostructure", "Use letters, digits, and then also - _ and a dot."
        )
    return Infostructure(directory, match_case(name, infostructures(directory)) or name)


def setting(key: str, value: str | list[str]) -> str:
    """Returns one setting as a line of YAML."""
    return yaml.safe_dump(
        {key: value},
        default_flow_style=None if isinstance(value, list) else False,
        allow_unicode=True,
        width=1 << 20,
    )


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
