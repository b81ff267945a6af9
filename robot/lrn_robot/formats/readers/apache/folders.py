"""What one `.htaccess` file says about its folder."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import takewhile

from lrn_core.addresses.paths import is_web_url
from lrn_core.htaccess import Directive
from lrn_core.rules.checks import check_destination
from lrn_core.rules.rule import Origin, Rule
from lrn_robot.formats.readers.apache import aliases
from lrn_robot.formats.readers.apache.rewrites import Rewrite
from lrn_robot.formats.readers.apache.variables import Variables
from lrn_robot.formats.readers.result import ImportResult

_ONLY_FOR_FILES = ("addcharset", "adddefaultcharset", "addtype", "options")
_DONE_BY_DEFAULT = ("access-control-", "vary")  # headers
_SETS_VARIABLES = {
    "setenvif": None,
    "setenvifnocase": None,
    "browsermatch": "User-Agent",
    "browsermatchnocase": "User-Agent",
}
_MAY_CLOSE = ("require", "deny")


class Folder:
    """A folder with its file read. It inherits from the nearest one above that has a file."""

    def __init__(self, path: str, file: str, parent: "Folder | None", result: ImportResult) -> None:
        self.path, self.file, self.parent = path, file, parent  # `path` ends in a slash, unless it is empty
        self.variables: Variables = Variables(parent.variables if parent else None)
        self.is_engine_on: bool = parent is not None and parent.is_engine_on
        self.adds_slash: bool = parent is None or parent.adds_slash
        self.is_closed: bool = parent is not None and parent.is_closed
        self.not_found: str = parent.not_found if parent else ""  # a URL, to which a 404 redirects
        self.has_rewriting = False  # any line of mod_rewrite's, which replaces those of the folders above
        self.base: str | None = None
        self.rewrites: list[Rewrite] = []
        self.aliases: list[Rule] = []
        self.needless: Counter[str] = Counter()
        self._result = result
        self._conditions: list[Directive] = []
        self._inherits = ""

    def read(self, directives: Iterable[Directive]) -> None:
        for directive, section in _in_sections(directives):
            origin = Origin(self.file, directive.line)
            try:
                if section:
                    raise ValueError(f"it is within {section}>")
                self._read(directive, origin)
            except ValueError as error:
                self._result.reject(
                    origin, str(error), " ".join([directive.written, *directive.arguments[:2]])
                )
        for condition in self._conditions:
            self._result.reject(
                Origin(self.file, condition.line), "no RewriteRule follows it", condition.written
            )
        above = self.parent.rewriter.rewrites if self.parent and self._inherits else []
        self.rewrites = above + self.rewrites if self._inherits == "inheritbefore" else self.rewrites + above

    @property
    def rewriter(self) -> "Folder":
        """The folder whose RewriteRules apply here."""
        return self if self.has_rewriting or self.parent is None else self.parent.rewriter

    def lineage(self) -> Iterator["Folder"]:
        yield self
        yield from self.parent.lineage() if self.parent else ()

    def _read(self, directive: Directive, origin: Origin) -> None:
        name, arguments = directive.name, directive.arguments
        words = [argument.lower() for argument in arguments]
        if name.startswith("rewrite"):
            self.has_rewriting = True
            self._read_rewriting(directive, origin)
        elif name in aliases.DIRECTIVES:
            self.aliases.append(aliases.alias_rule(directive, origin))
        elif name in _SETS_VARIABLES:
            self._read_variables(name, arguments)
        elif name == "directoryslash":
            self.adds_slash = words != ["off"]
        elif name == "errordocument" and words[:1] == ["404"] and is_web_url(words[-1]):
            self.not_found = check_destination(arguments[-1].replace("$", "%24"))
        elif name in _MAY_CLOSE:
            self._read_access(words)
        elif name in _ONLY_FOR_FILES or (
            name == "header" and any(w.startswith(_DONE_BY_DEFAULT) for w in words[:3])
        ):
            self.needless[directive.written.capitalize() if name == "header" else directive.written] += 1
        else:
            raise ValueError("it is no redirect")

    def _read_rewriting(self, directive: Directive, origin: Origin) -> None:
        name, first = directive.name, "".join(directive.arguments[:1])
        if name == "rewritecond":
            self._conditions.append(directive)
        elif name == "rewriterule":
            self.rewrites.append(Rewrite(origin, directive.arguments, self._conditions))
            self._conditions = []
        elif name == "rewriteengine" and first.lower() in ("on", "off"):
            self.is_engine_on = first.lower() == "on"
        elif name == "rewritebase" and first.startswith("/"):
            self.base = first.rstrip("/") + "/"
        elif (
            name == "rewriteoptions"
            and first.lower() in ("inherit", "inheritbefore")
            and len(directive.arguments) == 1
        ):
            self._inherits = first.lower()
        else:
            raise ValueError("rules have no such option")

    def _read_variables(self, name: str, arguments: list[str]) -> None:
        header = _SETS_VARIABLES[name]
        words = [word.replace("\\\\", "\\") for word in takewhile(lambda word: word != "#", arguments)]
        words = [header, *words] if header else words
        if len(words) < 3:
            raise ValueError("Apache itself refuses it, since it sets no variable")
        self.variables.read_set_env_if(words, name.endswith("nocase"), self.path)

    def _read_access(self, words: list[str]) -> None:
        if words == ["all", "granted"]:
            self.is_closed = False
            return
        if words[:1] == ["not"] or (words[:1] == ["from"] and "all" not in words):
            raise ValueError("a rule cannot depend on who asks")
        self.is_closed = True
        raise ValueError("a rule cannot depend on who asks, so this folder now answers 403 to all")


def _in_sections(directives: Iterable[Directive]) -> Iterator[tuple[Directive, str]]:
    """Yields each directive with any section that limits it. Every module is taken to be there."""
    open_sections: list[str | None] = []
    for directive in directives:
        if directive.name.startswith("</"):
            del open_sections[-1:]
        elif directive.name == "<ifmodule":
            open_sections.append(None if "".join(directive.arguments).startswith("!") else "")
        elif directive.name.startswith("<"):
            open_sections.append(
                "" if directive.name in ("<requireall", "<requireany") else directive.written
            )
        elif None not in open_sections:
            yield directive, next(filter(None, open_sections), "")
