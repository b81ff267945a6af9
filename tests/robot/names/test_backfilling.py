"""`lrn backfill`."""

import shlex
import sys

import pytest

from support.git import commit, git
from support.pages import page, prose, reworded, section
from support.project import snapshot

HOME = {"index.html": page("Home")}


def drifting(steps):
    """A page that is moved, retitled and reworded again and again, until nothing of the first is left."""
    text = prose("pigs", 200)
    for step in range(steps):
        text = reworded(text, 0.2, seed=step)
    return HOME | {f"node{steps}.html": page(prose(steps, 2), intro=text)}


@pytest.fixture
def edition(project):
    def write(name, files):
        other = project.sibling(name)
        other.file(".yaml").unlink()
        other.write(files)
        return other.site

    return write


def test_gradual_change_is_followed_from_edition_to_edition(project, edition):
    project.publish(drifting(9))
    folders = [edition(f"v{step}", drifting(step)) for step in range(9)]
    alone = project.json("backfill", "DOCS", folders[0], "--dry-run")
    assert [row["event"] for row in alone] == ["lost", "summary"]
    events = project.json("backfill", "DOCS", *folders)
    assert {row["name"]: row["target"] for row in events if row["event"] == "moved"} == {
        f"node{step}.html": "node9.html" for step in range(9)
    }


def test_no_published_name_changes_and_the_new_ones_keep_following(project, edition):
    pigs = page("Pigs", section("Feeding"))
    project.publish(HOME | {"b.html": pigs, "news.html": page("News")})
    before = project.file(".names").read_text().splitlines()
    old = edition("v1", HOME | {"a.html": pigs, "news.html": page("Olds"), "gone.html": page("Gone")})
    project.run("backfill", "DOCS", old)
    assert set(before[1:]) <= set(project.file(".names").read_text().splitlines())
    assert project.where("a.html#feeding", "gone.html") == ["moved b.html#feeding", "lost"]
    filled = project.committed()
    project.run("backfill", "DOCS", old)
    project.build("--strict")
    assert project.committed() == filled
    project.publish(HOME | {"c.html": pigs, "news.html": page("News")}, "--strict")
    assert project.where("a.html", "a.html#feeding") == ["moved c.html", "moved c.html#feeding"]
    project.run("bind", "DOCS", "a.html", "news.html")
    assert project.where("a.html", "b.html") == ["moved news.html", "moved c.html"]


def test_an_old_address_with_a_candidate_is_reviewed_but_fails_no_build(project, edition):
    project.publish(HOME | {"b.html": page("Keeping bees and wasps", intro=prose(1))})
    project.run("backfill", "DOCS", edition("v1", HOME | {"a.html": page("Keeping bees", intro=prose(2))}))
    project.build("--strict")
    [question] = project.json("review", "DOCS")
    assert (question["name"], question["candidates"][0]["target"]) == ("a.html", "b.html")
    project.run("review", "DOCS", input="1\n")
    assert project.where("a.html") == "moved b.html"


def test_what_was_private_or_forgotten_does_not_come_back(project, edition):
    old = HOME | {"plans.html": page("Plans"), "secret.html": page("Secret")}
    project.configure("exclude: [secret.html]")
    project.publish(old)
    project.publish(HOME)
    project.run("forget", "DOCS", "plans.html")
    draft = page("Draft", head='<meta name="robots" content="noindex">')
    project.run("backfill", "DOCS", edition("v1", old | {"draft.html": draft}))
    assert list(project.targets("path")) == ["index.html"]


@pytest.fixture
def history(project, monkeypatch):
    """Sources with a generator, tagged at each move of their one page."""
    script = "import shutil, sys; shutil.copytree('pages', 'out')"
    git(project.root, "init")
    (project.root / "pages").mkdir()
    for tag, name in {"v1.9": "a", "v1.10rc1": "b", "v1.10": "broken", "v2.0": "c"}.items():
        git(project.root, "rm", "-rq", "--ignore-unmatch", "pages")
        (project.root / "pages").mkdir(exist_ok=True)
        (project.root / f"pages/{name}.html").write_text(page("Pigs"))
        (project.root / "make.py").write_text("raise SystemExit('no theme')" if name == "broken" else script)
        commit(project.root)
        git(project.root, "tag", tag)
    project.publish(HOME | {"today.html": page("Pigs")})
    monkeypatch.chdir(project.root)
    return project


def test_editions_are_generated_from_tags_and_the_work_tree_is_left_alone(history):
    def outside_home():
        return {
            path: data
            for path, data in snapshot(history.root).items()
            if not path.startswith("infostructures")
        }

    before = outside_home()
    run = ["--run", f"{shlex.quote(sys.executable)} make.py", "--output", "out"]
    result = history.run("backfill", "DOCS", "--git", "v*", *run, status=1)
    assert "v1.10: was left out: the command exited with 1: no theme" in result.stderr
    assert history.where("a.html", "b.html", "c.html") == ["moved today.html"] * 3
    assert outside_home() == before


def test_committed_pages_need_no_command(history):
    history.run("backfill", "DOCS", "--git", "v1.*", "--output", "pages")
    assert history.where("a.html", "broken.html") == ["moved today.html"] * 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "there is no nowhere"),
        (["--git", "x*"], "no tag matches"),
        (["--git", "v2.0", "--run", "true"], "--run needs --output"),
        (["--git", "v2.0", "--run", "true", "--output", "out"], "wrote no folder out"),
        (["--git", "v2.0", "--run", "true", "--output", ".."], "outside the repository"),
        (["make.py"], "this is no archive"),
    ],
)
def test_a_mistake_changes_nothing(history, arguments, cause):
    before = history.committed()
    assert cause in history.run("backfill", "DOCS", *arguments, status=2).stderr
    assert history.committed() == before
