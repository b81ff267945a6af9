"""Writes the scenario as each generator's source, and runs the generator."""

import hashlib
import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from ..measuring import run
from .packages import installed
from .scenario import Section

ORIGIN = "https://docs.example"
LINKS = "links"  # the page of old links


class Generator:
    """By default a page is Markdown, and is published as a folder."""

    has_router = False

    def file(self, path: str) -> str:
        return f"{path}.html" if path.endswith("index") else f"{path}/index.html"

    def address(self, path: str) -> str:
        """Returns a page's address as the generator's own links spell it."""
        return self.file(path).removesuffix("index.html")

    def generate(self, cache: Path, root: str, pages: dict, stubs: dict, links: list[str]) -> Path:
        """Returns the folder of an edition, which is generated only once."""
        files = self.settings(root, stubs)
        for path, sections in pages.items():
            files |= self.page(path, sections, [old for old, new in stubs.items() if new == path])
        if links:
            files |= self.page(LINKS, [Section("Links", "Links")], [], self.link_list(root, links))
        digest = hashlib.sha256(json.dumps([files, str(self.command(cache, cache))]).encode()).hexdigest()
        site = cache / f"{type(self).__name__.lower()}-{digest[:12]}"
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{site}.lock"), TemporaryDirectory(dir=self.workplace(cache)) as scratch:
            if not site.exists():
                source = Path(scratch)
                for name, text in files.items():
                    (source / name).parent.mkdir(parents=True, exist_ok=True)
                    (source / name).write_text(text)
                run("env", "-C", source, *self.command(source, source / "out"), statuses=(0,))
                shutil.move(source / "out", site)
        return site

    def settings(self, root: str, stubs: dict[str, str]) -> dict[str, str]:
        raise NotImplementedError

    def command(self, source: Path, output: Path) -> list:
        raise NotImplementedError

    def workplace(self, cache: Path) -> Path:
        return cache

    def page(self, path: str, sections: list[Section], aliases: list[str], end: str = "") -> dict[str, str]:
        return {f"docs/{path}.md": f"# {sections[0].heading}\n\n{_markdown(sections)}\n\n{end}"}

    def link_list(self, root: str, links: list[str]) -> str:
        return "".join(f"- [Link {number}]({root}{link})\n" for number, link in enumerate(links))


def _markdown(sections: list[Section]) -> str:
    """Returns a page without its title."""
    blocks = [block for section in sections for block in (f"## {section.heading}", *section.paragraphs)]
    return "\n\n".join(blocks[1:])


class MkDocs(Generator):
    """With no plug-in or theme, as the tests have it."""

    def settings(self, root, stubs):
        return {
            "mkdocs.yml": json.dumps({"site_name": "Farm", "site_url": ORIGIN + root, **self.more(stubs)})
        }

    def more(self, stubs):
        return {"theme": {"name": "mkdocs", "highlightjs": False}, "plugins": []}

    def python(self):
        return sys.executable

    def command(self, source, output):
        return [self.python(), "-m", "mkdocs", "build", "-f", source / "mkdocs.yml", "-d", output]


class Material(MkDocs):
    has_router = True

    def more(self, stubs):
        redirects = {f"{old}.md": f"{new}.md" for old, new in stubs.items()}
        return {
            "theme": {"name": "material", "font": False, "features": ["navigation.instant"]},
            "plugins": [{"redirects": {"redirect_maps": redirects}}],
        }

    def python(self):
        return installed("python") / "bin/python"


class Sphinx(Generator):
    """With no extension, as the tests have it."""

    def file(self, path):
        return f"{path}.html"

    address = file

    def settings(self, root, stubs):
        return {"conf.py": "project = 'Farm'\nhtml_copy_source = False\n"}

    def python(self):
        return sys.executable

    def command(self, source, output):
        return [self.python(), "-m", "sphinx", "-d", source / ".doctrees", source, output]

    def page(self, path, sections, aliases, end=""):
        blocks = []
        for section in sections:
            underline = "=" if section is sections[0] else "-"
            blocks += [f"{section.heading}\n{underline * len(section.heading)}", *section.paragraphs]
        contents = ".. toctree::\n   :glob:\n   :hidden:\n\n   **\n" if path == "index" else ""
        return {f"{path}.rst": "\n\n".join([*blocks, contents, end])}

    def link_list(self, root, links):
        return "".join(f"- `Link {number} <{root}{link}>`__\n" for number, link in enumerate(links))


class SphinxWithRedirects(Sphinx):
    def settings(self, root, stubs):
        redirects = {old: self.file(new) for old, new in stubs.items()}
        more = f"extensions = ['sphinx_reredirects']\nredirects = {redirects}\n"
        return {"conf.py": super().settings(root, stubs)["conf.py"] + more}

    def python(self):
        return installed("python") / "bin/python"


class Hugo(Generator):
    LAYOUT = (
        '<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{{ .Title }}</title></head><body>'
        '<nav>{{ range .Site.RegularPages }}<a href="{{ .RelPermalink }}">{{ .Title }}</a> {{ end }}</nav>'
        "<main><h1>{{ .Title }}</h1>{{ .Content }}</main></body></html>"
    )

    def settings(self, root, stubs):
        # With no origin in baseURL, aliases name only a path, and so work on any port.
        settings = {"baseURL": root, "disableKinds": ["taxonomy", "term", "RSS", "sitemap", "section"]}
        layouts = {f"layouts/_default/{kind}.html": self.LAYOUT for kind in ("single", "list")}
        return {"config.json": json.dumps(settings), **layouts}

    def command(self, source, output):
        return ["hugo", "--source", source, "--destination", output]

    def page(self, path, sections, aliases, end=""):
        front = {"title": sections[0].heading, "aliases": [f"/{alias}/" for alias in aliases]}
        if path == "guide":
            front["url"] = "/guide.html"
        name = "_index" if path == "index" else path
        return {f"content/{name}.md": f"{json.dumps(front)}\n\n{_markdown(sections)}\n\n{end}"}


class NodeGenerator(Generator):
    has_router = True

    def workplace(self, cache):
        return installed(type(self).__name__.lower())  # Node looks for packages in the folders above

    def link_list(self, root, links):
        return super().link_list("/", links)  # the generator adds the root


class Docusaurus(NodeGenerator):
    def address(self, path):
        return path.removesuffix("index")

    def settings(self, root, stubs):
        redirects = [{"from": f"/{old}", "to": f"/{new}"} for old, new in stubs.items()]
        settings = {
            "title": "Farm",
            "url": ORIGIN,
            "baseUrl": root,
            "onBrokenLinks": "ignore",
            "onBrokenAnchors": "ignore",
            "presets": [["classic", {"docs": {"routeBasePath": "/"}, "blog": False}]],
            "plugins": [["@docusaurus/plugin-client-redirects", {"redirects": redirects}]],
        }
        return {"docusaurus.config.js": f"module.exports = {json.dumps(settings)}", "package.json": "{}"}

    def command(self, source, output):
        return [
            installed("docusaurus") / "node_modules/.bin/docusaurus",
            "build",
            source,
            "--out-dir",
            output,
        ]


class VitePress(NodeGenerator):
    """It has no stubs of its own."""

    def file(self, path):
        return f"{path}.html"

    def settings(self, root, stubs):
        settings = {"title": "Farm", "base": root, "srcDir": "docs", "ignoreDeadLinks": True}
        return {".vitepress/config.mjs": f"export default {json.dumps(settings)}"}

    def command(self, source, output):
        return [installed("vitepress") / "node_modules/.bin/vitepress", "build", source, "--outDir", output]


GENERATORS = {
    "docusaurus": Docusaurus(),
    "material": Material(),
    "sphinx": SphinxWithRedirects(),
    "hugo": Hugo(),
    "vitepress": VitePress(),
}
