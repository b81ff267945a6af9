"""Text in Graphviz's language."""

import re

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # which is what it may be drawn in


def quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", NOT_IN_XML.sub("\ufffd", text)) + '"'
