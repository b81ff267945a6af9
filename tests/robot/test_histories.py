"""Seeded runs of random edits, on one branch and on two that git merges."""

import copy
import random
from functools import partial
from urllib.parse import unquote

import pytest

from support.git import git as run_git
from support.pages import page, prose, reworded, section, stub


class Manual:
    """Pages of sections. Each section has a secret number, by which the test knows where it is."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.made = 0
        self.pages = {"index.html": [self.new_section()]}
        self.stubs = {}
        self.bin = []
        for _ in range(4):
            self.add_page()

    def new_section(self):
        self.made += 1
        number = f"{self.made}-{self.rng.random()}"
        return {"number": number, "heading": self.heading(), "text": prose(number, 80)}

    def heading(self):
        return prose(self.rng.random(), 4).rstrip(".")

    def free_path(self):
        path = self.rng.choice([path for n in range(40) if (path := f"node{n}.html") not in self.pages])
        self.stubs.pop(path, None)
        return path

    def add_page(self):
        self.pages[self.free_path()] = [self.new_section() for _ in range(self.rng.randint(1, 4))]

    def edit(self):
        rng = self.rng
        path, other = rng.choice(sorted(self.pages)), rng.choice(sorted(self.pages))
        sections = self.pages[path]
        at = rng.randrange(len(sections))
        action = rng.choice(
            ["add", "rename", "stub", "swap", "move", "split", "merge", "reword", "delete", "restore"]
        )
        if action == "add":
            self.add_page()
        elif action in ("rename", "stub"):
            new = self.free_path()
            self.pages[new] = self.pages.pop(path)
            self.stubs.update({path: new} if action == "stub" else {})
        elif action == "swap":
            self.pages[path], self.pages[other] = self.pages[other], sections
        elif action == "move" and at:
            self.pages[other].append(sections.pop(at))
        elif action == "split" and at:
            self.pages[path], self.pages[self.free_path()] = sections[:at], sections[at:]
        elif action == "merge" and path != other:
            self.pages[other] += self.pages.pop(path)
        elif action == "reword":
            sections[at] |= {
                "heading": self.heading(),
                "text": reworded(sections[at]["text"], 0.05, rng.random()),
            }
        elif action == "delete" and at:
            self.bin.append(sections.pop(at))
        elif action == "restore" and self.bin:
            sections.append(self.bin.pop())

    def files(self):
        def render(first, *rest):
            body = (section(s["heading"], id=f"s{n}", text=s["text"]) for n, s in enumerate(rest, 1))
            return page(first["heading"], *body, intro=first["text"])

        return {path: stub(to) for path, to in self.stubs.items()} | {
            p: render(*s) for p, s in self.pages.items()
        }

    def places(self):
        return {
            f"{path}#s{n}" if n else path: s["number"]
            for path, sections in self.pages.items()
            for n, s in enumerate(sections)
        }


def check(project, manual, meanings):
    """No name was dropped, none leads on to another, and every short name leads to its own content."""
    names, places = project.names(), manual.places()
    assert meanings.keys() <= names.keys()
    for name, record in names.items():
        target = unquote(record["target"])
        assert not target or (target in places and names[target]["state"] == "live"), record
        meaning = meanings.setdefault(name, places.get(target))
        if record["kind"] == "short" and not manual.stubs:
            assert places.get(target) == (meaning if meaning in places.values() else None), record


@pytest.mark.parametrize("seed", range(8))
def test_no_sequence_of_edits_drops_or_misleads_a_name(project, seed):
    manual, meanings = Manual(seed), {}
    for _ in range(10):
        if seed % 3:
            manual.stubs.clear()  # a stale stub rightly sends names to other content
        project.publish(manual.files())
        check(project, manual, meanings)
        committed = project.committed()
        project.build()
        assert project.committed() == committed
        if seed % 3 == 0:
            manual.stubs.setdefault("stub.html", "index.html")
            manual.stubs = {path: to for path, to in manual.stubs.items() if path not in manual.pages}
        for _ in range(3):
            manual.edit()


@pytest.fixture
def git(project):
    run = partial(run_git, project.home)
    project.file(".yaml").unlink()
    project.run("add", "DOCS", project.site)
    run("init", "--initial-branch=main")
    return run


def commit(git):
    git("add", "--all")
    git("commit", "--allow-empty", "--message=Build")


@pytest.mark.parametrize("seed", range(8))
def test_branches_that_both_built_are_reconciled(project, git, seed):
    manual, meanings = Manual(seed), {}
    project.publish(manual.files())
    check(project, manual, meanings)
    commit(git)
    git("branch", "other")
    published = set()
    branches = {"other": copy.deepcopy(manual), "main": manual}
    branches["other"].rng.seed(f"other {seed}")
    for name, branch in branches.items():
        git("checkout", name)
        for _ in range(4):
            branch.edit()
        branch.stubs.clear()
        project.publish(branch.files())
        published |= project.names().keys()
        commit(git)
    git("merge", "other", "--no-edit")

    merged = branches["other" if seed % 2 else "main"]
    project.publish(merged.files())
    check(project, merged, meanings)
    assert published <= project.names().keys()
    committed = project.committed()
    project.build()
    assert project.committed() == committed


def test_decisions_outlast_a_merge_with_a_branch_that_built_more(project, git):
    rest = {"index.html": page("Home"), "new.html": page("Fresh")}
    project.publish(rest | {"pigs.html": page("Pigs"), "cows.html": page("Cows")})
    commit(git)
    git("checkout", "-b", "other")
    for path in ("a.html", "b.html", "c.html"):
        project.publish(rest | {path: page("Pigs"), "x" + path: page("Cows")})
    commit(git)
    git("checkout", "main")
    project.publish(rest)
    project.run("bind", "DOCS", "pigs", "new.html")
    project.run("retire", "DOCS", "cows")
    commit(git)
    git("merge", "other", "--no-edit")
    project.publish(rest | {"c.html": page("Pigs"), "xc.html": page("Cows")})
    assert project.where("pigs", "pigs.html", "cows", "cows.html") == ["moved new.html"] * 2 + ["gone"] * 2


@pytest.mark.parametrize("main_page", ["a.html", "z.html"])
def test_a_name_that_both_branches_minted_stays_with_the_publishing_one(project, git, main_page):
    ours = {main_page: page("Ours", section("Setup", text=prose(1)))}
    theirs = {"m.html": page("Theirs", section("Setup", text=prose(2)))}
    home = {"index.html": page("Home")}
    project.publish(home)
    commit(git)
    git("checkout", "-b", "other")
    project.publish(home | theirs)
    commit(git)
    git("checkout", "main")
    project.publish(home | ours)
    commit(git)
    git("merge", "other", "--no-edit")
    assert "two branches minted setup" in project.publish(home | ours | theirs).stderr
    assert project.where("setup", "theirs/setup") == [f"live {main_page}#setup", "live m.html#setup"]
