"""`lrn migrate`, the editions that it reads, and `--old-site`."""

import csv
import io
import shutil
import tarfile
import zipfile

import pytest
import zstandard
from playwright.sync_api import expect
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from lrn_core import limits
from support.blog import STATIC, serve_blog
from support.git import commit, git
from support.hosts import start_host
from support.pages import SPACER, links, page, prose, section
from support.project import snapshot
from support.servers import free_port, nginx_with

FEEDING, HOUSING = section("Feeding"), section("Housing")
OLD = {
    "index.html": page("Farm", links("pigs.html", "café/", "goats.html")),
    "pigs.html": page("Pigs", FEEDING, HOUSING),
    "café/index.html": page("Cows"),
    "goats.html": page("=cmd|<b>Goats", intro=prose("goats")),
}
NEW = {
    "index.html": page("Farm", links("animals/pigs.html", "animals/cows/", "barns.html")),
    "animals/pigs.html": page("Pigs", SPACER, FEEDING, SPACER),
    "animals/cows/index.html": page("Cows"),
    "barns.html": page("Barns", SPACER, HOUSING, SPACER),
    "logo.png": "x",
}
MAP = {
    "café/index.html": "animals/cows/index.html",
    "goats.html": "",
    "pigs.html": "animals/pigs.html",
    "pigs.html#feeding": "animals/pigs.html#feeding",
    "pigs.html#housing": "barns.html#housing",
}


@pytest.fixture
def editions(project, monkeypatch):
    project.sibling("OLD").write(OLD)
    project.write(NEW)
    shutil.rmtree(project.home)
    (project.root / "site-OLD").rename(project.root / "old")
    monkeypatch.chdir(project.root)
    return project


def mapped(project, old="old", new="site", *options):
    return {row["old"]: row["new"] for row in project.json("migrate", old, new, *options)}


def as_tar(file, mode="w", top="docs-1.0/"):
    with tarfile.open(file, mode) as packed:
        packed.add("old", top)


def as_zstd(file):
    as_tar(file)
    file.write_bytes(zstandard.compress(file.read_bytes()))


def as_zip(file, top="build/html/"):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed:
        for path, text in OLD.items():
            packed.writestr(top + path, text)
        packed.writestr("__MACOSX/._build", "")


def as_warc(file):
    with file.open("wb") as stream:
        writer = WARCWriter(stream, gzip=file.suffix == ".gz")
        answers = {path.removesuffix("index.html").replace("é", "%C3%A9"): text for path, text in OLD.items()}
        for address, text in {"pigs.html?utm=1": OLD["pigs.html"], **answers}.items():
            headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], protocol="HTTP/1.1")
            url, payload = f"https://farm.test/docs/{address}", io.BytesIO(text.encode())
            writer.write_record(
                writer.create_warc_record(url, "response", payload=payload, http_headers=headers)
            )


PACKERS = {
    "old.tar": lambda file: as_tar(file, top="."),
    "old.tar.gz": lambda file: as_tar(file, "w:gz"),
    "old.tar.xz": lambda file: as_tar(file, "w:xz"),
    "old.tar.bz2": lambda file: as_tar(file, "w:bz2"),
    "old.tar.zst": as_zstd,
    "old.zip": as_zip,
    "old.warc": as_warc,
    "old.warc.gz": as_warc,
}


def test_it_needs_no_set_up_and_keeps_nothing(editions):
    before = snapshot(editions.root)
    assert mapped(editions) == MAP
    result = editions.run("migrate", "old", "site")
    assert "pigs.html#housing -> barns.html#housing\n" in result.stdout
    assert "lrn add DOCS site\n  lrn build DOCS && lrn backfill DOCS old" in result.stderr
    assert snapshot(editions.root) == before


@pytest.mark.parametrize("name", PACKERS)
def test_an_archive_gives_the_map_of_its_folder(editions, name):
    PACKERS[name](editions.root / name)
    assert mapped(editions, name) == MAP


@pytest.mark.parametrize("name", PACKERS)
def test_an_archive_that_is_cut_short_is_refused(editions, name):
    file = editions.root / name
    PACKERS[name](file)
    data = file.read_bytes().rstrip(b"\0") if name == "old.tar" else file.read_bytes()
    for share in (0.3, 0.55, 0.8, 0.95):
        file.write_bytes(
            data[
                : int(len(data) * share)
                // (512 if name == "old.tar" else 1)
                * (512 if name == "old.tar" else 1)
            ]
        )
        assert "cut short" in editions.run("migrate", name, "site", status=2).stderr, share


@pytest.mark.parametrize("member", ["../evil.html", "/tmp/evil.html", "a/../../evil.html", "..\\evil.html"])
def test_an_archive_that_climbs_out_is_refused(editions, member):
    with zipfile.ZipFile("old.zip", "w") as packed:
        packed.writestr(member, "x")
    with tarfile.open("old.tar", "w") as packed:
        packed.addfile(tarfile.TarInfo(member))
    for name in ("old.zip", "old.tar"):
        assert "would be outside the folder" in editions.run("migrate", name, "site", status=2).stderr


def test_nothing_is_read_or_written_through_a_link_in_an_archive(editions):
    (editions.root / "secret").mkdir()
    (editions.root / "secret/key.html").write_text(page("Key"))
    with tarfile.open("old.tar", "w") as packed:
        packed.add("old", ".")
        link = tarfile.TarInfo("door")
        link.type, link.linkname = tarfile.SYMTYPE, str(editions.root / "secret")
        packed.addfile(link)
        packed.addfile(tarfile.TarInfo("door/planted.txt"))
    assert mapped(editions, "old.tar") == MAP
    assert list(snapshot(editions.root / "secret")) == ["key.html"]


@pytest.mark.parametrize("name", ["old.zip", "old.tar.xz", "old.warc.gz"])
def test_an_archive_over_the_limit_is_refused(editions, monkeypatch, name):
    PACKERS[name](editions.root / name)
    monkeypatch.setattr(limits, "EDITION_BYTES", 1000)
    assert "unpacks to more than" in editions.run("migrate", name, "site", status=2).stderr


def test_a_revision_and_a_server_are_editions(editions, host):
    git(editions.root, "init")
    commit(editions.root)
    shutil.rmtree("old")
    before = snapshot(editions.root)
    assert mapped(editions, "git:HEAD:old", host.url) == MAP
    assert snapshot(editions.root) == before
    for typed, cause in {
        "git:v9": "no revision v9",
        "git:HEAD:gone": "no folder gone",
        "olde": "there is no olde",
    }.items():
        assert cause in editions.run("migrate", typed, "site", status=2).stderr


def test_the_parameters_of_a_blog_are_found(editions, host):
    host.routes["*"] = serve_blog
    editions.replace(STATIC)
    assert mapped(editions, host.url)["index.html?p=12#costs"] == "money.html#pigs"


def test_the_spreadsheet_and_the_report_keep_text_as_text(editions, tab):
    for name in ("map.csv", "report.html") * 2:
        editions.run("migrate", "old", "site", "-o", name)
    rows = {
        row["old"]: row
        for row in csv.DictReader(io.StringIO((editions.root / "map.csv").read_text("utf-8-sig")))
    }
    assert {old: row["new"] for old, row in rows.items()} == MAP
    assert rows["goats.html"]["old heading"] == "'=cmd|<b>Goats"
    tab.goto((editions.root / "report.html").as_uri())
    expect(tab.locator("li").first).to_contain_text("goats.html=cmd|<b>Goats")
    tab.get_by_role("link", name="barns.html#housing").click()
    expect(tab.locator("#housing")).to_be_in_viewport()
    assert (
        "is no earlier export"
        in editions.run("migrate", "old", "site", "-o", "old/pigs.html", status=2).stderr
    )


def test_an_export_has_only_the_old_addresses(editions):
    lines = editions.run(
        "migrate", "old", "site", "--format", "netlify", "--root", "/docs/"
    ).stdout.splitlines()
    assert "/docs/caf%C3%A9/ /docs/animals/cows/ 301" in lines
    assert [line for line in lines if "lrn/" in line or "goats" in line] == []


def test_an_export_for_a_server_says_which_sections_it_cannot_redirect(project, tmp_path):
    project.write(OLD)
    (new := project.sibling("NEW")).write(NEW)
    said = project.run("migrate", project.site, new.site, "-o", tmp_path / "_redirects").stderr
    assert "leaves out 1 move, such as pigs.html#housing." in said


def test_a_static_export_forwards_sections(editions, stopping, tmp_path, tab):
    editions.run("migrate", "old", "site", "--format", "static", "-o", "public")
    url = stopping(start_host("s3", editions.root / "public", tmp_path)).url
    tab.goto(f"{url}/pigs.html#housing")
    expect(tab).to_have_url(f"{url}/barns.html#housing")


def test_what_an_infostructure_excludes_stays_private(project, monkeypatch):
    project.configure("exclude: [secret*]")
    project.sibling("OLD").write(OLD | {"secret [1].html": page("Secret")})
    project.write(NEW | {"secret2.html": page("Secret")})
    monkeypatch.chdir(project.root)
    assert mapped(project, "site-OLD") == MAP
    git(project.root, "init")
    commit(project.root)
    project.run("migrate", "git:HEAD:site-OLD", "git:HEAD:site", "--format", "static", "-o", "public")
    assert not [
        path for path, data in snapshot(project.root / "public").items() if b"ecret" in data + path.encode()
    ]


def test_the_maps_of_two_old_editions_stand_side_by_side(editions):
    shutil.copytree("old", "older")
    (editions.root / "older/pigs.html").rename("older/hogs.html")
    for old in ("old", "older", "./old/"):
        editions.run("migrate", old, "site", "-o", "_redirects")
    sources = [line.split()[0] for line in (editions.root / "_redirects").read_text().splitlines()]
    assert (sources.count("/pigs.html"), sources.count("/hogs.html")) == (1, 1)


def test_a_folder_takes_the_path_of_the_site_that_it_replaces(editions):
    as_warc(editions.root / "old.warc")
    assert (
        "/docs/pigs.html\t/docs/animals/pigs.html"
        in editions.run("migrate", "old.warc", "site", "--format", "tsv").stdout
    )


def test_a_wrong_checksum_is_found(editions):
    as_tar(file := editions.root / "old.tgz", "w:gz")
    file.write_bytes(file.read_bytes()[:-8] + bytes(8))
    assert "damaged" in editions.run("migrate", file, "site", status=2).stderr


def test_the_folder_for_an_old_host_must_not_have_the_old_pages(editions):
    moved = ["--root", "https://new.test/", "--old-site", "https://old.test/"]
    assert (
        "has the page"
        in editions.run("migrate", "old", "site", "--format", "static", "-o", "old", *moved, status=2).stderr
    )


def nginx_for(folder, stopping, root):
    port = free_port()
    site = f"listen 127.0.0.1:{port}; root {root}; include {folder}/old.conf.location;"
    return stopping(nginx_with(f"include {folder}/old.conf; server {{ {site} }}", folder, port))


def test_the_old_host_sends_everything_to_the_new_one(editions, stopping):
    options = ["--root", "https://new.test/manual/", "--old-site", "https://old.test/docs/"]
    editions.run("migrate", "old", "site", "-o", "old.conf", *options)
    nginx = nginx_for(editions.root, stopping, editions.root / "nothing")
    for old, new in {
        "pigs.html": "animals/pigs.html",
        "caf%C3%A9/": "animals/cows/",
        "": "",
        "logo.png?v=1": "logo.png?v=1",
    }.items():
        assert nginx.get(f"/docs/{old}").redirect == (301, f"https://new.test/manual/{new}")
    assert [nginx.get(path).redirect for path in ("/docs", "/shop/")] == [(301, "/docs/"), (404, None)]
    assert mapped(editions, "old", "site", *options) == MAP | {"index.html": "index.html"}
    assert (
        "not known where the site is now"
        in editions.run("migrate", "old", "site", "--format", "tsv", *options[2:], status=2).stderr
    )


def test_a_move_into_a_folder_of_the_same_host_makes_no_loop(project, stopping):
    project.configure("host: {root: /animals/}")
    project.publish(OLD | {"animals/barns.html": page("Stalls")})
    project.publish(NEW)
    project.run("export", "nginx", "DOCS", "-o", project.root / "old.conf", "--old-site", "/")
    shutil.copytree(project.site, project.root / "www/animals")
    nginx = nginx_for(project.root, stopping, project.root / "www")
    assert nginx.get("/pigs.html").redirect == (301, "/animals/animals/pigs.html")
    assert [nginx.get(path).status for path in ("/animals/barns.html", "/animals/", "/shop")] == [
        200,
        200,
        404,
    ]
    assert (
        "is where the site is now"
        in project.run(
            "export", "tsv", "DOCS", "-o", project.root / "x", "--old-site", "/animals", status=2
        ).stderr
    )


def test_deep_links_land_from_a_static_old_host(project, host, stopping, tmp_path, tab):
    project.configure(f"site: {host.url}/")
    project.publish(OLD)
    project.publish(NEW)
    project.run("export", "static", "DOCS", "-o", tmp_path / "left", "--old-site", "https://old.test/")
    url = stopping(start_host("s3", tmp_path / "left", tmp_path)).url
    wanted = {
        "pigs.html#housing": "barns.html#housing",
        "pigs.html#feeding": "animals/pigs.html#feeding",
        "barns.html#housing": "barns.html#housing",
        "lrn/DOCS/?name=housing": "barns.html#housing",
        "": "",
    }
    for old, new in wanted.items():
        tab.goto(f"{url}/{old}")
        expect(tab).to_have_url(f"{host.url}/{new}")
