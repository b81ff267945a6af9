"""What a release stored opens whole today.

Each folder of `released/` was written by the commit that it is named after, and is never edited. Its
`answers.json` has what that commit's commands printed. The watched site was at 127.0.0.1:9.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support.project import Project, snapshot

RELEASES = [folder for folder in (Path(__file__).parent / "released").iterdir() if folder.is_dir()]


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def released(request, tmp_path, monkeypatch):
    project = Project(tmp_path)
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    (project.home / ".data").mkdir()
    (tmp_path / "weblinker.sqlite").rename(project.home / ".data/weblinker.sqlite")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LRN_USER", "author")
    return project


def test_every_command_answers_as_the_release_did(released):
    for command, rows in json.loads((released.root / "answers.json").read_text()).items():
        today = released.json(*command.split())
        assert [{key: new[key] for key in old} for old, new in zip(rows, today, strict=True)] == rows


def test_a_build_changes_no_page_and_only_adds_columns_to_the_table(released):
    def rows():
        return [
            line.split(b"\t") for file in released.committed() for line in file.splitlines() if b"\t" in line
        ]

    before, pages = rows(), snapshot(released.site)
    released.build()
    assert snapshot(released.site) == pages
    assert released.file(".prints").read_text().startswith("# weblinker prints 2\n")
    for old, new in zip(before, rows(), strict=True):
        assert old[:7] == new[: len(old[:7])]
        assert set(old) <= set(new)


def test_its_fingerprints_still_follow_content(released):
    text = released.read("animals.html").replace("water-fowl", "s2").replace("Water fowl", "Waders")
    (released.site / "animals.html").unlink()
    released.write({"stock.html": text})
    released.run("build", status=None)
    assert released.where("ducks") == "moved stock.html#s2"


def test_the_copy_of_a_link_that_is_down_is_served(released, serve):
    [name] = released.targets("link")
    answer = serve().get(f"/lrn/DOCS/{name}")
    assert answer.status == 200
    assert "Forecast" in answer.text


def test_a_file_that_the_release_did_not_read_is_no_news_once_it_is_read(released):
    def checksums():
        with closing(sqlite3.connect(released.home / ".data/weblinker.sqlite")) as database:
            return {
                url.rpartition("/")[2]: sum
                for url, sum in database.execute("SELECT url, checksum FROM targets")
            }

    before = checksums()
    released.run("track", "--seen")
    assert before["rain.json"]
    assert checksums() == before | {"rain.json": ""}
