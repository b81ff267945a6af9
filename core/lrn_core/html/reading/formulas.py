"""Each formula once. Typesetters write several forms of one, and their style sheets show only one of them."""

import re
import sys

from turbohtml import Element, parse_fragment

from lrn_core.html.parsing import new_element
from lrn_core.html.reading.editing import element_before, remove, replace

_TYPESET = ".katex, mjx-container, .mwe-math-element, .MathJax, .MathJax_SVG, .MathJax_CHTML"
_SOURCE = 'script[type^="math/" i]'
_GLYPH = re.compile(r"\bmjx-c([0-9A-F]{2,5})\b")


def single_formulas(root: Element) -> None:
    """Keeps a formula's MathML or, failing that, what was drawn of it, or else its source."""
    for preview in root.select(f".MathJax_Preview:has(~ {_SOURCE})"):
        remove(preview)
    for script in root.select(_SOURCE):
        _show_source(script)
    for formula in root.select(_TYPESET):
        if math := formula.select_one("math"):
            math.extract()
            formula.clear()
            formula.append(math)
    for formula in root.select(_TYPESET):
        for drawing in formula.select("svg[aria-hidden]"):
            del drawing.attrs["aria-hidden"]
    for glyph in root.select("mjx-c:empty"):  # its letter is in a style sheet, by this class
        if (code := _GLYPH.search(glyph.attr("class") or "")) and _is_letter(int(code[1], 16)):
            glyph.text = chr(int(code[1], 16))
    root.remove("annotation, annotation-xml")


def _is_letter(code: int) -> bool:
    return code <= sys.maxunicode and chr(code).isprintable()


def _show_source(script: Element) -> None:
    """Replaces a script that holds a formula, unless that was typeset beside it before the page was saved."""
    kind, frame = (script.attr("type") or "").lower(), f"{script.attr('id')}-Frame"
    before = element_before(script)
    if before and any(one.attr("id") == frame for one in (before, *before.select("[id]"))):
        remove(script)
    elif "mml" in kind:
        replace(script, new_element("span", *parse_fragment(script.text).children))
    else:
        replace(script, new_element("pre" if "display" in kind else "code", script.text.strip()))
