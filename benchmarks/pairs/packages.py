"""Manuals, their sources and their generators, from Debian and PyPI."""

import os
import sys
from contextlib import chdir
from functools import cache
from pathlib import Path

from ..measuring import run

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "weblinker-pairs"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
GENERATORS = {
    "mkdocs": "1.6.1",
    "mkdocs-material": "9.8.3",
    "mkdocstrings-python": "2.0.12",
    "pydoctor": "25.10.1",
    "sphinx": "9.0.4",
    "sphinx-rtd-theme": "3.1.1",
}


def must(*command: object) -> str:
    return run(*command, statuses=(0,)).output


@cache
def apt(release: str) -> tuple[object, ...]:
    """An apt-get command for one release, on the system's mirror but with its own state."""
    mirrors = must("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
    assert mirrors, "apt knows no Debian mirror: run apt-get update"
    home = CACHE / release
    (home / "lists/partial").mkdir(parents=True, exist_ok=True)
    entry = f"[signed-by={KEYRING}] {mirrors[0]} {release} main"
    (home / "sources.list").write_text(f"deb {entry}\ndeb-src {entry}\n")
    folders = {"Etc::SourceList": home / "sources.list", "Etc::SourceParts": "-", "Cache": home}
    folders |= {"State::Lists": home / "lists", "State::status": os.devnull}
    command = ("apt-get", *(f"-oDir::{key}={value}" for key, value in folders.items()))
    must(*command, "update")
    return command


def debian(package: str, release: str, work: Path) -> tuple[Path, str]:
    """The package's usr/share/doc, and its version."""
    (folder := work / release).mkdir()
    with chdir(folder):
        must(*apt(release), "download", package)
    [archive] = folder.glob("*.deb")
    must("dpkg-deb", "--extract", archive, folder)
    return folder / "usr/share/doc", must("dpkg-deb", "--field", archive, "Version").strip()


def unpacked(archive: Path) -> Path:
    must("tar", "-xf", archive, "-C", archive.parent, "--strip-components=1")
    return archive.parent


def debian_source(package: str, release: str, work: Path) -> Path:
    (folder := work / "source").mkdir()
    with chdir(folder):
        must(*apt(release), "source", "--download-only", package)
    return unpacked(next(folder.glob("*.orig.tar.?z")))


@cache
def generators() -> Path:
    """The bin/ of a virtualenv that has them."""
    must(sys.executable, "-m", "venv", CACHE / "python")
    must(CACHE / "python/bin/pip", "install", *map("==".join, GENERATORS.items()))
    return CACHE / "python/bin"


def sdist(package: str, version: str, work: Path) -> Path:
    options = ("--no-deps", "--no-binary", package, "--dest", work / version)
    must(generators() / "pip", "download", *options, f"{package}=={version}")
    return unpacked(next((work / version).glob("*.tar.gz")))
