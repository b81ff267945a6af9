"""Telling a site's host from the files in its repository."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class _Sign(NamedTuple):
    kind: str
    files: str  # patterns, with spaces between them
    text: str = ""  # a regular expression that the file must hold
    is_in_base: bool = False  # elsewhere, the file is about something else


_CI = ".github/workflows/*.yml .github/workflows/*.yaml .gitlab-ci.yml .circleci/config.yml"
_SIGNS = (
    _Sign("github-pages", _CI, r"actions/deploy-pages|actions-gh-pages|github-pages-deploy-action"),
    _Sign("github-pages", _CI, r"ghaction-github-pages|mkdocs gh-deploy|mike deploy|ghp-import"),
    _Sign("github-pages", "package.json", r"gh-pages (-d|--dist)\b"),
    _Sign("github-pages", "CNAME", is_in_base=True),
    _Sign("netlify", "netlify.toml .netlify/state.json"),
    _Sign("netlify", _CI, r"netlify(-cli)?(@\S+)? deploy|actions-netlify|netlify/actions/cli"),
    _Sign("cloudflare", "wrangler.toml wrangler.json wrangler.jsonc"),
    _Sign("cloudflare", _CI, r"cloudflare/(wrangler|pages)-action|wrangler(@\S+)? (pages )?(deploy|publish)"),
    _Sign("vercel", "vercel.json .vercel/project.json"),
    _Sign("vercel", _CI, r"vercel(@\S+)? (deploy|--prod)|vercel-action"),
    _Sign("readthedocs", ".readthedocs.yml .readthedocs.yaml readthedocs.yml readthedocs.yaml"),
    _Sign("s3", "s3_website.yml"),
    _Sign("s3", _CI, r"aws s3 sync|s3-sync-action"),
    _Sign("nginx", "Dockerfile", r"(?im)^FROM\s+(\S+/)?nginx\b"),
    _Sign("apache", "Dockerfile", r"(?im)^FROM\s+(\S+/)?httpd\b"),
    _Sign("apache", ".htaccess", is_in_base=True),
)
_COMMENT = re.compile(r"(?:^|\s)#.*")
_CLEAN_URLS = re.compile(r'"cleanUrls"\s*:\s*true')


class Evidence(NamedTuple):
    """A file that shows a kind of host."""

    kind: str
    file: str  # from the repository's root
    clean_urls: bool = False  # whether it turns those on


def evidence_of_host(base: Path, directory: Path) -> list[Evidence]:
    """Returns the signs of a host around a site and its settings, the nearest first."""
    base, found = base.resolve(), {}
    for start in (base, directory):
        folders = folders_around(start)
        for folder in folders:
            for kind, file, text in _signs_in(folder, folder == base):
                clean_urls = file.name == "vercel.json" and bool(_CLEAN_URLS.search(text))
                name = file.relative_to(folders[-1]).as_posix()
                found[kind, file] = Evidence(kind, name, clean_urls)
    return list(found.values())


def folders_around(folder: Path) -> list[Path]:
    """Returns a folder and those above it, up to its repository's root, or else just to its parent."""
    folders = [folder.resolve(), *folder.resolve().parents]
    roots = (height for height, above in enumerate(folders) if os.path.exists(above / ".git"))
    return folders[: next(roots, 1) + 1]


def _signs_in(folder: Path, is_base: bool) -> Iterator[tuple[str, Path, str]]:
    for sign in _SIGNS:
        for pattern in sign.files.split() if is_base or not sign.is_in_base else ():
            with suppress(OSError):  # what cannot be read shows nothing
                for file in filter(Path.is_file, sorted(folder.glob(pattern))):
                    text = _COMMENT.sub("", file.read_text("utf-8", errors="replace"))
                    if re.search(sign.text, text):
                        yield sign.kind, file, text
