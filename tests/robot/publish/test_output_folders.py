"""Writing into folders and files that someone else may own."""

import gzip
import random
import re
import shutil

import brotli
import pytest

from lrn_core import limits
from support.faults import at_each_write, fill_disk, kill
from support.pages import links, page, prose, section, stub
from support.project import snapshot

SITE = {
    "index.html": page("Home", links("pigs.html")),
    "pigs.html": page("Pigs", section("Feeding"), section("Housing")),
    "a.css": "a {}",
    "img/a.png": "png",
}
LATER = {
    "index.html": page("Home", links("farm/swine.html"), section("Housing")),
    "farm/swine.html": page("Pigs", section("Feeding")),
    "a.css": "b {}",
    "img": "now a file, and private",
    "img.png": "png",
}
WAYS = {"build": ["build", "DOCS", "--out"], "export": ["export", "static", "DOCS", "-o"]}
both_ways = pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def afresh(project, way):
    """What that command writes into an empty folder."""
    folder = project.root / "fresh"
    shutil.rmtree(folder, ignore_errors=True)
    project.run(*way, folder)
    return snapshot(folder)


@both_ways
def test_a_folder_that_is_used_again_equals_a_fresh_one_but_for_the_authors_files(project, out, way):
    chance = random.Random(15)
    theirs = {".git/HEAD": b"ref", "extra/notes.txt": b"mine"}
    for path, data in theirs.items():
        (out / path).parent.mkdir(parents=True)
        (out / path).write_bytes(data)
    for _ in range(8):
        folders = ["", "a/", "a/b/", "c.pdf/"] if chance.random() < 0.5 else ["", "a/"]
        pages = {
            f"{chance.choice(folders)}{n}.html": page(f"P{n}", section(f"S{chance.randrange(9)}"))
            for n in range(4)
        }
        files = {} if len(folders) > 2 else {"c.pdf": prose(chance.random())}
        project.configure(f"exclude: [{chance.randrange(6)}.html]")
        project.publish({"index.html": page("Home"), **pages, **files})
        project.run(*way, out)
        assert snapshot(out) == afresh(project, way) | theirs


@both_ways
@pytest.mark.parametrize("blow", [kill, fill_disk])
@pytest.mark.parametrize("is_first", [True, False])
def test_an_interrupted_copy_is_finished_by_running_again(project, out, way, blow, is_first):
    project.publish(SITE)
    earlier = project.root / "earlier"
    earlier.mkdir() if is_first else project.run(*way, earlier)
    project.publish(LATER)
    wanted = afresh(project, way)

    def prepare():
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(earlier, out)

    for _ in at_each_write(blow, project, prepare, *way, out, stride=3):
        project.run(*way, out)
        assert snapshot(out) == wanted


@both_ways
@pytest.mark.parametrize("is_edited", [False, True])
def test_an_authors_file_is_never_replaced(project, out, way, is_edited):
    project.publish(SITE)
    project.run(*way, out) if is_edited else out.mkdir()
    (out / "a.css").write_text("mine")
    before = snapshot(out)
    project.publish(LATER)
    assert "a.css: this exists, and no earlier" in project.run(*way, out, status=2).stderr
    assert snapshot(out) == before


@both_ways
@pytest.mark.parametrize("link", ["img", "a.css", ".lrn-files", ".lrn-drafts", "lrn"])
def test_nothing_is_written_through_a_link_to_elsewhere(project, out, tmp_path, way, link):
    project.publish(SITE)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    out.mkdir()
    (out / link).symlink_to(elsewhere / "file" if link in ("a.css", ".lrn-files") else elsewhere)
    project.attempt(*way, out)
    assert list(elsewhere.iterdir()) == []


def test_nothing_is_deleted_through_a_link_and_the_manifest_tells_no_path(project, out, tmp_path):
    project.publish(SITE)
    project.run(*WAYS["build"], out)
    assert "png" not in (out / ".lrn-files").read_text()
    shutil.move(out / "img", tmp_path / "img")
    (out / "img").symlink_to(tmp_path / "img")
    project.publish({"index.html": SITE["index.html"]})
    project.run(*WAYS["build"], out)
    assert snapshot(tmp_path / "img") == {"a.png": b"png"}


def test_an_export_adds_to_a_rewritten_copy(project, out):
    project.sibling("Games").publish({"index.html": page("Games")})
    project.write(SITE | {"index.html": page("Home", links("lrn:Games"))})
    for _ in range(2):
        project.build("--out", out)
        project.run(*WAYS["export"], out)
        assert 'href="/lrn/Games/"' in (out / "index.html").read_text()
    project.configure("exclude: [pigs.html]")
    project.run(*WAYS["export"], out)
    assert b"Feeding" not in b"".join(snapshot(out).values())


def test_an_export_refuses_a_rewritten_copy_that_is_stale(project, out):
    project.publish(SITE, "--out", out)
    project.publish(SITE | {"a.css": "b {}"})
    assert "a.css has changed since" in project.run(*WAYS["export"], out, status=2).stderr


@both_ways
def test_a_private_file_that_was_copied_earlier_is_reported(project, out, way):
    project.publish(SITE | {"config.php": "<?php"})
    shutil.copytree(project.site, out)
    assert "holds private files, such as config.php" in project.run(*way, out, status=1).stderr


def test_a_page_of_the_exports_own_is_kept_once_it_is_edited(project, out):
    project.publish(SITE)
    project.run(*WAYS["export"], out)
    (out / "404.html").write_text(edited := (out / "404.html").read_text() + "<p>Mine")
    for _ in range(2):
        project.run(*WAYS["export"], out)
        assert (out / "404.html").read_text() == edited


def test_redirects_may_be_exported_into_a_copy_and_keep_rules_below_the_names(project, out):
    project.publish(SITE | {"_redirects": "/lrn/DOCS/chat https://chat.test 302\n"})
    for _ in range(2):
        project.run(*WAYS["export"], out)
        project.run("export", "netlify", "DOCS", "-o", out / "_redirects")
        assert (out / "_redirects").read_text().startswith("/lrn/DOCS/chat https://chat.test 302\n# BEGIN")
    assert (
        "is no earlier" in project.run("export", "netlify", "DOCS", "-o", out / "pigs.html", status=2).stderr
    )


@both_ways
def test_an_authors_copy_of_a_file_is_kept_up_to_date_but_never_removed(project, out, way):
    project.publish(SITE)
    out.mkdir()
    shutil.copy(project.site / "a.css", out)
    for files in (SITE, LATER, {"index.html": SITE["index.html"]}):
        project.publish(files)
        project.run(*way, out)
    assert (out / "a.css").read_text() == LATER["a.css"]


def test_the_lines_of_an_export_without_marks_are_replaced(project, out):
    project.publish(SITE)
    project.publish(LATER)
    project.run("export", "netlify", "DOCS", "-o", out)
    out.write_text(re.sub("# .*\n", "", out.read_text()))
    project.publish(SITE | {"pigs.html": stub("hogs.html"), "hogs.html": SITE["pigs.html"]})
    project.run("export", "netlify", "DOCS", "-o", out)
    assert re.findall("^/pigs.html .*", out.read_text(), re.MULTILINE) == ["/pigs.html /hogs.html 301"]


def test_no_stub_leads_to_a_page_that_the_folder_lacks(project, out):
    project.publish(SITE)
    shutil.copytree(project.site, out)
    project.publish(LATER)
    before = snapshot(out)
    assert "it lacks farm/swine.html" in project.run(*WAYS["export"], out, status=2).stderr
    assert snapshot(out) == before


def test_a_read_only_page_is_left_and_reported(project):
    project.sibling("Games").publish({"index.html": page("Games")})
    project.publish(SITE)
    text = page("Home", links("lrn:Games", "pigs.html"))
    project.write({"index.html": text})
    (project.site / "index.html").chmod(0o444)
    assert "index.html: is read-only" in project.build(status=1).stderr
    assert "read-only" in project.run("move", "DOCS", "pigs.html", "swine.html", status=2).stderr
    assert project.read("index.html") == text


def test_a_page_over_the_limit_is_copied_but_not_read(project, out, monkeypatch):
    project.publish(SITE)
    big = page("Pigs", section("Feeding", id="food"), section("Housing"))
    project.publish(SITE | {"pigs.html": big})
    monkeypatch.setattr(limits, "PAGE_BYTES", len(big) - 1)
    assert (
        "pigs.html: forwards no old links, as it is over the limit"
        in project.run(*WAYS["export"], out).stderr
    )
    assert (out / "pigs.html").read_text() == big


def test_an_export_undoes_an_interrupted_move(project, out):
    def prepare():
        for suffix in (".names", ".prints"):
            project.file(suffix).unlink(missing_ok=True)
        project.publish(SITE | {"pigs.html.gz": gzip.compress(SITE["pigs.html"].encode())})

    for _ in at_each_write(kill, project, prepare, "move", "DOCS", "pigs.html", "swine.html", stride=2):
        project.run(*WAYS["export"], out)
        [linked] = re.findall('href="(.*?)"', (out / "index.html").read_text())
        assert "Feeding" in (out / linked).read_text()
        assert [path for path in snapshot(out) if path.endswith(".gz")] == [f"{linked}.gz"]


def sitemap(*paths):
    entries = "".join(
        f"<url><loc>https://agri.test/docs/{path}</loc><priority>1</priority></url>\n" for path in paths
    )
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n{entries}</urlset>'


def with_twins(files):
    packers = {".gz": gzip.compress, ".br": brotli.compress}
    return files | {
        path + end: pack(text.encode()) for path, text in files.items() for end, pack in packers.items()
    }


def stale_twins(folder):
    files = snapshot(folder)
    unpackers = {".gz": gzip.decompress, ".br": brotli.decompress}
    twins = [path for path in files if path[-3:] in unpackers]
    assert twins
    return [path for path in twins if unpackers[path[-3:]](files[path]) != files.get(path[:-3])]


@pytest.mark.parametrize("is_in_place", [True, False])
def test_an_export_keeps_twins_and_the_sitemap_in_step(project, out, is_in_place):
    project.configure("exclude: [secret.html]")
    project.publish(SITE | {"cows.html": page("Cows")})
    listed = sitemap("", "pigs.html", "cows.html", "secret.html", "app/route")
    packed = with_twins({"pigs.html": page("Pigs", section("Feeding", id="f")), "sitemap.xml": listed})
    project.publish(packed | {"index.html": page("Home"), "herd/index.html": page("Cows")})
    folder = project.site if is_in_place else out
    project.run(*WAYS["export"], folder)
    assert "data-weblinker" in (folder / "pigs.html").read_text()
    assert (folder / "sitemap.xml").read_text() == sitemap("", "pigs.html", "herd/", "app/route")
    assert stale_twins(folder) == []


def test_a_move_keeps_twins_and_the_sitemap_in_step(project):
    project.publish(with_twins(SITE | {"sitemap.xml": sitemap("", "pigs.html")}))
    project.run("move", "DOCS", "pigs.html", "farm/sw ine.html")
    assert project.read("sitemap.xml") == sitemap("", "farm/sw%20ine.html")
    assert stale_twins(project.site) == []


def test_redirects_are_merged_with_the_authors_own(project, out):
    own = b"# mine\r\n/shop https://shop.test 302\r\n"
    out.write_bytes(own + b"/* /index.html 200")
    project.publish(SITE)
    project.run("export", "netlify", "DOCS", "-o", out)
    project.publish(LATER)
    project.run("export", "netlify", "DOCS", "-o", out)
    before, ours, after = re.split(rb"# (?:BEGIN|END) WebLinker DOCS\r\n", out.read_bytes())
    assert (before, after) == (own, b"/* /index.html 200\r\n")
    assert ours.count(b"/pigs.html /farm/swine.html 301\r\n") == 2  # the old address, and its name


@pytest.mark.parametrize("command", ["export inventory", "export nginx", "export tsv", "flatten"])
def test_one_file_replaces_only_an_earlier_one_of_its_kind(project, tmp_path, command):
    project.publish(SITE)
    file = tmp_path / "file.html"
    for _ in range(2):
        project.run(*command.split(), "DOCS", "-o", file)
    file.write_text(stub("mine.html"))
    assert "is no earlier" in project.run(*command.split(), "DOCS", "-o", file, status=2).stderr
    assert file.read_text() == stub("mine.html")
