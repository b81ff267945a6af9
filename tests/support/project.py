"""An author's working directory, driven through the `lrn` command."""

import json
import shutil
from urllib.parse import urlsplit

from click.testing import CliRunner

from lrn_console.cli import lrn
from support.pages import links, page


class Project:
    def __init__(self, root, name="DOCS", site="site"):
        self.root = root
        self.name = name
        self.home = root / "infostructures"
        self.site = root / site
        self.base = f"../{site}"
        self.home.mkdir(parents=True, exist_ok=True)
        self.site.mkdir(exist_ok=True)
        self.configure()

    def sibling(self, name):
        return Project(self.root, name, site=f"site-{name}")

    def file(self, suffix):
        return self.home / f"{self.name}{suffix}"

    def configure(self, text="", base=None):
        self.file(".yaml").write_text(f"base: {base or self.base}\n{text}\n")

    def write(self, files):
        for path, content in files.items():
            file = self.site / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)

    def replace(self, files):
        """As a generator does on a fresh clone: only committed files carry anything over."""
        shutil.rmtree(self.site)
        shutil.rmtree(self.home / ".cache", ignore_errors=True)
        self.site.mkdir()
        self.write(files)

    def publish(self, files, *options, status=0):
        self.replace(files)
        return self.build(*options, status=status)

    def read(self, path):
        return (self.site / path).read_text()

    def attempt(self, *arguments, input=None):
        arguments = ["--dir", str(self.home), *map(str, arguments)]
        return CliRunner().invoke(lrn, arguments, input=input, catch_exceptions=False)

    def run(self, *arguments, status=0, input=None):
        result = self.attempt(*arguments, input=input)
        assert result.exit_code in ((0, 1) if status is None else (status,)), result.output
        return result

    def json(self, *arguments, status=0):
        return list(map(json.loads, self.run(*arguments, "--json", status=status).stdout.splitlines()))

    def build(self, *options, status=0):
        return self.run("build", self.name, *options, status=status)

    def names(self):
        return {record["name"]: record for record in self.json("names", self.name)}

    def targets(self, kind):
        return {name: record["target"] for name, record in self.names().items() if record["kind"] == kind}

    def where(self, *names):
        """The state and target of each name, in one string."""
        records = self.names()
        found = [f"{records[name]['state']} {records[name]['target']}".strip() for name in names]
        return found[0] if len(names) == 1 else found

    def protect(self, *urls, settings=""):
        """Publishes one protected page that links to `urls`, and gives their link names."""
        self.configure(f"lrn: /lrn/{self.name}\nprotect: ['**']\nowner: ann@agri.test\n{settings}")
        self.publish({"index.html": page("Lecture", links(*urls))})
        names = {target: name for name, target in self.targets("link").items()}
        return [names[url.partition("#")[0]] for url in urls]

    def watch(self, *options):
        """What happened, as `kind path`."""
        events = self.json("watch", "--once", *options)[:-1]
        return sorted(f"{event['event']} {urlsplit(event['url']).path}" for event in events)

    def health(self, field="state"):
        return {urlsplit(link["target"]).path: link[field] for link in self.json("links", self.name)}

    def committed(self):
        return self.file(".names").read_bytes(), self.file(".prints").read_bytes()


def snapshot(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }
