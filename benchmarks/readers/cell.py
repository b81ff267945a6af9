"""One cell of the matrix: a generator on a host, read in a browser."""

import re
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from support.hosts import root_of, start_host
from support.project import Project
from support.servers import Server, free_port, program

from .browsers import BROWSERS
from .generators import GENERATORS, LINKS, ORIGIN
from .packages import CACHE, installed
from .publishing import ELSEWHERE, publish
from .reader import Reader
from .scenario import UNMOVED


class Host(NamedTuple):
    kind: str
    served_by: str
    own_files: dict[str, str] | None = None


_VERCEL = "own code: @vercel/routing-utils for vercel.json, serve-handler for files"
HOSTS = {
    "github-pages": Host("github-pages", "documented rules, below /repo/"),
    "netlify": Host("netlify", "own code for rules: netlify-redirector; documented rules for files"),
    "cloudflare": Host("cloudflare", "own code: @cloudflare/pages-shared"),
    "vercel": Host("vercel", _VERCEL),
    "vercel-clean": Host("vercel", f"{_VERCEL}; with cleanUrls", {"vercel.json": '{"cleanUrls": true}'}),
    "readthedocs": Host("readthedocs", "documented rules, below /en/latest/"),
    "s3": Host("s3", "documented rules, with no error document"),
    "nginx": Host("nginx", "the real server"),
    "apache": Host("apache", "the real server"),
}


class Cell(NamedTuple):
    generator: str
    browser: str
    host: str


class Result(NamedTuple):
    visits: int
    misses: list[str]


def measure(cell: Cell, with_kind: bool, pattern: str, keep: Path | None) -> Result:
    """Follows each old link that matches `pattern`, from a plain page and from one of the generator's."""
    generator, host = GENERATORS[cell.generator], HOSTS[cell.host]
    root = root_of(host.kind)
    with ExitStack() as stack:
        folder = keep / "-".join(cell) if keep else Path(stack.enter_context(TemporaryDirectory()))
        project = Project(folder)
        setting = {"kind": host.kind, "root": root} if with_kind else {"root": root}
        links = publish(project, generator, CACHE / "editions", setting, host.own_files)
        server = _serve(host, project.site, folder)
        stack.callback(server.stop)
        if (sitemap := project.site / "sitemap.xml").exists():  # Material routes only the URLs in it
            sitemap.write_text(sitemap.read_text().replace(ORIGIN, server.url))
        tab = stack.enter_context(BROWSERS[cell.browser]())

        chosen = {number: link for number, link in enumerate(links) if re.search(pattern, link.address)}
        misses = []
        for way, start in {"fresh": ELSEWHERE, "click": generator.address(LINKS)}.items():
            reader = Reader(tab, server.url + root + start)
            for number, link in chosen.items():
                fault = reader.follow(number, link)
                if way == "click" and link.seed == UNMOVED and generator.has_router and not reader.was_routed:
                    fault = fault or "the generator's router did not take the click"
                if fault:
                    misses.append(f"{way} `{link.address}`: {fault}")
    return Result(2 * len(chosen), misses)


def _serve(host: Host, site: Path, folder: Path):
    if not host.served_by.startswith("own code"):
        (folder / "server").mkdir(exist_ok=True)
        return start_host(host.kind, site, folder / "server")
    port = free_port()
    script = Path(__file__).with_name("hosts.mjs")
    return Server([program("node"), script, installed("hosts"), host.kind, site, port], port)
