"""What a rebuild may and may not do to the committed files."""

import os
import pty
import random
import shutil
import sqlite3
import subprocess
from contextlib import closing
from functools import partial

import pytest

from lrn_core import limits
from lrn_core.home import Infostructure
from lrn_robot.build import Options, build
from lrn_robot.names.store import Store
from lrn_robot.site import folder
from lrn_robot.site.page_cache import packed
from support.pages import links, page, section, stub
from support.project import Project, snapshot
from support.servers import BIN

SITE = {
    "index.html": page("Home", links("pigs.html", "cows.html")),
    "pigs.html": page("Pigs", section("Feeding"), section("Scraps", rank=3), section("Housing")),
    "cows.html": page("Cows", section("Milking")),
}
WITHOUT_COWS = {path: text for path, text in SITE.items() if path != "cows.html"}


def test_a_build_that_finds_nothing_new_touches_nothing(project):
    project.publish(SITE)
    before = project.committed(), project.file(".names").stat().st_mtime_ns
    shutil.rmtree(project.home / ".cache")
    project.build("--strict")
    assert (project.committed(), project.file(".names").stat().st_mtime_ns) == before


def test_what_vanished_is_lost_and_reported_until_it_is_decided(project):
    project.publish(SITE)
    published = set(project.names())
    result = project.publish(WITHOUT_COWS)
    assert "cows.html, cows: “Cows”, last at cows.html, with 1 more section" in result.stdout
    assert set(project.names()) == published
    assert project.where("cows", "cows.html", "milking", "cows.html#milking") == ["lost"] * 4
    project.build("--strict", status=1)
    project.run("retire", "DOCS", "cows.html*")
    project.build("--strict")


@pytest.mark.parametrize("harm", [shutil.rmtree, lambda site: (shutil.rmtree(site), site.mkdir())])
def test_a_missing_or_empty_base_stops_the_build(project, harm):
    project.publish(SITE)
    before = project.committed()
    harm(project.site)
    assert "DOCS.yaml:1: the base" in project.build(status=2).stderr
    assert project.committed() == before


@pytest.mark.parametrize(
    ("harm", "reason"),
    [
        (lambda file: file.write_bytes(b""), "it is empty"),
        (lambda file: (file.unlink(), file.symlink_to("nowhere")), "a symbolic link to nothing"),
        (lambda file: os.truncate(file, limits.PAGE_BYTES + 1), "over the limit of 64 MB"),
    ],
)
def test_a_page_that_cannot_be_read_keeps_its_names(project, harm, reason):
    project.publish(SITE)
    before = project.committed()
    harm(project.site / "cows.html")
    assert reason in project.build().stderr
    assert project.committed() == before


def test_a_page_that_becomes_unnamed_keeps_the_names_it_had(project):
    project.publish(SITE)
    before = project.committed()
    project.configure("unnamed: [cows.html]")
    project.build("--strict")
    assert project.committed() == before


def test_a_dry_run_reports_and_writes_nothing(project):
    project.publish(SITE)
    project.replace(WITHOUT_COWS | {"new.html": page("New", links("lrn:DOCS#pigs"))})
    before = snapshot(project.root)
    summary = project.json("build", "--dry-run", "--strict", status=1)[-1]
    assert (summary["new"], summary["lost"], summary["links_rewritten"]) == (2, 4, 1)
    assert snapshot(project.root) == before


def test_a_frozen_build_rebinds_but_mints_nothing(project):
    project.publish(SITE)
    before, published = project.committed(), set(project.names())
    project.publish(SITE | {"new.html": page("New", section("Fresh"))}, "--frozen")
    assert project.committed() == before
    project.publish(WITHOUT_COWS | {"cattle.html": SITE["cows.html"]}, "--frozen")
    assert set(project.names()) == published
    project.build()
    assert project.where("milking", "cattle.html") == ["moved cattle.html#milking", "live cattle.html"]


def test_one_broken_infostructure_does_not_stop_the_others(project):
    project.sibling("ABSENT")
    project.write(SITE)
    result = project.run("build", status=2)
    assert "ABSENT.yaml:1" in result.stderr
    assert "DOCS: 3 pages" in result.stdout


def test_without_fingerprints_a_name_stays_only_where_its_heading_did(project):
    project.publish(SITE)
    project.file(".prints").unlink()
    result = project.publish(SITE | {"cows.html": page("Hens", section("Eggs", id="milking"))})
    assert "DOCS.prints: is missing" in result.stderr
    assert project.where("feeding", "cows", "milking") == ["live pigs.html#feeding", "lost", "lost"]


def test_a_missing_table_is_not_taken_for_a_first_build(project):
    project.publish(SITE)
    project.file(".names").unlink()
    assert "DOCS.names: the file is missing" in project.build(status=2).stderr


def test_a_lost_path_is_served_again_when_its_file_returns_unnamed(project):
    project.publish(SITE)
    project.publish(WITHOUT_COWS)
    project.configure("unnamed: [cows.html]")
    project.publish(SITE)
    assert project.where("cows.html") == "live cows.html"


@pytest.mark.parametrize("suffix", [".names", ".prints"])
def test_a_table_reads_the_same_reordered_doubled_and_with_crlf(project, suffix):
    project.publish(SITE)
    before = project.committed()
    lines = project.file(suffix).read_bytes().splitlines() * 2 + [b""]
    random.Random(1).shuffle(lines)
    project.file(suffix).write_bytes(b"\xef\xbb\xbf" + b"\r\n".join(lines))
    project.build("--strict")
    assert project.committed() == before


@pytest.mark.parametrize("suffix", [".names", ".prints"])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda lines: [*lines[:2], b"<<<<<<< HEAD", *lines[2:]], ":3: a merge left conflict markers"),
        (lambda lines: lines[:4], ":4: the file was cut short"),
        (lambda lines: [lines[0][:-1] + b"9", *lines[1:]], ":1: this file has format 9"),
        (lambda lines: [lines[0], b"junk\tjunk", *lines[1:]], ":2: this line is not"),
        (lambda lines: [lines[0], b"caf\xe9", *lines[1:]], ":2: this is not UTF-8"),
        (lambda lines: [], ":1: the line `# weblinker"),
    ],
)
def test_a_damaged_table_is_refused_and_left_alone(project, suffix, damage, message):
    project.publish(SITE)
    project.file(suffix).write_bytes(b"\n".join(damage(project.file(suffix).read_bytes().splitlines())))
    before = project.committed()
    assert f"DOCS{suffix}{message}" in project.build(status=2).stderr
    assert project.committed() == before


def test_a_full_disk_changes_neither_file(project):
    project.publish(SITE)
    before = project.committed()
    project.write({"hens.html": page("Hens", *(section(f"Egg {n}") for n in range(50)))})
    command = ["sh", "-c", 'ulimit -f 8; exec "$@"', "sh", BIN / "lrn", "--dir", project.home, "build"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "No name was changed" in result.stderr
    assert project.committed() == before


def test_a_second_writer_is_told_who_holds_the_lock(project, monkeypatch):
    project.publish(SITE)
    monkeypatch.setattr(limits, "LOCK_SECONDS", 0.1)
    with Store(Infostructure(project.home, "DOCS")).locked("review"):
        message = project.build(status=2).stderr
    assert "`lrn review`" in message
    assert f"process {os.getpid()}" in message


def test_progress_shows_on_a_terminal_and_only_there(project):
    assert project.publish(SITE).stderr == ""
    screen, terminal = pty.openpty()
    command = [BIN / "lrn", "--dir", project.home, "build"]
    subprocess.run(
        command, stdout=subprocess.DEVNULL, stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True
    )
    assert b"Checking links" in os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)


def test_the_cache_never_changes_what_a_build_does(project, tmp_path_factory):
    rng, twin = random.Random(3), Project(tmp_path_factory.mktemp("twin"))
    files = {
        "index.html": page("Home", links("lrn:Other#x", "a.pdf", "lrn:DOCS#b")),
        "b.html": page("B"),
        "a.pdf": "1",
    }

    def edits(both, turn):
        return [
            lambda: None,
            lambda: None,
            lambda: both.write(files),
            lambda: both.write({"b.html": page("B", section(f"Part {turn}"))}),
            lambda: both.write({"a.pdf": str(turn), f"empty{turn}.html": ""}),
            lambda: both.configure("unnamed: [b.html]" * (turn % 2)),
            lambda: both.sibling("Other").configure(f"lrn: /o{turn}\nnames: {{x: 'https://x.test/'}}"),
            lambda: both.run("forget", "DOCS", "a.pdf"),
        ]

    for both in (project, twin):
        both.publish(files, status=None)
    for turn in range(20):
        choice, results = rng.randrange(8), []
        shutil.rmtree(twin.home / ".cache")
        for both in (project, twin):
            edits(both, turn)[choice]()
            results.append((both.build("--json", status=None).stdout, both.committed(), snapshot(both.site)))
        assert results[0] == results[1], turn


def test_only_pages_whose_bytes_changed_are_read_again(project, monkeypatch):
    files = {"index.html": page("Farm"), "pigs.html": page("Pigs")}
    project.publish(files)
    project.write(files | {"pigs.html": page("Pigs", section("Feeding"))})
    read, real = [], folder.read_page
    monkeypatch.setattr(folder, "read_page", lambda data, *rest: read.append(data) or real(data, *rest))
    project.build()
    assert read == [project.read("pigs.html").encode()]
    assert project.where("feeding") == "live pigs.html#feeding"


class Trap:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return open, (str(self.file), "w")


@pytest.mark.parametrize("damage", ["no database", "no text", "no page", "a program"])
def test_a_damaged_cache_of_pages_changes_nothing_and_runs_nothing(project, damage):
    project.publish({"index.html": page("Farm", section("Hens"))})
    file, sign = project.home / ".cache/DOCS.pages", project.root / "ran"
    with closing(sqlite3.connect(file)) as cache, cache:
        cache.execute("UPDATE pages SET page = ?", [b"x" if damage == "no page" else packed(Trap(sign))])
    if damage == "no database":
        file.write_bytes(b"x" * 4096)
    elif damage == "no text":
        file.write_bytes(file.read_bytes().replace(b"sqlite_auto", b"sqlite_a\xf5to"))
    project.write({"pigs.html": page("Pigs")})
    project.build("--strict")
    assert (project.where("hens", "pigs"), sign.exists()) == (
        ["live index.html#hens", "live pigs.html"],
        False,
    )


def test_a_site_that_is_read_on_several_cores_gets_the_same_names(project):
    filler = f"<!-- {'x' * 200_000} -->"
    project.write(
        {f"p{n}.html": page(f"Page {n}", section("Notes"), filler, links("nope.html")) for n in range(30)}
    )
    outcomes = []
    for cores in (os.sched_getaffinity(0), {min(os.sched_getaffinity(0))}):
        for suffix in (".names", ".prints"):
            project.file(suffix).unlink(missing_ok=True)
        said = [
            subprocess.run(
                [BIN / "lrn", "--dir", project.home, command, "DOCS", "--json"],
                capture_output=True,
                preexec_fn=partial(os.sched_setaffinity, 0, cores),
            ).stdout
            for command in ("build", "check")
        ]
        outcomes.append((said, project.committed()))
    assert outcomes[0] == outcomes[1]
    assert outcomes[0][0][1].count(b"no such file") == 30


def test_a_stub_may_lead_to_a_page_of_a_file(project):
    project.publish(SITE)
    project.publish(SITE | {"cows.html": stub("cows.pdf#page=2"), "cows.pdf": "%PDF"})
    assert project.where("cows", "cows.pdf") == ["moved cows.pdf#page=2", "live cows.pdf"]


def test_settings_that_change_during_a_build_are_heeded_by_the_next(project):
    def edit(task, done, total):
        if task == "Naming":
            project.configure("publish: all")

    project.configure("publish: marked")
    project.write(SITE)
    list(build([Infostructure(project.home, "DOCS")], Options(), edit))
    project.build()
    assert project.where("milking") == "live cows.html#milking"
