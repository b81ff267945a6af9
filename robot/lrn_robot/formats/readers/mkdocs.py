"""Reading the `redirect_maps` that the mkdocs-redirects plug-in takes from `mkdocs.yml`."""

import posixpath
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from lrn_core.addresses.paths import is_url, quote_name
from lrn_core.errors import LrnError
from lrn_core.html.parsing import decode_text
from lrn_core.rules.rule import Origin
from lrn_robot.formats.readers.result import ImportResult
from lrn_robot.formats.spreadsheets import read_source

_MARKDOWN = (".markdown", ".md", ".mdown", ".mkd", ".mkdn")
_NO = ("false", "no", "off")


def read_mkdocs(path: Path, site_path: str) -> ImportResult:
    """Reads the file as text, so that its tags, such as `!ENV`, do nothing."""
    file = path / "mkdocs.yml" if path.is_dir() else path
    try:
        root = yaml.compose(decode_text(read_source(file), None), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"this is not valid YAML: {getattr(error, 'problem', error)}"
        raise LrnError(cause, file=file, line=mark and mark.line + 1) from None
    plugins = _child(root, "plugins")
    entries = plugins.value if isinstance(plugins, yaml.SequenceNode) else [plugins]
    maps = [pair for entry in entries for pair in _pairs(_child(_child(entry, "redirects"), "redirect_maps"))]
    if not maps:
        fix = "Give the mkdocs.yml that lists the plug-in `redirects`."
        raise LrnError("there are no `redirect_maps` in this file", fix, file=file)
    has_folders = _text(_child(root, "use_directory_urls")).lower() not in _NO
    start = quote_name(site_path) if site_path else urlsplit(_text(_child(root, "site_url"))).path
    start, result = f"/{start.strip('/')}/".replace("//", "/"), ImportResult()
    for key, value in maps:
        old, new, origin = _text(key), _text(value), Origin(file.name, key.start_mark.line + 1)
        page, mark, fragment = new.partition("#")
        if not old.lower().endswith(_MARKDOWN) or not (is_url(new) or page.lower().endswith(_MARKDOWN)):
            result.reject(origin, "it must lead from a Markdown file to another, or to a URL", old)
            continue
        target = new if is_url(new) else start + _address_of(page, has_folders) + mark + fragment
        result.add_move(
            start + _address_of(old, has_folders), target, HTTPStatus.MOVED_PERMANENTLY.value, origin
        )
    return result


def _address_of(source: str, has_folders: bool) -> str:
    """Returns where MkDocs puts the page for a Markdown file."""
    folder, name = posixpath.split(
        posixpath.splitext(posixpath.normpath(source.replace("\\", "/")))[0].lstrip("/")
    )
    is_index = name in ("index", "README")
    return quote_name(
        posixpath.join(folder, "" if is_index else f"{name}/" if has_folders else f"{name}.html")
    )


def _pairs(node: yaml.Node | None) -> Iterator[tuple[yaml.Node, yaml.Node]]:
    yield from node.value if isinstance(node, yaml.MappingNode) else ()


def _child(node: yaml.Node | None, name: str) -> yaml.Node | None:
    return next((value for key, value in _pairs(node) if _text(key) == name), None)


def _text(node: yaml.Node | None) -> str:
    return str(node.value).strip() if isinstance(node, yaml.ScalarNode) else ""
