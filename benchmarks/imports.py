"""Imports real redirects, and asks the resolver and the exported nginx for every one.

python benchmarks/imports.py obo CONFIG_FOLDER CASES.tsv   # path, status, location decoded once
python benchmarks/imports.py tsv TABLE.tsv
python benchmarks/imports.py apache ROOT CASES.tsv         # path, Accept, status; times the look-ups
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote, unquote

from measuring import BIN, row, run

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


def time_apache(root, cases_file):
    """Compares a look-up among all the rules with one in a table that has only the rule that answers it."""
    rows = [line.split("\t") for line in Path(cases_file).read_text().splitlines() if line.startswith("/")]
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        lrn = [BIN / "lrn", "--dir", scratch]
        row("import", run(*lrn, "import", "apache", root, "--name", "all"))
        Path(scratch, "one.yaml").write_text("rules: [{regex: '(.*)', to: 'https://a.example/$1'}]")
        run(*lrn, "index")
        asked = [(path, accept) for path, accept, status, _ in rows if status.startswith("3")]
        seconds = {}
        for name in ("one", "all"):
            server = lrn_serve(scratch, "--root", name, "--no-access-log")
            stack.callback(server.stop)
            for turn in ("first", "second"):
                started = time.perf_counter()
                for path, accept in asked:
                    server.get(path, Accept=accept)
                seconds[name, turn] = time.perf_counter() - started
                ratio = seconds[name, turn] / seconds["one", turn]
                row(
                    f"{name}, {turn} pass",
                    f"{1e6 * seconds[name, turn] / len(asked):.0f} µs",
                    f"{ratio:.2f}x",
                )


if __name__ == "__main__":
    time_apache(*sys.argv[2:]) if sys.argv[1] == "apache" else main(*sys.argv[1:])
