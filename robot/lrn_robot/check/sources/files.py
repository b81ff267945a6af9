"""The source files of a site, and which page each became."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from posixpath import splitext

from lrn_core import limits
from lrn_core.addresses.paths import is_page, without_query
from lrn_core.errors import LrnError
from lrn_robot.check.sources.markup import SUFFIXES, Written, links_in

_INDEXES = ("index", "_index", "readme")
_ORDINAL = re.compile(r"(?:^|(?<=/))\d+[-_.] ?(?=[^\W\d])")  # as in 01-intro.md, which Docusaurus leaves out
_NO_SOURCES = ("node_modules", "site-packages")


@dataclass(eq=False)
class SourceFile:
    file: Path
    root: Path  # the folder that the settings name

    @cached_property
    def path(self) -> str:
        return self.file.relative_to(self.root).as_posix()

    @cached_property
    def text(self) -> str:
        """Bytes that are not UTF-8 are kept as they are, to be written back."""
        is_too_large = self.file.stat().st_size > limits.SOURCE_BYTES
        return "" if is_too_large else self.file.read_bytes().decode(errors="surrogateescape")

    @cached_property
    def links(self) -> list[Written]:
        return self.links_if(self.text)

    def links_if(self, text: str) -> list[Written]:
        """Returns the links that it would have with this text."""
        try:
            return links_in(text, self.file.suffix.lower())
        except RecursionError:
            return []  # nested beyond what its generator could read


def is_source(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)


def key_of(path: str) -> str:
    """Returns what a source's path shares with its page's, be that `a.html`, `a/` or `a/index.html`."""
    path = _ORDINAL.sub("", without_query(path).casefold()).replace(" ", "-")
    folder, _, leaf = (splitext(path)[0] if is_source(path) or is_page(path) else path).rpartition("/")
    return (folder if leaf in _INDEXES else f"{folder}/{leaf}").strip("/")


class SourceFiles:
    def __init__(self, roots: list[Path], pages: Iterable[str], base: Path | None) -> None:
        self.all = [SourceFile(file, root) for root in roots for file in _files_in(root, base)]
        by_key = defaultdict(list)
        for source in self.all:
            by_key[key_of(source.path)].append(source)
        pages = list(pages)
        keys = {key_of(page) for page in pages}
        self._of_page: dict[str, SourceFile] = {}
        for page in pages:
            # A generator may put all pages into a folder of its own, such as docs/ or en/latest/.
            parts = key_of(page).split("/")
            tails = ("/".join(parts[at:]) for at in range(1, len(parts)))
            key = next(
                (key for key in (key_of(page), *(t for t in tails if t not in keys)) if key in by_key), None
            )
            found = by_key[key] if key is not None else []
            found = [one for one in found if one.file.stem.lower() != "readme"] or found
            if len(found) == 1:
                self._of_page[page] = found[0]
        used = set(self._of_page.values())
        #: Those that no page is named after: they are included in others, or their page has another name.
        self.others = [source for source in self.all if source not in used]

    def of_page(self, page: str) -> SourceFile | None:
        return self._of_page.get(page)


def _files_in(root: Path, base: Path | None) -> Iterator[Path]:
    if not root.is_dir():
        raise LrnError(f"the sources {root} are not a folder", "Correct `sources` in the settings.")
    for folder, folders, files in os.walk(root):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and name not in _NO_SOURCES and Path(folder, name) != base
        )
        yield from filter(Path.is_file, (Path(folder, name) for name in sorted(files) if is_source(name)))
