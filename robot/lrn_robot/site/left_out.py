"""Telling the author what was kept from the public, and which of their patterns hide nothing."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePosixPath

from lrn_core.addresses.paths import is_page, leaf_of, without_index
from lrn_core.errors import HidingError
from lrn_core.home import Infostructure
from lrn_core.html.labels import label
from lrn_core.html.parsing import parse
from lrn_core.settings.model import Settings
from lrn_core.spelling import did_you_mean
from lrn_core.visibility.kinds import Why
from lrn_core.visibility.patterns import Exclusions, Patterns
from lrn_robot.site.folder import read_within_limit
from lrn_robot.site.survey import Survey
from lrn_robot.support.findings import Finding, error, warning

_EXAMPLES = 3
# The author knows of these, or is told in a warning.
_GO_WITHOUT_SAYING = (Why.EXCLUDED, Why.OURS, Why.GUARDED, Why.MISNAMED)
_TOOLS = (".git", ".lrn-", ".cache", ".data", ".DS_Store", ".buildinfo", ".doctrees")
_INDEX_SUFFIXES = (".json", ".js", ".xml", ".txt")
_PAGES_SAMPLED = 20
# Short enough to be in a feed's summary, and free of what a format may escape or a generator may wrap.
_PASSAGE = re.compile(r"\w[\w ]{29}")


def summary_of(private: Mapping[str, Why]) -> list[str]:
    """Returns one line about what is private by default, or none."""
    groups = defaultdict(list)
    for path, why in sorted(private.items()):
        if why not in _GO_WITHOUT_SAYING and not leaf_of(path.rstrip("/")).startswith(_TOOLS):
            groups[why].append(path)
    told = "; ".join(f"{_some(paths)} ({why})" for why, paths in groups.items())
    return [f"Left out as private: {told}. Most can be published with `include`."] if groups else []


def _some(paths: list[str]) -> str:
    more = len(paths) - _EXAMPLES
    return ", ".join(paths[:_EXAMPLES]) + (f" and {more:,} more" if more > 0 else "")


def about_private(
    folder: Path, paths: list[str], exclude: Sequence[str], left_out: Mapping[str, Why]
) -> list[Finding]:
    """Tells of private files that are not ours to delete, in a folder that is about to be published.

    `left_out` has what we did not copy from the base, and so should not be there.
    """
    excluded, folders = Exclusions(exclude), tuple(path for path in left_out if path.endswith("/"))
    private = (path for path in paths if path in excluded or path in left_out or path.startswith(folders))
    if path := next(private, None):
        return [error(str(folder), f"holds private files, such as {path}. Delete them before publishing.")]
    return []


def about_quoted(survey: Survey) -> Iterator[Finding]:
    """Tells of public files that quote an excluded page, as its generator's search index or feed may."""
    passages = {
        path: _passages(survey.site.stored(path)) for path in islice(_excluded_pages(survey), _PAGES_SAMPLED)
    }
    indexes = sorted(path for path in survey.present if path.endswith(_INDEX_SUFFIXES)) if passages else []
    for index in indexes:
        data = read_within_limit(survey.site.stored(index))
        if not isinstance(data, bytes):
            continue
        for path, (title, words) in passages.items():
            stem = PurePosixPath(without_index(path)).stem.encode()
            quotes = words | title if "index" in index else words  # elsewhere, a title may be there by chance
            if stem in data and any(quote in data for quote in quotes):
                problem = f"is public, and quotes the excluded {path}."
                yield warning(
                    index, f"{problem} Have your generator leave that page out, or exclude this too."
                )
                break


def _excluded_pages(survey: Survey) -> Iterator[str]:
    for path in sorted(path for path, why in survey.site.private.items() if why is Why.EXCLUDED):
        if path.endswith("/"):
            folder = survey.site.stored(path)
            with suppress(OSError):
                yield from (path + file.relative_to(folder).as_posix() for file in folder.rglob("*.htm*"))
        elif is_page(path):
            yield path


def _passages(page: Path) -> tuple[set[bytes], set[bytes]]:
    """Returns how an index would spell a page's title, and a few words of each of its longest paragraphs."""
    data = read_within_limit(page)
    document = parse(data if isinstance(data, bytes) else b"")
    paragraphs = sorted((paragraph.text for paragraph in document.select("p")), key=len, reverse=True)
    words = [found.group() for found in islice(filter(None, map(_PASSAGE.search, paragraphs)), _EXAMPLES)]
    titles = [label(heading) for heading in document.select("h1")]
    return _spellings(titles, '"'), _spellings(words)


def _spellings(texts: list[str], quote: str = "") -> set[bytes]:
    return {
        f"{quote}{one}{quote}".encode() for text in texts for one in (text, json.dumps(text)[1:-1]) if one
    }


def about_idle_patterns(infostructure: Infostructure, settings: Settings, survey: Survey) -> Iterator[str]:
    """Tells of each `exclude` that matches no file. One that is plainly several stops the command."""
    file = infostructure.settings_file
    paths = {*survey.present, *survey.site.private, *survey.linked, *survey.unread}
    for (setting, *keys, written), readings in settings.readings.items():
        if setting != "exclude" or written.startswith(("!", "#")) or _matches(readings, paths):
            continue
        line, pieces = settings.line_of(setting, *keys), written.split()
        if len(pieces) > 1 and any(_matches([piece], paths) for piece in pieces):
            cause = f"`exclude`: {written!r} is read as one pattern, and matches nothing"
            raise HidingError(cause, f"If it is several, write [{', '.join(pieces)}].", file=file, line=line)
        advice = did_you_mean(written, {*paths, *(path.removesuffix(leaf_of(path)) for path in paths)})
        yield f"{file.name}:{line}: `exclude`: {written} matches nothing. {advice}".rstrip()


def _matches(readings: list[str], paths: Collection[str]) -> bool:
    """Says whether a pattern matches a path, or points into a private folder that was not entered."""
    patterns = Patterns(readings)
    inside = tuple(path for path in paths if path.endswith("/"))
    return any(one.lstrip("./").startswith(inside) for one in readings) or any(
        path in patterns for path in paths
    )
