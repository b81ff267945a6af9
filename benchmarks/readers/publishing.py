"""Publishes both editions as an author does: generate, `lrn build`, `lrn export static`."""

import html
import json
import shutil
from pathlib import Path

from support.project import Project

from .generators import Generator
from .scenario import FIRST, SECOND, STUBS, Link, old_links

ELSEWHERE = "elsewhere.html"  # stands for another site: it has the old links, and no script


def publish(
    project: Project, generator: Generator, cache: Path, host: dict, own_files: dict | None = None
) -> list[Link]:
    """Leaves the second edition in the project's site, and returns the old links.

    `host` is that setting. `own_files` are the author's, and are added to what the generator writes.
    """
    root = host["root"]
    project.configure(f"host: {json.dumps(host)}")

    def deploy(edition: Path) -> None:
        project.replace(own_files or {})
        shutil.copytree(edition, project.site, dirs_exist_ok=True)
        project.build(status=None)
        project.run("export", "static", project.name, "-o", project.site)

    deploy(generator.generate(cache, root, FIRST, {}, []))
    links = old_links(generator, project.read("lrn/DOCS/frags.txt"))
    addresses = [link.address for link in links]
    deploy(generator.generate(cache, root, SECOND, STUBS, addresses))
    anchors = (f'<a href="{html.escape(root + to)}">Link {number}</a>' for number, to in enumerate(addresses))
    project.write({ELSEWHERE: f"<!doctype html><title>Elsewhere</title>{' '.join(anchors)}"})
    return links
