"""Imports real redirects, and asks the resolver and the exported nginx for every one.

python benchmarks/imports.py obo CONFIG_FOLDER CASES.tsv   # path, status, location decoded once
python benchmarks/imports.py tsv TABLE.tsv
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote, unquote

from measuring import BIN

from support.servers import free_port, lrn_serve, nginx_with


def cases(format_, file):
    rows = [line.split("\t") for line in Path(file).read_text().split("\n") if line.startswith("/")]
    if format_ == "obo":
        return [(path, int(status), location) for path, status, location in rows]
    return [(f"/{format_}{quote(old)}", 301, unquote(new)) for old, new in rows]


def main(format_, source, expected=None):
    os.environ["LRN_PREFIX"] = ""
    wanted = cases(format_, expected or source)
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder, port = Path(scratch), free_port()
        lrn = [BIN / "lrn", "--dir", folder]
        started = time.perf_counter()
        subprocess.run([*lrn, "import", format_, source, "--name", format_], check=True)
        print(f"import: {time.perf_counter() - started:.1f} s")
        subprocess.run([*lrn, "export", "nginx", format_, "-o", folder / "map"], check=True)
        site = f"include {folder}/map; server {{ listen 127.0.0.1:{port}; include {folder}/map.location; }}"
        for name, server in {"resolver": lrn_serve(folder), "nginx": nginx_with(site, folder, port)}.items():
            stack.callback(server.stop)
            answers = [server.get(path, "HEAD").redirect for path, _, _ in wanted]
            pairs = zip(wanted, answers, strict=True)
            wrong = [(case, got) for case, got in pairs if case[1:] != (got[0], unquote(got[1] or ""))]
            print(f"{name}: {len(wanted) - len(wrong):,} of {len(wanted):,} right", *wrong[:5], sep="\n  ")


if __name__ == "__main__":
    main(*sys.argv[1:])
