import pytest

from support.pages import page
from support.project import Project


@pytest.mark.parametrize("name", ["2024", "NO", "null", "Élevage", "v1.2"])
def test_any_name_works_for_an_infostructure_a_folder_and_a_pin(tmp_path, name):
    project = Project(tmp_path, name)
    project.file(".yaml").unlink()
    (project.home / name).mkdir()
    (project.home / name / "a.html").write_text(page("A"))
    project.run("add", name, project.home / name)
    with project.file(".yaml").open("a") as settings:
        settings.write(f"names:\n  {name}: a.html\n")
    project.build("--strict")
    assert project.where(name) == "live a.html"


def test_add_writes_a_base_relative_to_the_settings_and_never_overwrites(project, monkeypatch):
    monkeypatch.chdir(project.root)
    project.run("add", "NEW", "site")
    assert "base: ../site\n" in (project.home / "NEW.yaml").read_text()
    assert "*.names merge=union" in (project.home / ".gitattributes").read_text()
    assert "NEW already exists" in project.run("add", "new", "site", status=2).stderr
    assert "is not a folder" in project.run("add", "OTHER", "sight", status=2).stderr
    assert "cannot name an infostructure" in project.run("add", "../up", "site", status=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_read_the_same_however_they_were_saved(project, encoding):
    project.write({"été.html": page("Summer"), "private/a.html": page("Secret")})
    text = "---\r\nbase: ..\\site  \r\n\r\nexclude: private\\**\r\nlinks:\r\nnames:\r\n  Été: /été.html\r\n"
    project.file(".yaml").write_bytes(text.encode(encoding))
    project.build("--strict")
    assert project.where("Été") == "live été.html"
    assert set(project.targets("path")) == {"été.html"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("exlude: [a]", "2: `exlude` is not a setting. Did you mean exclude?"),
        ("Publish: all", "2: `Publish` is not a setting. Did you mean publish?"),
        ("publish: market", "2: `publish` is all or marked, not market. Did you mean marked?"),
        (
            "links:\n  Seeds:\n    lrn: http://s.example/lrn/S\n    wass: x",
            "5: `links.Seeds.wass` is not a setting. Did you mean was?",
        ),
        ("links:\n  Seeds: {was: 'http://s.example/'}", "3: `links.Seeds` needs `lrn`"),
        ("links:\n  Seeds: seeds.example/lrn", "3: `links.Seeds`: 'seeds.example/lrn' is not a URL"),
        ("site: docs.example", "2: `site`: 'docs.example' is not a URL"),
        ("names:\n  A: a.html\n  A: b.html", "4: `A` is already set on line 3"),
        ("names:\n  A: ../secret.html", "3: `names.A`: '../secret.html' is not a path below the base"),
        ("names:\n  A: javascript:alert(1)", "3: `names.A`: 'javascript:alert(1)' is not a path"),
        ("names:\n  A: #top", "3: `names.A`: the target is missing"),
        ("names:\n  2024: /.git/x", "3: `names.2024`"),
        ("names: [a, b]", "2: `names` must be lines of `key: value`"),
        ("start:\n  - a.html\n  - {b: c}", "4: `start` must be one line of text"),
        ("exclude: [*.bak]", "2: this is not valid YAML"),
        ("names:\n\tA: a.html", "3: this is not valid YAML"),
        ("watch: {every: often}", "2: `watch.every`: 'often' is not a length of time"),
        ("version: 2", "2: `version`: this WebLinker reads settings up to version 1"),
        ("a: &a [[x]]\nb: [*a, *a]", "2: an alias may stand only for"),
        ("a: " + "[" * 5000 + "]" * 5000, " settings nest at most 16 deep"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_explained_with_its_line(project, text, message):
    project.configure(text)
    assert f"DOCS.yaml:{message}" in project.build(status=2).stderr


def test_settings_in_a_legacy_encoding_are_refused_with_the_line(project):
    project.file(".yaml").write_bytes("base: ../site\nnames: {Été: a.html}".encode("latin-1"))
    assert "DOCS.yaml:2: this is not UTF-8 text. Save it as UTF-8." in project.build(status=2).stderr


def test_names_alone_need_neither_a_base_nor_a_build(project):
    project.file(".yaml").write_text("names:\n  Weather: https://met.example/today\n")
    assert project.json("resolve", "DOCS", "weather")[0]["target"] == "https://met.example/today"
    project.build("--strict")


def test_a_misspelt_infostructure_or_name_gets_near_ones(project):
    project.publish({"pigs.html": page("Pigs")})
    assert "Did you mean DOCS?" in project.run("names", "DOSC", status=2).stderr
    assert "Try pigs" in project.run("resolve", "DOCS", "pgis", status=1).stderr
