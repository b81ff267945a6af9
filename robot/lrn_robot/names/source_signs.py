"""Telling where a site's sources are from its generator's configuration."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lrn_robot.names.host_signs import folders_around


class _Generator(NamedTuple):
    files: str  # that configure it, with spaces between them
    sources: str  # by default, relative to that file
    output: str
    keys: tuple[str, str] = ("", "")  # that set those two


_GENERATORS = (
    _Generator("mkdocs.yml mkdocs.yaml zensical.toml", "docs", "site", ("docs_dir", "site_dir")),
    _Generator("book.toml", "src", "book", ("src", "build-dir")),
    _Generator("docusaurus.config.js docusaurus.config.mjs docusaurus.config.ts", "docs", "build"),
    _Generator("hugo.toml hugo.yaml", "content", "public", ("contentDir", "publishDir")),
    _Generator("_config.yml", ".", "_site", ("source", "destination")),
)
_SPHINX_FOLDERS = (".", "source", "docs", "doc", "docs/source", "doc/source")


def sources_of(base: Path, directory: Path) -> Path | None:
    """Returns the folder from which the nearest generator makes `base`."""
    base = base.resolve()
    around = dict.fromkeys([*folders_around(base)[1:], *folders_around(directory)[1:]])
    found = [pair for folder in around for pair in _configured_in(folder) if pair[0].is_dir()]
    writing_there = (sources for sources, output in found if output and base.is_relative_to(output))
    is_by_sphinx = (base / "objects.inv").is_file() and (base / "_static").is_dir()
    return next(writing_there, None) or next(
        (sources for sources, output in found if is_by_sphinx and not output), None
    )


def _configured_in(folder: Path) -> Iterator[tuple[Path, Path | None]]:
    """Yields the sources and the output of each generator that is set up in a folder."""
    for files, sources, output, keys in _GENERATORS:
        for file in files.split():
            with suppress(OSError):
                text = (folder / file).read_text("utf-8-sig", errors="replace")
                ours, theirs = (
                    _value(text, key) or usual for key, usual in zip(keys, (sources, output), strict=True)
                )
                yield (folder / ours).resolve(), (folder / theirs).resolve()
    yield from (
        (one.resolve(), None) for name in _SPHINX_FOLDERS if ((one := folder / name) / "conf.py").is_file()
    )


def _value(text: str, key: str) -> str | None:
    """Returns a plain setting of YAML or TOML. The file as a whole may need its generator's own tags."""
    found = re.search(rf"""(?m)^{key} *[:=] *(["']?)([^"'#\n]+?)\1 *(#.*)?$""", text) if key else None
    return found[2] if found else None
