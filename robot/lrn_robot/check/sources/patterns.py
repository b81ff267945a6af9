"""What several markup languages write alike."""

import re

ATTRIBUTE = r"""\b(?:href|src)=(?:"(?P<double>[^"\n]+)"|'(?P<single>[^'\n]+)')"""
IN_BRACKETS = r"\([^\s()]*+\)"
BARE = rf"(?P<bare>https?://(?:[^\s<>\[\]()`|\"]|{IN_BRACKETS})*(?:[^\s<>\[\]()`|\"'.,;:!?*_]|{IN_BRACKETS}))"
#: The directives of Sphinx and MyST that hold no prose.
CODE_DIRECTIVE = re.compile(
    r"[\w:-]*(?:code|include|doctest|test(?:setup|cleanup|output)|ipython|jupyter)[\w:-]*"
    r"|math|highlight|productionlist|graphviz|mermaid|console|plot|prompt"
)
