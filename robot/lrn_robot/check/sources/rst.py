"""reStructuredText, as Sphinx reads it."""

import re
from collections.abc import Iterator

from docutils import core, nodes

from lrn_robot.check.sources.patterns import ATTRIBUTE, BARE, CODE_DIRECTIVE

ADDRESSES = re.compile(
    r"<(?P<embedded>[^<>`]++)>`_"
    r"|^[ \t]*+(?:\.\. (?:_(?:`[^`\n]++`|[^:\n]++):|(?:\|[^|\n]++\| )?(?:image|figure)::)|:target:|__ )"
    r"\s*+(?P<target>\S++)"
    rf"|{ATTRIBUTE}|{BARE}",
    re.MULTILINE,
)
_DIRECTIVE = re.compile(r"\.\. (?:\|[^|\n]++\| )?([\w:.+-]+?)::(?=\s|$)(.*)")


def outside_code(text: str) -> Iterator[str]:
    quiet = {"report_level": 5, "halt_level": 5, "_disable_config": True, "line_length_limit": len(text) + 9}
    safe = {"file_insertion_enabled": False, "raw_enabled": False}
    document = core.publish_doctree(_DIRECTIVE.sub(_as_plain_rst, text), settings_overrides=quiet | safe)
    waiting: list[nodes.Node] = [document]
    while waiting:
        node = waiting.pop()
        if isinstance(node, nodes.Text):
            yield node.astext()
        elif isinstance(node, nodes.Element) and not isinstance(node, nodes.FixedTextElement | nodes.literal):
            yield "" if isinstance(node, nodes.target) else node.get("refuri", "")
            waiting += [] if "refuri" in node else reversed(node.children)


def _as_plain_rst(directive: re.Match[str]) -> str:
    """Returns a comment for a directive of code, and prose for any other: docutils knows few of Sphinx's."""
    line_start = directive.string.rfind("\n", 0, directive.start()) + 1
    if directive.string[line_start : directive.start()].strip(" \t*+-"):
        return directive[0]  # in a table, which has no room for a change
    if CODE_DIRECTIVE.fullmatch(directive[1]):
        return ".. code"
    return f"Directive {directive[2]}\n"


def unescape(address: str) -> str:
    return "".join(address.split()).replace("\\", "")
