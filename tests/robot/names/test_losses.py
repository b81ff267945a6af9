"""Accidents that would cost published names."""

import pytest

import weblinker
from support.faults import at_each_write, fill_disk
from support.git import commit, git
from support.pages import page, prose, reworded, section
from support.project import snapshot

SITE = {"index.html": page("Home"), "pigs.html": page("Pigs", section("Feeding"))}


def manual(word, pages=20):
    return {f"{word}{n}.html": page(f"{word} {n}", section(f"On {word} {n}")) for n in range(pages)}


def test_another_site_in_the_bases_place_stops_the_build(project):
    project.publish(manual("pig"))
    before = project.committed()
    complaint = project.publish(manual("tax"), status=2).stderr
    assert "would lose 80 of 80 names" in complaint
    with pytest.raises(weblinker.LrnError, match="--allow-loss"):
        weblinker.build("DOCS", directory=project.home)
    assert project.committed() == before
    project.build("--allow-loss")
    assert project.where("pig0.html", "tax0.html") == ["lost", "live tax0.html"]


@pytest.mark.parametrize(
    ("pages", "kept", "settings"), [(9, 0, ""), (20, 3, ""), (20, 20, "exclude: [pig*]")]
)
def test_a_small_site_a_smaller_loss_and_an_exclusion_do_not(project, pages, kept, settings):
    project.publish(manual("pig", pages))
    project.configure(settings)
    project.publish(manual("pig", kept) | manual("tax"))


@pytest.mark.parametrize("choice", ["keep", "forget"])
def test_names_that_a_revert_took_are_missed(project, choice):
    git(project.root, "init")
    project.publish(SITE)
    commit(project.root)
    project.publish({"index.html": SITE["index.html"], "swine.html": SITE["pigs.html"]})
    commit(project.root)
    git(project.root, "revert", "--no-edit", "HEAD")
    for _ in range(2):
        complaint = project.build("--strict", status=1).stderr
        assert "published names have vanished" in complaint
        assert "swine.html" in complaint
    project.build("--vanished", choice, "--strict")
    commit(project.root)
    project.build("--strict")
    if choice == "keep":
        assert project.where("swine.html", "swine.html#feeding") == [
            "moved pigs.html",
            "moved pigs.html#feeding",
        ]
    else:
        assert "swine.html" not in project.names()


def test_doubt_outlasts_a_build_without_the_page(project):
    text = prose("Breeds")
    project.publish(SITE | {"a/a.html": page("Cows", section("Fodder", text=text))})
    later = SITE | {"a/a.html": page("Cows", section("Rations", text=reworded(text, 0.4)))}
    project.publish(later)
    unsure = project.json("review", "DOCS")
    assert unsure
    project.publish(SITE)
    project.publish(later)
    why = "it follows content that an earlier build was unsure of"
    assert project.json("review", "DOCS") == [
        item | {"why": why, "reason": item["reason"].replace(item["why"], why)} for item in unsure
    ]


@pytest.fixture
def lost(project):
    project.configure("site: https://agri.test/docs/\nlrn: https://go.agri.test/d")
    project.publish(SITE | {"old.html": page("Old")})
    project.publish(SITE)
    return project


@pytest.mark.parametrize(
    "target",
    [
        "https://go.agri.test/d/feeding",
        "https://go.agri.test/d/?name=feeding",
        "http://agri.test/docs/pigs.html#feeding",
        "/lrn/DOCS/feeding",
        "http://localhost:8000/lrn/DOCS/pigs.html#feeding",
    ],
)
def test_an_address_of_this_site_means_that_place(lost, target):
    lost.run("bind", "DOCS", "old.html", target)
    lost.publish({"index.html": SITE["index.html"], "swine.html": SITE["pigs.html"]})
    assert lost.where("old.html") == "moved swine.html#feeding"


@pytest.mark.parametrize(
    ("name", "target", "cause"),
    [
        ("feeding", "https://go.agri.test/d/feeding", "is feeding itself"),
        ("old", "https://go.agri.test/d/old", "the site has no"),
        ("old", "https://go.agri.test/d/feding", "Did you mean feeding"),
        ("old", "http://127.0.0.1:8001/view/0123456789abcdefghijkl/DOCS/pigs.html", "address of the console"),
        ("old", "https://ann:secret@other.test/", "holds a password"),
        ("old", "pigs.html#:~:text=no%20such%20words", "the site has no"),
    ],
)
def test_a_binding_that_would_lead_nowhere_is_refused(lost, name, target, cause):
    before = lost.committed()
    assert cause in lost.run("bind", "DOCS", name, target, status=2).stderr
    assert lost.committed() == before


@pytest.mark.parametrize(
    ("new", "cause"), [("swine", "Give swine.html"), ("https://agri.test/swine.html", "is a URL")]
)
def test_a_move_does_not_unmake_a_page(project, new, cause):
    project.publish(SITE)
    assert cause in project.run("move", "DOCS", "pigs.html", new, status=2).stderr
    assert snapshot(project.site).keys() == SITE.keys()


def test_a_move_before_the_first_build_forwards(project):
    project.write(SITE)
    project.run("move", "DOCS", "pigs.html", "swine.html")
    assert project.where("pigs.html") == "moved swine.html"
    project.publish({"index.html": SITE["index.html"], "swine.html": SITE["pigs.html"]}, "--strict")
    project.publish({"index.html": SITE["index.html"], "hogs.html": SITE["pigs.html"]}, "--strict")
    assert project.where("pigs.html") == "moved hogs.html"


@pytest.mark.parametrize("name", ["DOCS", "NEW"])
def test_an_import_on_a_full_disk_is_all_or_nothing(project, tmp_path, name):
    project.publish(SITE)
    (source := tmp_path / "_redirects").write_text(
        "/old.html /pigs.html 301\n/blog/* https://blog.test/:splat 302\n"
    )
    command = ["import", "netlify", source, "--name", name]

    def lasting():
        return {path: data for path, data in snapshot(project.home).items() if not path.startswith(".")}

    def prepare():
        for path in lasting().keys() - before.keys():
            (project.home / path).unlink()
        for path, data in before.items():
            (project.home / path).write_bytes(data)

    before = lasting()
    project.run(*command)
    after = lasting()
    for _ in at_each_write(fill_disk, project, prepare, *command):
        assert lasting() in (before, after)
