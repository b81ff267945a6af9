"""Code as plain lines, without its line numbers and buttons."""

from turbohtml import Element, Text

from lrn_core.html.parsing import new_element
from lrn_core.html.reading.editing import element_after, element_before, elements, remove

_LINE_NUMBERS = (
    ".linenos, .lineno, .lnt, pre .ln, .line-numbers-rows, .line-numbers-wrapper, .rouge-gutter, td.gutter"
)
_NUMBERED_TABLES = "table:is(.highlighttable, .lntable, .rouge-table)"


def plain_code(root: Element) -> None:
    for number in root.select('[aria-hidden="true"]:first-child:not(:only-child), pre [aria-hidden="true"]'):
        if number.text.strip().isdecimal() and (number.closest("pre, code") or _is_in_a_column(number)):
            remove(number)
    for number in root.select(f"{_LINE_NUMBERS}, pre button"):
        for anchor in number.select("[id]"):
            number.insert_before(new_element("span", id=anchor.attr("id") or ""))
        remove(number)
    for table in root.select(_NUMBERED_TABLES):
        for part in [table, *table.select("tbody, tr, td, th")]:
            part.tag = "div"
    for block in root.select("pre:not(pre *):has(div, br)"):
        _as_lines(block)


def _is_in_a_column(number: Element) -> bool:
    """Says whether it stands in a `<div>` that has another of its class beside it, as lines do."""
    line = number.parent
    if not isinstance(line, Element) or line.tag != "div":
        return False
    beside = element_before(line), element_after(line)
    return any(one and one.attr("class") == line.attr("class") and one.tag == "div" for one in beside)


def _as_lines(block: Element) -> None:
    """Ends each line with a newline. A line is a `<div>` that follows its like, and may hold further ones."""
    for line_break in block.select("br"):
        line_break.replace_with(Text("\n"))
    lines = block.select("div + div, div:has(+ div)")
    outermost = set(lines)
    for line in lines:
        is_within = any(above in outermost for above in elements(line.ancestors))
        if not is_within and not line.text.endswith("\n") and not _is_followed_by_newline(line):
            line.append(Text("\n"))
    for div in block.select("div"):
        div.tag = "span"


def _is_followed_by_newline(line: Element) -> bool:
    after = line.next_sibling
    return isinstance(after, Text) and after.data.startswith("\n")
