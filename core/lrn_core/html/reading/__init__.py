"""What a reader sees of a page, in markup that needs neither its scripts nor its style.

Books, diffs and saved copies all start from this. Each then leaves out what it has no use for.
"""

from turbohtml import Element

from lrn_core.html.reading.code import plain_code
from lrn_core.html.reading.controls import LABEL, spell_out_controls, unfold
from lrn_core.html.reading.formulas import single_formulas
from lrn_core.html.reading.pictures import plain_pictures

__all__ = ["LABEL", "as_read"]


def as_read(root: Element) -> Element:
    """Rewrites a page in place, and returns it."""
    for element in root.select('[class*="lrn-"]'):  # as when it is a book or a diff itself
        del element.attrs["class"]
    root.remove("template")
    single_formulas(root)
    plain_pictures(root)
    plain_code(root)
    unfold(root)
    spell_out_controls(root)
    for listing in root.select("ol[reversed]"):
        _count_down(listing)
    return root


def _count_down(listing: Element) -> None:
    """Gives each item its number, since a PDF's typesetter only counts up."""
    items = listing.select(":scope > li")
    number = _number(listing.attr("start"), len(items))
    for item in items:
        number = _number(item.attr("value"), number)
        item.attrs["value"] = str(number)
        number -= 1


def _number(text: str | None, otherwise: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else otherwise
