"""Writing fixes into the source files."""

import stat
from collections import defaultdict
from collections.abc import Iterable, Mapping

from lrn_core.atomic import holds, write_if_changed
from lrn_core.errors import LrnError
from lrn_robot.check.flaws import Flaw
from lrn_robot.check.sources.files import SourceFile
from lrn_robot.check.sources.markup import Written
from lrn_robot.check.sources.tracing import Tracer

_Edits = Mapping[Written, str]


def mend_sources(flaws: Iterable[Flaw], tracer: Tracer) -> dict[Flaw, str]:
    """Makes the fixes whose place and spelling are certain, and returns what was written for each."""
    origins = {flaw: origin for flaw in flaws if (origin := tracer.origin_of(flaw))}
    wishes: dict[SourceFile, dict[Written, set[str | None]]] = defaultdict(lambda: defaultdict(set))
    for flaw, (source, _, alike) in origins.items():
        for written in alike:
            wishes[source][written].add(tracer.respelt(flaw, source, written))
    made = {}
    for source, wished in wishes.items():
        # A file that several pages include may need another link for each.
        agreed = {written: fix for written, [fix, *others] in wished.items() if fix and not others}
        made[source] = _harmless(source, agreed) if source.file.stat().st_mode & stat.S_IWUSR else {}
    for source, edits in made.items():
        if edits and not holds(source.file, _encoded(source.text)):
            raise LrnError("it changed while it was being read", "Try again.", file=source.file)
    for source, edits in made.items():
        if edits:
            write_if_changed(source.file, _encoded(_edited(source.text, edits)))
    return {
        flaw: made[source][written]
        for flaw, (source, written, _) in origins.items()
        if written in made[source]
    }


def _harmless(source: SourceFile, edits: _Edits) -> _Edits:
    """Returns the edits after which the file reads as meant. One may not fit the cell of a drawn table."""
    meant = [edits.get(written, written.url) for written in source.links]
    if not edits or [written.url for written in source.links_if(_edited(source.text, edits))] == meant:
        return edits
    if len(edits) == 1:
        return {}
    pairs, middle = list(edits.items()), len(edits) // 2
    return {**_harmless(source, dict(pairs[:middle])), **_harmless(source, dict(pairs[middle:]))}


def _edited(text: str, edits: _Edits) -> str:
    pieces, position = [], 0
    for written in sorted(edits, key=lambda written: written.start):
        pieces += [text[position : written.start], edits[written]]
        position = written.end
    return "".join([*pieces, text[position:]])


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
