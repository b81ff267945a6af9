"""How much of a page is safe to parse. Its bytes do not tell: `<p>x` can make seventeen elements."""

import re

from lrn_core import limits

_TAG = re.compile(rb"<(/?)([a-zA-Z][a-zA-Z0-9]*)")
_FORMATTING = b"b big code em font i nobr s small strike strong tt u".split()
_MOST_REOPENED = 16  # by our parser, which copies unclosed formatting into each later block


def affordable_length(data: bytes) -> int:
    """Where the page may have made more elements than the limit allows; else its whole length."""
    if data.count(b"<") * (1 + _MOST_REOPENED) <= limits.FETCHED_ELEMENTS:
        return len(data)
    unclosed = dict.fromkeys(_FORMATTING, 0)
    elements = copies = 0
    for tag in _TAG.finditer(data):
        is_end, name = tag[1], tag[2].lower()
        if not is_end:
            elements += 1 + min(copies, _MOST_REOPENED)
            if elements > limits.FETCHED_ELEMENTS:
                return tag.start()
        if name in unclosed and (unclosed[name] or not is_end):
            change = -1 if is_end else 1
            unclosed[name] += change
            copies += change
    return len(data)
