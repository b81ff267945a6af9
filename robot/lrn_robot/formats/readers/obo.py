"""Reading the configurations of the OBO Foundry's PURL server."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from lrn_core.errors import LrnError
from lrn_core.rules.rule import Expectation, Match, Origin
from lrn_core.settings.document import Document
from lrn_robot.formats.readers.result import ImportResult
from lrn_robot.formats.spreadsheets import read_source

_OBO = "/obo"
_IRI = f"http://purl.obolibrary.org{_OBO}/"
_OBO_STATUSES = {"permanent": 301, "temporary": 302, "see other": 303}
_OBO_KEYS = {
    "idspace",
    "base_url",
    "base_redirect",
    "products",
    "term_browser",
    "example_terms",
    "entries",
    "tests",
}
_ENTRY_KEYS = {*Match, "replacement", "status", "tests"}
_BROWSERS = {
    "ontobee": f"http://www.ontobee.org/browser/rdf.php?o={{idspace}}&iri={_IRI}",
    "ols": f"https://www.ebi.ac.uk/ols4/ontologies/{{lower}}/entities/{quote(quote(_IRI, safe=''))}",
}


def read_obo(path: Path) -> ImportResult:
    """Reads the configurations of the OBO Foundry's PURL server. A name is a path less `/obo/`."""
    files = [path]
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if file.suffix.lower() in (".yml", ".yaml"))
    if not files:
        raise LrnError("there is no .yml file here", "Name the folder of the configurations.", file=path)
    result = ImportResult()
    projects = [_OboProject(file, result) for file in files]
    # The root's own entries override the projects' terms.
    for project in sorted(projects, key=lambda project: project.base != ""):
        project.read()
    return result


class _OboProject:
    def __init__(self, file: Path, result: ImportResult) -> None:
        document = Document(read_source(file), file)
        self._file, self._lines, self._result = file.name, document.lines, result
        self._values: dict[str, Any] = document.value if isinstance(document.value, dict) else {}
        base_url = str(self._values.get("base_url", "")).rstrip("/")
        if not f"{base_url}/".startswith(f"{_OBO}/"):
            fix = "This is not an OBO PURL configuration."
            raise LrnError(f"there is no `base_url` that starts with {_OBO}", fix, file=file, line=1)
        self.base = base_url.removeprefix(_OBO)

    def read(self) -> None:
        self._warn_of_unknown(self._values, _OBO_KEYS)
        for keys, product in self._mappings(self._values, "products"):
            for name, target in product.items():
                self._exact(f"/{name}", str(target), self._origin(*keys))
        if target := self._values.get("base_redirect"):
            self._exact(self.base, str(target), self._origin("base_redirect"))
        for keys, entry in self._mappings(self._values, "entries"):
            self._entry(entry, keys)
        self._terms()
        self._tests(self._values, 0)

    def _entry(self, entry: dict[str, Any], keys: tuple[str, ...]) -> None:
        origin = self._origin(*keys)
        self._warn_of_unknown(entry, _ENTRY_KEYS, *keys)
        matches = [match for match in Match if match in entry]
        status = _OBO_STATUSES.get(str(entry.get("status", "temporary")).lower())
        target = str(entry.get("replacement", ""))
        if len(matches) != 1 or not target:
            problem = "an entry has a `replacement`, and one of `exact`, `prefix` and `regex`"
            return self._result.reject(origin, problem)
        if status is None:
            return self._result.reject(origin, f"its status is none of {', '.join(_OBO_STATUSES)}")
        match, pattern = matches[0], str(entry[matches[0]])
        if match is Match.EXACT:
            self._exact(self.base + pattern, target, origin, status)
        elif match is Match.PREFIX:
            self._result.add_rule(match, self.base + pattern, target, status, origin, any_case=True)
        elif start := re.match(rf"(\(\?i\))?\^?{_OBO}(?=/)", pattern):
            regex = pattern[start.end() :] + ("" if pattern.endswith("$") else ".*")  # Apache anchors none
            self._result.add_rule(match, regex, target, status, origin, any_case=bool(start[1]))
        else:
            return self._result.reject(origin, f"it does not start with ^{_OBO}/", pattern)
        return self._tests(entry, status, *keys)

    def _exact(
        self, path: str, target: str, origin: Origin, status: int = _OBO_STATUSES["temporary"]
    ) -> None:
        self._result.add_rule(Match.EXACT, path, target, status, origin, any_case=True)
        self._result.tests.append(Expectation(path.removeprefix("/"), target, status, "", origin))

    def _terms(self) -> None:
        browser = str(self._values.get("term_browser", "custom")).lower()
        idspace, origin = str(self._values.get("idspace")), self._origin("term_browser")
        if browser in _BROWSERS and "idspace" in self._values:
            start = _BROWSERS[browser].format(idspace=idspace, lower=idspace.lower())
            regex = rf"{re.escape(idspace)}_(\d+)"
            self._result.add_rule(
                Match.REGEX, regex, f"{start}{idspace}_$1", _OBO_STATUSES["see other"], origin
            )
            terms = self._values.get("example_terms")
            for index, term in enumerate(terms if isinstance(terms, list) else []):
                # Where it leads is not said, since the root's entries may override the browser.
                origin = self._origin("example_terms", str(index))
                self._result.tests.append(Expectation(str(term), "", _OBO_STATUSES["see other"], "", origin))
        elif browser != "custom":
            problem = f"a term browser is {', '.join(_BROWSERS)} or custom, and needs an `idspace`"
            self._result.reject(origin, problem)

    def _tests(self, values: dict[str, Any], status: int, *within: str) -> None:
        for keys, test in self._mappings(values, "tests", *within):
            if {"from", "to"} <= test.keys():
                name = f"{self.base}{test['from']}".removeprefix("/")
                self._result.tests.append(Expectation(name, str(test["to"]), status, "", self._origin(*keys)))
            else:
                self._result.reject(self._origin(*keys), "a test has `from` and `to`")

    def _mappings(
        self, values: dict[str, Any], key: str, *within: str
    ) -> Iterator[tuple[tuple[str, ...], dict[str, Any]]]:
        items = values.get(key, [])
        for index, item in enumerate(items if isinstance(items, list) else [items]):
            keys = (*within, key, str(index))
            if isinstance(item, dict):
                yield keys, item
            else:
                self._result.reject(self._origin(*keys), f"an item of `{key}` is lines of `key: value`")

    def _warn_of_unknown(self, values: dict[str, Any], known: set[str], *within: str) -> None:
        for key in sorted(values.keys() - known):
            self._result.warn(self._origin(*within, key), f"`{key}` means nothing to OBO's server, or here")

    def _origin(self, *keys: str) -> Origin:
        return Origin(self._file, self._lines.get(keys) or self._lines.get(keys[:-1], 1))
