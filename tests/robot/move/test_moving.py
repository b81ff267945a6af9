"""`lrn move`."""

import gzip
import itertools
import os
import posixpath
import random
import subprocess
import sys

import pytest

from lrn_core import limits
from lrn_core.home import Infostructure
from lrn_robot.move.planning import plan
from lrn_robot.names.store import Store
from lrn_robot.site.journal import folder_lock
from support.faults import killed_at_step
from support.pages import links, page, section, stub
from support.project import snapshot
from support.servers import BIN

SITE = {
    "index.html": page("Home", links("pigs.html#feeding", "farm/")),
    "pigs.html": page("Pigs", section("Feeding"), links("farm/cows.html", "#feeding"), '<img src="pig.png">'),
    "farm/index.html": page("Farm", links("cows.html", "../pigs.html", "/farm/cows.html#milk")),
    "farm/cows.html": page("Cows", section("Milk"), links("./")),
    "s.css": "a { background: url(pig.png) }",
    "pig.png": "png",
}


@pytest.mark.parametrize(
    ("old", "new", "before", "after"),
    [
        ("a/x.html", "b/y.html", "a/x.html?q=1#f:~:text=a%20b", "b/y.html?q=1#f:~:text=a%20b"),
        ("a/x.html", "b/y.html", "./a/x.html", "./b/y.html"),
        ("a/x.html", "b/y.html", "/docs/a/x.html", "/docs/b/y.html"),
        ("a/x.html", "b/y.html", "HTTP://Agri.test/docs/a/x.html", "HTTP://Agri.test/docs/b/y.html"),
        ("a/x.html", "b/y.html", "//agri.test/docs/a/x.html", "//agri.test/docs/b/y.html"),
        ("a/x.html", "b/y.html", "https://else.test/docs/a/x.html", "https://else.test/docs/a/x.html"),
        ("a/x.html", "b/y.html", "a/x#f", "b/y#f"),
        ("a/x.html", "b/y.html", "a&#x2F;x.html?a&amp;b", "b&#x2F;y.html?a&amp;b"),
        ("a/x.html", "b/y.html", " a/x.html ", " b/y.html "),
        ("a/x.html", "b/y.html", "a/x.html.bak", "a/x.html.bak"),
        ("a/x.html", "a:b 'c'#?%&.html", "a/x.html", "a%3Ab%20%27c%27%23%3F%25&amp;.html"),
        ("a", "b,", "a", "b%2C"),
        ("a/x.html", "a/x/index.html", "a/x", "a/x"),
        ("a/x.html", "b/index.html", "a/x", "b"),
        ("a/x.html", "a.html", "a", "a/index.html"),
        ("a/x.html", "b/", "a/x.html", "b/x.html"),
        ("a", "b/c", "a/ż ó.html", "b/c/ż ó.html"),
        ("a", "b/c", "a/%c5%bc%20ó.html", "b/c/%c5%bc%20ó.html"),
        ("a/", "b/", "a/", "b/"),
        ("a", "b", "a", "b"),
        ("a", "b", "a/index.html", "b/index.html"),
        ("a", "b", "a/not-made-yet.html", "b/not-made-yet.html"),
        ("a", "b", "ab/x.html", "ab/x.html"),
        ("a/index.html", "b/index.html", "a/#f", "b/#f"),
        ("a/index.html", "a/start.html", "a/", "a/start.html"),
        ("a/index.html", "index.html", "a/", "./"),
        ("p.html", "b/q.html", "a/", "../a/"),
        ("p.html", "b/q.html", "p.html#f", "q.html#f"),
        ("p.html", "a/q.html", "a/x.html", "x.html"),
        ("p.html", "b/q.html", "../../beyond/the/site.html", "../../../beyond/the/site.html"),
        ("p.html", "b/q.html", "missing.html", "../missing.html"),
        *(
            ("p.html", "b/q.html", same, same)
            for same in ("#f", "?q", "", "/docs/a/", "mailto:a@b.test", "http://")
        ),
    ],
)
def test_each_link_keeps_its_style(project, old, new, before, after):
    project.write(
        {"p.html": page("P", links(before)), **dict.fromkeys(["a/x.html", "a/index.html", "a/ż ó.html"], ".")}
    )
    project.run("move", project.site, old, new, "--clean-urls", "--root", "https://agri.test/docs/")
    assert project.read(new if old == "p.html" else "p.html") == page("P", links(after))


MARKUP = """<!DOCTYPE html>\r\n<meta charset={charset}><meta property=og:image content={0}>{text}
<!-- <img src="i/a.png"> --><script>"<img src='i/a.png'>"</script><textarea><img src=i/a.png></textarea>
<IMG  SRC = '{0}' alt="{text} i/a.png" srcset="{0} 2x,\r\n other.png 3x,{0}"><a href={0}?{text}>{text}<p></a>
<p style="background: url(&quot;{0}&quot;)" title=i/a.png><q cite="{0}"><template><img src="{0}"></template>
<style>\r\n/* url(i/a.png) */ a {{ content: "{text}"; background: URL( {0} ), image-set('{0}' 1x) }}</style>
<svg><image xlink:href="{0}"/></svg><meta http-equiv=refresh content="99; url='{0}'">"""
STYLE = '@charset "{charset}";\r\na {{ content: "{text}"; b: url({0}) url("{0}#{text}") }} /* i/a.png */'


@pytest.mark.parametrize(
    ("encoding", "charset", "text"),
    [
        ("utf-8", "utf-8", "żółw🐷"),
        ("utf-8-sig", "utf-8", "żółw"),
        ("utf-16", "utf-16", "żółw🐷"),
        ("cp1252", "windows-1252", "café\xa0…"),
        ("shift_jis", "shift_jis", "豚の表"),  # its last byte is a backslash
        ("iso-2022-jp", "iso-2022-jp", "豚、飼育"),
    ],
)
def test_no_other_byte_changes(project, encoding, charset, text):
    def files(url):
        templates = {"index.html": MARKUP, "s.css": STYLE}
        return {
            name: t.format(url, charset=charset, text=text).encode(encoding) for name, t in templates.items()
        }

    project.write({**files("i/a.png"), "i/a.png": "png", "other.png": ""})
    (project.site / "index.html").chmod(0o640)
    project.run("move", project.site, "i/a.png", "img/2/b.png")
    assert snapshot(project.site) == {**files("img/2/b.png"), "img/2/b.png": b"png", "other.png": b""}
    assert (project.site / "index.html").stat().st_mode & 0o777 == 0o640


def test_a_base_is_mended_and_the_links_that_count_from_it_are_not(project):
    project.write({"p.html": '<base href="lib/"><a href="k.html">', "lib/k.html": "."})
    project.run("move", project.site, "p.html", "deep/p.html")
    assert project.read("deep/p.html") == '<base href="../lib/"><a href="k.html">'
    project.run("move", project.site, "lib", "library")
    assert project.read("deep/p.html") == '<base href="../library/"><a href="k.html">'
    project.run("move", project.site, "library/k.html", "k.html")
    assert project.read("deep/p.html") == '<base href="../library/"><a href="../k.html">'


@pytest.mark.parametrize("seed", range(10))
def test_after_any_moves_every_link_reaches_the_same_file(project, seed):
    rng = random.Random(seed)
    folders = ["", "a/", "a/b/", "c d/", "é/"]
    paths = [folder + name for folder in folders for name in ("index.html", "x.html")]

    def spelt(source, target):
        link = rng.choice([posixpath.relpath(target, posixpath.dirname(source) or "."), f"/{target}"])
        return (link.removesuffix("index.html") or "./") if rng.random() < 0.5 else link

    project.write(
        {path: page(path, links(*(spelt(path, to) for to in rng.sample(paths, 5)))) for path in paths}
    )

    def titled_edges():
        (data,) = project.json("graph", "DOCS", "--start", "*", "--format", "json")
        titles = {node["name"]: node["title"] for node in data["nodes"]}
        return sorted((titles[edge["source"]], titles[edge["target"]]) for edge in data["edges"])

    expected = titled_edges()
    for step in range(5):
        old = rng.choice(
            sorted(path.relative_to(project.site).as_posix() for path in project.site.rglob("*"))
        )
        leaf = rng.choice(
            ["", "/index.html", ".html"][old.endswith(".html") : 3 if old.endswith(".html") else 1]
        )
        project.run("move", "DOCS", old, rng.choice(["", "n/", "n/e w/"]) * (old[0] != "n") + f"{step}{leaf}")
        assert titled_edges() == expected


def test_a_dry_run_lists_what_would_break_and_changes_nothing(project):
    project.publish(SITE)
    before = snapshot(project.root)
    found = project.json("move", "DOCS", "pigs.html", "farm/swine.html", "--dry-run")
    assert [tuple(mend.values()) for mend in found] == [
        ("farm/index.html", 6, "../pigs.html", "swine.html"),
        ("index.html", 5, "pigs.html#feeding", "farm/swine.html#feeding"),
        ("pigs.html", 7, "farm/cows.html", "cows.html"),
        ("pigs.html", 9, "pig.png", "../pig.png"),
    ]
    assert snapshot(project.root) == before


@pytest.mark.parametrize("as_folder", [False, True])
def test_the_table_follows_and_the_next_build_agrees(project, serve, as_folder):
    project.configure("names: {Dairy: 'farm/cows.html#milk'}")
    project.publish(SITE)
    target = project.site if as_folder else "DOCS"
    project.run("move", target, "farm", "ranch")
    project.run("move", target, "ranch/cows.html", "cattle.html")
    assert project.where(
        "farm/cows.html", "ranch/cows.html", "cattle.html", "Dairy", "farm/cows.html#milk"
    ) == [
        *["moved cattle.html"] * 2,
        "live cattle.html",
        *["moved cattle.html#milk"] * 2,
    ]
    assert serve().get("/lrn/DOCS/farm/cows.html").redirect == (301, "/lrn/DOCS/cattle.html")
    project.run("move", target, "cattle.html", "farm/cows.html")
    assert project.where("farm/cows.html", "Dairy") == ["live farm/cows.html", "live farm/cows.html#milk"]
    committed = project.committed()
    project.build("--strict")
    assert project.committed() == committed
    project.run("check", "DOCS")


def test_no_link_comes_to_reach_another_file(project):
    project.write({"p.html": links("a/", "b/"), "a/index.htm": "a", "b/index.htm": "b", "x.html": "x"})
    project.run("move", project.site, "x.html", "b/index.html")
    assert project.read("p.html") == links("a/", "b/index.htm")
    project.run("move", project.site, "b/index.htm", "c.htm")
    project.run("move", project.site, "a/index.htm", "b/index.htm")
    assert project.read("p.html") == links("b/index.htm", "c.htm")
    assert not (project.site / "a").exists()


def test_an_unclosed_link_is_one_link_and_the_start_page_earns_a_warning(project):
    project.write({"p.html": "<p><a href=index.html>x<p>y<p>z", "index.html": "."})
    result = project.run("move", project.site, "index.html", "home.html")
    assert "1 link in 1 file" in result.stdout
    assert "holds the start page" in result.stderr


def test_a_part_of_a_base_or_a_page_in_two_places_is_refused(project):
    project.publish(SITE)
    assert "Give DOCS" in project.run("move", project.site / "farm", "cows.html", "x.html", status=2).stderr
    (project.site / "farm/alias.html").symlink_to("../pigs.html")
    assert "symbolic link" in project.run("move", "DOCS", "pig.png", "x.png", status=2).stderr


@pytest.mark.parametrize("touched", ["x.html", "index.html"])
def test_what_someone_writes_meanwhile_is_not_lost(project, monkeypatch, touched):
    def plan_and_be_overtaken(*arguments):
        result = plan(*arguments)
        project.write({touched: "theirs"})
        return result

    project.publish(SITE)
    before = snapshot(project.site)
    monkeypatch.setattr("lrn_robot.move.move.plan", plan_and_be_overtaken)
    assert "meanwhile" in project.run("move", "DOCS", "pigs.html", "x.html", status=2).stderr
    assert snapshot(project.site) == before | {touched: b"theirs"}


def test_an_undo_that_would_overwrite_waits_for_the_author(project):
    project.publish(SITE)
    before = snapshot(project.site)
    for step in itertools.count(1):
        assert killed_at_step(step, project, "move", "DOCS", "farm", "ranch")
        if (project.site / "ranch").exists():
            break
    (project.site / "farm").mkdir()
    assert "farm exists again" in project.run("retire", "DOCS", "milk", status=2).stderr
    (project.site / "farm").rmdir()
    project.run("check", "DOCS")
    assert snapshot(project.site) == before


def test_private_pages_are_mended_too(project):
    project.configure("exclude: [drafts]")
    project.publish({**SITE, "drafts/d.html": links("../pigs.html")})
    project.run("move", "DOCS", "pigs.html", "drafts/")
    assert project.read("drafts/d.html") == links("pigs.html")
    assert b"drafts" not in project.committed()[0]


def test_paths_as_a_shell_completes_them(project, monkeypatch):
    project.write(SITE)
    monkeypatch.chdir(project.root)
    project.run("move", "site/", "site/pigs.html", "site/farm")
    project.run("move", "site", "\\farm\\pigs.html", "./Pigs.html")
    assert project.read("Pigs.html") == SITE["pigs.html"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("pigs.html", "index.html", "overwrites nothing"),
        ("index.html", "farm/", "overwrites nothing"),
        ("pigs.html", "pigs.html", "overwrites nothing"),
        ("Pigs.html", "x.html", "Did you mean pigs.html"),
        ("farm", "farm/deeper", "into itself"),
        ("pigs.html", "s.css/x.html", "s.css is a file"),
        ("pigs.html", "../out.html", "not a public path"),
        ("../infostructures/DOCS.yaml", "x", "not a public path"),
        (".", "x", "not a public path"),
        ("pigs.html", "pinned.html", "published short name"),
        ("pig.png", "x.png", "cannot be edited"),
        ("farm", "ranch", "break the symbolic link latest"),
        ("farm/cows.html", "x.html", "also reached as latest/cows.html"),
        ("pigs.html", "latest/x.html", "behind a symbolic link"),
    ],
)
def test_refusals_change_nothing(project, old, new, message):
    project.configure("names: {pinned.html: index.html}")
    project.publish(
        {**SITE, "odd.html": '<iframe srcdoc="<img src=pig.png>"></iframe>' + links("latest/cows.html")}
    )
    (project.site / "latest").symlink_to("farm")
    before = snapshot(project.root)
    assert message in project.run("move", "DOCS", old, new, status=2).stderr
    assert snapshot(project.root) == before


@pytest.mark.parametrize("has_table", [True, False])
def test_a_move_that_is_killed_at_any_step_is_all_or_nothing(project, has_table):
    def prepare():
        project.file(".names").unlink(missing_ok=True)
        project.file(".prints").unlink(missing_ok=True)
        project.publish(SITE) if has_table else project.replace(SITE)

    def state():
        files = {
            path: data for path, data in snapshot(project.site).items() if not path.startswith(".lrn-move.")
        }
        return files, (project.site / "a").exists(), has_table and project.committed()

    target = "DOCS" if has_table else project.site
    if not has_table:
        project.file(".yaml").unlink()
    move = ["move", target, "pigs.html", "a/b/swine.html"]
    prepare()
    nothing = state()
    project.run(*move)
    everything, outcomes = state(), []
    for step in range(1, 100):
        prepare()
        if not killed_at_step(step, project, *move):
            break
        project.run("check", target)
        outcomes.append([nothing, everything].index(state()))
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {0, 1}

    for step in (outcomes.count(0), outcomes.count(0) + 1) if has_table else [outcomes.count(0)]:
        prepare()
        assert killed_at_step(step, project, *move)
        project.run(*move)
        assert (snapshot(project.site), *state()[1:]) == everything


def move_and_export(project, old, new):
    project.file(".names").unlink(missing_ok=True)
    project.file(".prints").unlink(missing_ok=True)
    project.publish(SITE | {"report.pdf": "%PDF-1.4", "more.html": page("More", links("report.pdf"))})
    project.run("move", "DOCS", old, new)
    project.run("export", "static", "DOCS", "-o", project.site)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("pigs.html", "swine.html"),
        ("farm", "ranch"),
        ("farm/index.html", "farm.html"),
        ("report.pdf", "files/2024.pdf"),
    ],
)
def test_our_own_stub_gives_way_to_a_move_back(project, old, new):
    move_and_export(project, old, new)
    stubbed = {"farm": "farm/cows.html", "report.pdf": "report.pdf/index.html"}.get(old, old)
    project.write({f"{stubbed}.gz": gzip.compress(project.read(stubbed).encode())})
    project.write({"late.html": page("Late", links(old, stubbed))})
    project.run("move", "DOCS", new, old)
    back = "farm/cows.html" if old == "farm" else old
    assert project.where(back) == f"live {back}"
    assert "WebLinker" not in project.read(back)
    assert not (project.site / f"{stubbed}.gz").exists()
    assert links(old, back) in project.read("late.html")
    project.build()
    project.run("export", "static", "DOCS", "-o", project.site)
    project.run("check", "DOCS")


@pytest.mark.parametrize(
    "theirs",
    [{"farm/cows.html": stub("../ranch/cows.html")}, {"farm/.notes": "x"}, {"farm/cows.html.gz": "x"}],
)
def test_nothing_but_our_own_stubs_gives_way(project, theirs):
    move_and_export(project, "farm", "ranch")
    project.write(theirs)
    before = snapshot(project.site)
    assert "overwrites nothing" in project.run("move", "DOCS", "ranch", "farm", status=2).stderr
    assert snapshot(project.site) == before


def test_a_file_still_moves_into_a_folder_of_stubs(project):
    move_and_export(project, "farm", "ranch")
    project.run("move", "DOCS", "report.pdf", "farm")
    assert project.read("farm/report.pdf") == "%PDF-1.4"


def test_a_move_back_that_is_killed_keeps_both_the_file_and_its_stub(project):
    def state():
        files = snapshot(project.site).items()
        return {path: data for path, data in files if not path.startswith(".lrn-move.")}, project.committed()

    move_and_export(project, "report.pdf", "2024.pdf")
    nothing = state()
    for step in itertools.count(1):
        assert killed_at_step(step, project, "move", "DOCS", "2024.pdf", "report.pdf")
        project.run("check", "DOCS", status=None)
        if state() != nothing:
            break
    assert (project.read("report.pdf"), project.where("report.pdf")) == ("%PDF-1.4", "live report.pdf")


def test_a_full_disk_moves_nothing(project):
    project.publish(SITE | {f"{n}.html": page(f"Page {n}", section(f"Part {n}")) for n in range(40)})
    before = snapshot(project.site), project.committed()
    move = [BIN / "lrn", "--dir", project.home, "move", "DOCS", "pigs.html", "a/swine.html"]
    for blocks in (1, 8):  # too little for a page; enough for those, but not for the table
        command = ["sh", "-c", f'ulimit -f {blocks}; exec "$@"', "sh", *move]
        result = subprocess.run(command, capture_output=True, text=True)
        assert (result.returncode, result.stderr.count("\n")) == (2, 1)
        assert (snapshot(project.site), project.committed()) == before


def test_a_journal_that_came_with_the_files_reaches_nothing_outside(project):
    plan = '{"version": 1, "old": "x", "new": "../infostructures", "inode": 1, "pages": [], "folders": [], '
    project.write({**SITE, ".lrn-move/plan.json": plan + '"table": "", "table_digest": ""}'})
    assert "cannot read it" in project.run("check", project.site, status=2).stderr
    assert project.file(".yaml").exists()


def test_a_lock_names_its_holder(project, monkeypatch):
    project.publish(SITE)
    monkeypatch.setattr(limits, "LOCK_SECONDS", 0.1)
    for lock in (
        Store(Infostructure(project.home, "DOCS")).locked("build"),
        folder_lock(project.site, "build"),
    ):
        with lock:
            for target in ("DOCS", project.site):
                message = project.run("move", target, "pigs.html", "x.html", status=2).stderr
                assert "`lrn build`" in message
                assert f"process {os.getpid()}" in message


def test_moves_at_the_same_time_do_not_interleave(project):
    names = [f"{n}.html" for n in range(4)]
    project.write({name: links(*names) for name in names})
    command = [sys.executable, BIN / "lrn", "--dir", project.root / "none", "move", project.site]
    movers = [
        subprocess.Popen([*command, name, f"d{name}/p.html"], stdout=subprocess.DEVNULL) for name in names
    ]
    assert [mover.wait() for mover in movers] == [0] * 4
    assert sorted(snapshot(project.site)) == [f"d{name}/p.html" for name in names]
    assert "16 links: 0 errors" in project.run("check", project.site).stdout


def test_a_move_that_would_lose_names_warns(project):
    project.configure("exclude: [private]")
    project.publish({"index.html": page("Home"), "a.html": page("A")})
    assert "names lost" in project.run("move", "DOCS", "a.html", "private/a.html", "--dry-run").stderr
