"""The shell steps of deploy/github-workflow.yml, with a bare repository for GitHub."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest
import yaml

from support import REPOSITORY
from support.git import commit, git
from support.pages import links, page, section
from support.project import Project
from support.servers import BIN

TEXT = (REPOSITORY / "deploy/github-workflow.yml").read_text()
WORKFLOW = yaml.safe_load(TEXT)
TABLE = "infostructures/DOCS.names"
GH = """#!/bin/sh
case "$2" in
  list) cat "$0.log" 2>/dev/null || true ;;
  create) echo "$@" >> "$0.log" ;;
esac
"""
PROTECTION = '#!/bin/sh\n[ "$1" != refs/heads/main ] || [ -z "$GITHUB_ACTIONS" ]\n'


def write_program(file, text):
    file.parent.mkdir(exist_ok=True)
    file.write_text(text)
    file.chmod(0o755)


class GitHub:
    def __init__(self, root):
        self.root, self.origin = root, root / "origin.git"
        git(root, "init", "--bare", "--initial-branch=main", self.origin)
        git(root, "clone", self.origin, "author")
        self.author = Project(root / "author", site="pages")
        self.author.configure(base="../build/html")
        (self.author.root / ".gitignore").write_text("build\n")
        write_program(root / "bin/gh", GH)
        write_program(root / "bin/pip", '#!/bin/sh\n[ -n "$2" ]\n')
        self.push(
            {"index.html": page("Farm", links("pigs.html")), "pigs.html": page("Pigs", section("Sties"))}
        )

    def push(self, pages):
        self.author.replace(pages)
        commit(self.author.root)
        if git(self.origin, "branch"):
            git(self.author.root, "pull", "--rebase", "origin", "main")
        git(self.author.root, "push", "origin", "HEAD:main")

    def run(self, job, generate="true", fails_at=None):
        """Runs a job in a fresh clone, and returns the site that it leaves."""
        clone = Path(tempfile.mkdtemp(dir=self.root))
        git(clone, "clone", self.origin, ".")
        environment = os.environ | WORKFLOW["env"] | {"GITHUB_ACTIONS": "true"}
        environment["GITHUB_STEP_SUMMARY"] = str(self.root / "summary.md")
        environment["PATH"] = os.pathsep.join([str(self.root / "bin"), str(BIN), os.environ["PATH"]])
        environment["GENERATE"] = f"mkdir build; cp -r pages build/html; {generate}"
        for step in (step for step in WORKFLOW["jobs"][job]["steps"] if "run" in step):
            shell = ["bash", "-o", "pipefail"] if step.get("shell") == "bash" else ["bash"]
            command, variables = [*shell, "-ec", step["run"]], environment | step.get("env", {})
            done = subprocess.run(command, cwd=clone, env=variables, capture_output=True, text=True)
            if done.returncode:
                assert fails_at, done.stdout + done.stderr
                assert fails_at in step["run"], done.stdout + done.stderr
                return None
        assert not fails_at
        return clone / WORKFLOW["env"]["SITE"]

    def table(self, branch="main"):
        has_table = git(self.origin, "ls-tree", branch, TABLE)
        return git(self.origin, "show", f"{branch}:{TABLE}") if has_table else ""

    def pull_requests(self):
        log = self.root / "bin/gh.log"
        return log.read_text().splitlines() if log.exists() else []


@pytest.fixture
def github(tmp_path):
    return GitHub(tmp_path)


RENAMED = {"index.html": page("Farm", links("swine.html")), "swine.html": page("Pigs", section("Sties"))}


def test_it_needs_nothing_that_a_fork_lacks_and_deploys_whatever_became_of_the_table():
    assert not re.search(r"\b(vars|secrets)\.\w", TEXT)
    assert "!cancelled()" in WORKFLOW["jobs"]["deploy"]["if"]


def test_an_open_main_gets_the_table(github):
    github.run("names")
    assert "pigs.html#sties" in github.table()
    head = git(github.origin, "rev-parse", "main")
    github.run("names")
    assert (git(github.origin, "rev-parse", "main"), github.pull_requests()) == (head, [])

    github.push(RENAMED)
    github.run("check")
    github.run("check", generate="echo '<a href=nope.html>' >> build/html/index.html", fails_at="lrn check")
    github.run("check", generate="rm build/html/swine.html", fails_at="--strict")
    assert "DOCS: 1 decision (1 lost, 0 unsure)" in (github.root / "summary.md").read_text()
    assert "swine.html" in (github.run("deploy") / "pigs.html").read_text()


def test_a_protected_main_gets_one_pull_request_and_is_deployed_meanwhile(github):
    write_program(github.origin / "hooks/update", PROTECTION)
    github.run("names")
    assert (github.table(), "pigs.html#sties" in github.table("weblinker-names")) == ("", True)
    assert (github.run("deploy") / "pigs.html").exists()

    github.push(RENAMED)
    github.run("names")
    assert len(github.pull_requests()) == 1
    git(github.origin, "update-ref", "refs/heads/main", "weblinker-names")  # it is merged

    github.push({"index.html": page("Farm", links("hogs.html")), "hogs.html": RENAMED["swine.html"]})
    site = github.run("deploy", generate=f"echo '{page('Goats')}' > build/html/goats.html")
    assert "hogs.html" in (site / "swine.html").read_text()
    assert "goats" not in (site / "lrn/DOCS/frags-all.txt").read_text()


def test_a_main_that_has_moved_on_is_left_to_the_next_run(github):
    meanwhile = "git -c user.name=A -c user.email=a@agri.test commit --allow-empty -m More; git push"
    github.run("names", generate=f"{meanwhile}; git reset --hard HEAD~")
    assert (github.table(), github.pull_requests()) == ("", [])
