"""Replays a project's commits as pull requests, and prints the report of each that `--strict` would fail.

    python benchmarks/replay.py REPOSITORY 'mkdocs build -q' site --commits 40 -- docs mkdocs.yml

The command is run in a clone at each commit that changed those paths, and writes the pages into the folder.
After a red one, its losses are retired, as its author would have to decide them.
"""

import argparse
import json
import subprocess
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import BIN, row, run


def replay(clone: Path, home: Path, commits: list[str], command: str, output: str) -> Counter[str]:
    lrn, counts = [BIN / "lrn", "--dir", home], Counter()

    def table() -> list[bytes]:
        return [file.read_bytes() for file in sorted(home.glob("DOCS.*s"))]

    for commit in commits:
        run("git", "-C", clone, "checkout", "--quiet", "--force", commit.split()[0], statuses=(0,))
        subprocess.run(command, shell=True, cwd=clone, check=True, capture_output=True)
        if not home.exists():
            run(*lrn, "add", "DOCS", clone / output)
            run(*lrn, "build")
            continue
        before = table()
        check = [*lrn, "build", "--dry-run", "--strict", "--format", "markdown"]
        checked = subprocess.run(check, capture_output=True, text=True)
        run(*lrn, "build")
        items = list(map(json.loads, run(*lrn, "review", "DOCS", "--json").output.splitlines()))
        answers = "".join("r\n" if item["state"] == "lost" else "a\n" for item in items)
        subprocess.run([*lrn, "review", "DOCS"], input=answers, capture_output=True, text=True, check=True)
        has_changed = table() != before
        counts.update(commits=1, red=checked.returncode, decisions=len(items), table_commits=int(has_changed))
        row(commit[:46], "red" if checked.returncode else "", "table" if has_changed else "")
        if items or checked.returncode:
            print(checked.stdout)
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("repository", "command", "output"):
        parser.add_argument(name)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--commits", type=int, default=20)
    options = parser.parse_intermixed_args()
    with TemporaryDirectory() as scratch:
        clone = Path(scratch, "clone")
        run("git", "clone", "--quiet", options.repository, clone, statuses=(0,))
        log = [
            "log",
            "--first-parent",
            "--reverse",
            "--format=%h %as %s",
            f"--max-count={options.commits + 1}",
        ]
        commits = run("git", "-C", clone, *log, "--", *options.paths).output.splitlines()
        print(dict(replay(clone, Path(scratch, "home"), commits, options.command, options.output)))
