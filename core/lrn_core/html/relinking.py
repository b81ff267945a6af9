"""Changing the URLs in a page or a style sheet. Within a URL too, what is the same keeps its bytes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from html import unescape
from itertools import accumulate
from urllib.parse import quote

from lrn_core.html import scanning
from lrn_core.html.editing import Editor, Splicer, Tag
from lrn_core.html.links import HOLDERS, STYLE_TEXT, Slot, Use, decode_style, link_holders

_PIECES = re.compile(r"([/?#])")
_REFERENCE = re.compile(r"&(?:#\d{1,8};?|#x[0-9a-f]{1,8};?|\w+;)", re.ASCII | re.IGNORECASE)
_BASE = Slot("href", Use.MENTIONED)


def relink_page(
    data: bytes, changes: Mapping[str, str], base: str | None = None, charset: str | None = None
) -> bytes:
    """Returns a page with new URLs. `changes` is by the old URL as written; `base` is for `<base href>`."""
    editor = Editor(data, charset)
    tags = {tag.element: tag for tag in editor.tags(HOLDERS)}
    for element, slots in link_holders(editor.document):
        for slot in slots if element in tags else ():
            _relink_slot(editor, tags[element], slot, changes)
    for tag in editor.tags("base[href]") if base is not None else ():
        _relink_slot(editor, tag, _BASE, {(tag.element.attr("href") or "").strip(scanning.SPACE): base or ""})
    return editor.result()


def relink_style(data: bytes, changes: Mapping[str, str]) -> bytes:
    text, encoding = decode_style(data)
    splicer = Splicer(data, encoding)
    for start, end, new in _edits(scanning.css, text, splicer.text, changes):
        splicer.splice(start, end, new)
    return splicer.result()


def _relink_slot(editor: Editor, tag: Tag, slot: Slot, changes: Mapping[str, str]) -> None:
    offsets: Sequence[int]
    if slot.attribute == STYLE_TEXT:
        start = tag.place.start_tag.end_offset
        end = tag.place.end_tag.start_offset if tag.place.end_tag else len(editor.text)
        value, raw, offsets = tag.element.text, editor.text[start:end], range(start, end + 1)
    elif place := editor.value_of(tag, slot.attribute):
        value = tag.element.attr(slot.attribute) or ""
        start, end, _quote = place
        raw, offsets = _without_references(editor.text, start, end)
    else:
        return
    for start, end, new in _edits(slot.scan, value, raw, changes):
        editor.splice(offsets[start], offsets[end], new.replace("&", "&amp;") if slot.attribute else new)


def _without_references(text: str, start: int, end: int) -> tuple[str, list[int]]:
    """Returns a value with each character reference as one character, and where each character starts."""
    pieces: list[str] = []
    offsets: list[int] = []
    for reference in _REFERENCE.finditer(text, start, end):
        if (character := unescape(reference[0])) != reference[0]:
            pieces += [text[start : reference.start()], character[:1] or "x"]
            offsets += range(start, reference.start() + 1)
            start = reference.end()
    return "".join([*pieces, text[start:end]]), [*offsets, *range(start, end + 1)]


def _edits(
    scan: scanning.Scanner, value: str, raw: str, changes: Mapping[str, str]
) -> Iterator[tuple[int, int, str]]:
    """Yields the splices that make the changes. Offsets count in `raw`; `value` is the same, decoded."""
    for span, (start, end, _) in zip(scan(value), scan(raw), strict=False):
        if span.url not in changes:
            continue
        old, new = _PIECES.split(span.url), _PIECES.split(changes[span.url])
        written = _PIECES.split(raw[start:end])
        if len(written) != len(old) or any(piece.endswith("\\") for piece in written):
            yield start, end, _safe(changes[span.url])
            continue
        offsets = list(accumulate(map(len, written), initial=start))
        for step, first, last, new_first, new_last in SequenceMatcher(None, old, new).get_opcodes():
            if step != "equal":
                yield offsets[first], offsets[last], _safe("".join(new[new_first:new_last]))


def _safe(text: str) -> str:
    """Percent-encodes text, so that it is safe in any encoding, and within any quotes or none."""
    return quote(text, safe="%/?#:@!$&*+,;=[]~")
