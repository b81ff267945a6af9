"""Putting a link name into a page, and taking it out again."""

from collections.abc import Mapping
from html import escape

from lrn_core.html.editing import Editor, Tag
from lrn_core.html.outside import ORIGINAL, SELECTOR, OutsideLink
from lrn_robot.publish.protection import Markup


def apply(data: bytes, charset: str, changes: Mapping[OutsideLink, Markup]) -> tuple[bytes, int]:
    """With the number of links that changed."""
    editor, changed = Editor(data, charset), 0
    for tag in editor.tags(SELECTOR):
        link = OutsideLink.of(tag.element)
        if link and link in changes:
            _set(editor, tag, link, changes[link])
            changed += 1
    return editor.result(), changed


def _set(editor: Editor, tag: Tag, link: OutsideLink, markup: Markup) -> None:
    """The original value is left in place under its new name, so that it can come back byte for byte."""
    href, original = tag.place.attrs["href"], tag.place.attrs.get(ORIGINAL)
    name_end = href.start_offset + len("href")
    are_neighbours = original and editor.text[href.end_offset : original.start_offset].isspace()
    if original is None and markup.original == link.href:
        editor.splice(name_end, name_end, f'="{escape(markup.href)}" {ORIGINAL}')
    elif original and are_neighbours and markup == (link.original, None):
        editor.splice(name_end, original.start_offset + len(ORIGINAL), "")
    else:
        if markup.href != link.href:
            editor.set_attribute(tag, "href", markup.href, after="href")
        if markup.original is None:
            editor.remove_attribute(tag, ORIGINAL)
        elif markup.original != link.original:
            editor.set_attribute(tag, ORIGINAL, markup.original, after="href")
