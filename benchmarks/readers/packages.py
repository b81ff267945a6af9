"""The generators and the hosts' own code, installed from their registries into a cache."""

import json
import os
import sys
from pathlib import Path

from filelock import FileLock

from ..measuring import run

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "weblinker-readers"

PYPI = {
    "python": {
        "mkdocs": "1.6.1",
        "mkdocs-material": "9.8.3",
        "mkdocs-redirects": "1.2.3",
        "sphinx": "9.0.4",
        "sphinx-reredirects": "1.1.0",
    }
}
NPM = {
    "docusaurus": {
        "@docusaurus/core": "3.10.2",
        "@docusaurus/plugin-client-redirects": "3.10.2",
        "@docusaurus/preset-classic": "3.10.2",
        "react": "19.3.1",
        "react-dom": "19.3.1",
    },
    "vitepress": {"vitepress": "1.6.4"},
    "puppeteer": {"puppeteer-core": "24.43.1"},
    "hosts": {
        "@cloudflare/pages-shared": "0.13.189",
        "@netlify/redirect-parser": "15.0.4",
        "@vercel/routing-utils": "6.6.1",
        "netlify-redirector": "0.5.0",
        "serve-handler": "6.1.8",
    },
}


def installed(group: str) -> Path:
    """Returns the folder that has a group of packages, after installing them if need be."""
    folder, versions = CACHE / group, (PYPI | NPM)[group]
    folder.mkdir(parents=True, exist_ok=True)
    mark = folder / "installed.json"
    with FileLock(folder / ".lock"):
        if mark.exists() and json.loads(mark.read_text()) == versions:
            return folder
        if group in NPM:
            (folder / "package.json").write_text(json.dumps({"private": True, "dependencies": versions}))
            run("npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", statuses=(0,))
        else:
            run(sys.executable, "-m", "venv", folder, statuses=(0,))
            run(folder / "bin/pip", "install", *map("==".join, versions.items()), statuses=(0,))
        mark.write_text(json.dumps(versions))
    return folder
