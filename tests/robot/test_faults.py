"""Crashes, full disks, damaged rules and servers that misbehave."""

import gzip
import re
import shutil
import signal
import zlib
from functools import cache

import brotli
import pytest

from lrn_core import limits
from lrn_robot.archive import fetchers
from support.faults import (
    GATHERING_SECONDS,
    MEMORY,
    at_each_write,
    dying_beyond,
    fill_disk,
    kill,
    with_little_memory,
)
from support.mock_server import drip, endless_site, html, redirect
from support.pages import links, page, prose, section
from support.project import snapshot

SITE = {"index.html": page("Home", links("pigs.html#feeding")), "pigs.html": page("Pigs", section("Feeding"))}
REDIRECTS = "/a.html /pigs.html\n/b.html https://b.test/\n/news/* /blog/:splat\n/news/old/* /never\n"
PAGE_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"
PACKERS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress}
GARBLED = "its answer was cut short or garbled"

blows = pytest.mark.parametrize("blow", [kill, fill_disk])


def restorer(project):
    """Puts every file back as it is now."""
    files = snapshot(project.root)

    def restore():
        for folder in (project.home, project.site):
            shutil.rmtree(folder)
            folder.mkdir()
        for path, data in files.items():
            (project.root / path).parent.mkdir(parents=True, exist_ok=True)
            (project.root / path).write_bytes(data)

    return restore


def lasting(project):
    """The files that an author keeps, less the drafts that a killed command cannot remove."""
    files = snapshot(project.root).items()
    return {path: data for path, data in files if not re.search(r"\.(cache|data)/[^.]|/\.lrn-", path)}


def assert_told(outcome, blow, project):
    if blow is kill:
        assert outcome.status == -9
    elif outcome.status:  # the last steps may need no room
        assert outcome.status == 2, outcome
        cause = "No space left on device|File too large|disk I/O error"
        told = rf"{re.escape(str(project.root))}\S*: .*({cause})"
        assert re.fullmatch(rf"error: ({told}).*\n", outcome.stderr), outcome


def versions(project, url):
    numbers = [version["version"] for version in project.json("history", url)]
    return [project.run("history", f"{url}@{number}", "-o", "-").stdout for number in sorted(numbers)]


@pytest.fixture
def redirects(project):
    (file := project.root / "redirects").write_text(REDIRECTS)
    return file


@pytest.mark.parametrize(("blow", "name"), [(kill, "NEW"), (fill_disk, "DOCS")])
def test_an_interrupted_import_is_finished_by_the_next(project, redirects, blow, name):
    project.publish(SITE)
    before, restore = project.names(), restorer(project)
    command = [
        "import",
        "netlify",
        redirects,
        "--name",
        name,
        *["--site", "https://n.test/"] * (name == "NEW"),
    ]
    project.run(*command)
    expected = lasting(project)
    for outcome in at_each_write(blow, project, restore, *command):
        assert_told(outcome, blow, project)
        assert before.items() <= project.names().items()
        project.run(*command)
        assert lasting(project) == expected


@blows
def test_an_interrupted_build_loses_no_name_and_no_version(project, blow):
    project.configure("history: true")
    project.publish(SITE)
    edited = SITE["index.html"].replace("pigs", "swine")
    project.replace({"index.html": edited, "swine.html": SITE["pigs.html"]})
    before, restore = project.names(), restorer(project)
    project.build()
    after, expected = project.names(), lasting(project)
    assert project.where("pigs.html") == "moved swine.html"
    for outcome in at_each_write(blow, project, restore, "build", stride=1 if blow is kill else 2):
        assert_told(outcome, blow, project)
        assert project.names() in (before, after)
        project.build("--strict")
        assert lasting(project) == expected
        assert versions(project, "lrn:DOCS/index.html") == [SITE["index.html"], edited]


def adopting_late(project, other):
    project.write({"old/index.html": SITE["index.html"], "old/hogs.html": SITE["pigs.html"]})
    shutil.move(project.site / "old", project.root / "old")
    (project.root / "dead.txt").write_text("/farm/pigs.html\n")
    (project.root / "rules").mkdir()
    (project.root / "rules/.htaccess").write_text(
        "RewriteEngine on\nRewriteRule ^a(.*)$ https://a.test/$1 [R]\n"
    )


def linking_outside(project, other):
    other.routes = {"/a": html(SITE["pigs.html"])}
    project.write({"more.html": page("More", links(f"{other.url}/a#feeding"))})


def with_stale_sources(project, other):
    project.configure("sources: ../docs")
    project.publish({"index.html": SITE["index.html"], "swine.html": SITE["pigs.html"]})
    (project.root / "docs").mkdir()
    (project.root / "docs/index.md").write_text("[a](pigs.html#feeding)")


@blows
@pytest.mark.parametrize(
    ("prepare", "command"),
    [
        (adopting_late, "backfill DOCS old"),
        (adopting_late, "recover DOCS dead.txt --apply"),
        (adopting_late, "migrate old site -o site/_redirects"),
        (adopting_late, "import apache rules --name DOCS"),
        (adopting_late, "export apache DOCS -o site/.htaccess"),
        (linking_outside, "lock DOCS"),
        (with_stale_sources, "check DOCS --fix"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_interrupted_command_leaves_whole_files_and_can_be_run_again(
    project, other, monkeypatch, blow, prepare, command
):
    monkeypatch.chdir(project.root)
    project.publish(SITE)
    prepare(project, other)
    before, restore = lasting(project), restorer(project)
    project.run(*command.split())
    after = lasting(project)
    assert after != before
    for outcome in at_each_write(blow, project, restore, *command.split(), fewest=1):
        assert outcome.status in (-9, 0, 2), outcome
        assert "Traceback" not in outcome.stderr
        kept = {path: data for path, data in lasting(project).items() if not path.endswith(".pending")}
        assert all(data in (before.get(path), after.get(path)) for path, data in kept.items())
        project.run(*command.split(), status=None)
        assert lasting(project) == after


def test_a_move_on_a_full_disk_is_all_or_nothing(project):
    project.publish(SITE)
    nothing, restore = lasting(project), restorer(project)
    move = ["move", "DOCS", "pigs.html", "a/swine.html"]
    project.run(*move)
    everything = lasting(project)
    for outcome in at_each_write(fill_disk, project, restore, *move):
        assert_told(outcome, fill_disk, project)
        if lasting(project) == nothing:
            assert outcome.status == 2
            project.run(*move)
        else:
            assert "Nothing was moved" not in outcome.stderr
        assert lasting(project) == everything
        assert project.where("feeding") == "moved a/swine.html#feeding"


@blows
def test_an_interrupted_watch_loses_no_version(project, other, mailbox, clock, monkeypatch, blow):
    monkeypatch.setattr(fetchers, "_GATHERING_SECONDS", GATHERING_SECONDS)
    old, new = page("Old"), page("New")
    other.routes = {"/a": html(old), "/b": html(page("B"))}
    project.protect(f"{other.url}/a", f"{other.url}/b")
    project.watch()
    other.routes = {"/a": html(new)}
    watch = ["watch", "--once", "--all"]
    for outcome in at_each_write(blow, project, restorer(project), *watch, stride=3):
        assert_told(outcome, blow, project)
        clock("1m")  # the dead worker's lease ends
        project.run(*watch)
        assert versions(project, f"{other.url}/a") == [old, new]
        assert versions(project, f"{other.url}/b") == [page("B")]
        assert project.health() == {"/a": "up", "/b": "down"}


def test_a_death_within_a_commit_loses_no_version(project, other):
    url, bodies = f"{other.url}/a", [page("A", intro=prose(n, 9000)) for n in range(2)]
    other.routes["/a"] = html(bodies[0])
    project.run("remember", url)
    other.routes["/a"] = html(bodies[1])
    database, restore, torn = project.home / ".data/weblinker.sqlite", restorer(project), 0
    whole = database.read_bytes()
    for size in range(len(whole) + 999, 0, -len(whole) // 5):
        restore()
        assert dying_beyond(size, project, "remember", url).status == -signal.SIGXFSZ
        torn += database.read_bytes() != whole
        assert versions(project, url) == bodies[:1]
        project.run("remember", url)
        assert versions(project, url) == bodies
    assert torn


def test_rules_keep_their_order_when_merged_reordered_and_with_crlf(project, redirects, serve):
    project.publish(SITE)
    project.run("import", "netlify", redirects, "--name", "DOCS")
    rules = project.file(".rules")
    before = rules.read_bytes()
    lines = before.splitlines()[::-1] * 2
    rules.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join(lines))
    assert serve().get("/lrn/DOCS/news/old/x").redirect == (301, "/lrn/DOCS/blog/old/x")
    project.run("import", "netlify", redirects, "--name", "DOCS")
    assert rules.read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"0000002", b"=======\n0000002", ":3: a merge left conflict markers. Delete the marker lines"),
        (b"# end\n", b"", ":3: the file was cut short: it has no `# end` line. Restore the file"),
        (b"rules 1", b"rules 3", ":1: this file has format 3, and this WebLinker reads up to 2. Upgrade"),
        (b"regex", b"glob", ":2: this line is neither a rule nor a test: 'glob' is not a valid Match"),
    ],
)
def test_damaged_rules_are_refused_and_left_alone(project, redirects, old, new, message):
    project.publish(SITE)
    project.run("import", "netlify", redirects, "--name", "DOCS")
    project.file(".rules").write_bytes(project.file(".rules").read_bytes().replace(old, new))
    before = lasting(project)
    for command in (["build"], ["check", "DOCS"], ["import", "netlify", redirects, "--name", "DOCS"]):
        assert f"DOCS.rules{message}" in project.run(*command, status=2).stderr
    assert lasting(project) == before


def stall(handler):
    handler.rfile.read(1)  # until the client hangs up


def endless(handler):
    handler.wfile.write(PAGE_HEAD)
    while True:
        handler.wfile.write(b"words " * 100_000)


@cache
def bomb(encoding):
    """It holds more than the command may have in memory."""
    piece, pieces = b"x" * limits.MEGABYTE, MEMORY // limits.MEGABYTE + 1
    if encoding == "gzip":
        packer = zlib.compressobj(wbits=31)
        first, later = (packer.compress(piece) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
        return first + later * pieces
    packer = brotli.Compressor(quality=2)
    return b"".join([*(packer.process(piece) for _ in range(pieces)), packer.finish()])


def cut_short(encoding, body=SITE["pigs.html"]):
    packed = PACKERS[encoding](body.encode())
    return html(packed[: len(packed) // 2], Content_Encoding=encoding)


@pytest.fixture
def hostile(other):
    """Each path misbehaves in its own way."""
    other.routes = {
        "/stall": stall,
        "/drip": drip(PAGE_HEAD),
        "/loop": redirect("/loop", 302),
        "/endless": endless,
        "/gzip": html(bomb("gzip"), Content_Encoding="gzip"),
        "/br": html(bomb("br"), Content_Encoding="br"),
        "/cut": cut_short("gzip"),
        # The parser opens the unclosed tags again in each paragraph.
        "/tags": html(b"<p>" + b"".join(b"<b id=%d>" % n for n in range(400)) + b"<p>x" * 2_000_000),
    }
    return other


@pytest.mark.parametrize(("command", "size"), [("remember", 32), ("flatten", 64)])
@pytest.mark.parametrize(
    ("path", "message", "changed_limits"),
    [
        ("/stall", "it was silent for 0.3 s", {"SILENCE_SECONDS": 0.3}),
        ("/drip", "its answer took more than 0.3 s", {"PAGE_SECONDS": 0.3}),
        ("/loop", "it redirects more than 20 times", {}),
        ("/endless", "it is over the limit of {} MB", {}),
        ("/gzip", "it is over the limit of {} MB", {}),
        ("/br", "it is over the limit of {} MB", {}),
        ("/cut", GARBLED, {}),
        ("/tags", "it is over the limit of 1,000,000 elements", {}),
    ],
)
def test_one_bad_page_meets_a_limit(project, hostile, command, size, path, message, changed_limits):
    url, book = hostile.url + path, project.root / "book.html"
    options = ["-o", book] * (command == "flatten")
    outcome = with_little_memory(project, command, url, *options, **changed_limits)
    assert outcome.status == 2
    assert re.fullmatch(rf"error: cannot \w+ {url}: {message.format(size)}\.\n", outcome.stderr)
    assert not book.exists()
    assert not (project.home / ".data").exists()


def test_a_watch_and_a_check_outlast_bad_pages(project, hostile):
    paths = ["/endless", "/gzip", "/br", "/tags", "/cut", "/loop", "/good"]
    hostile.routes["/good"] = html(page("Good"))
    project.protect(*(hostile.url + path for path in paths))
    few = {"FETCHED_ELEMENTS": 100_000}
    assert with_little_memory(project, "watch", "--once", **few).status == 0
    notes, reasons = project.health("copy_note"), project.health("reason")
    assert {path: reasons[path] or notes[path] for path in paths} == {
        **dict.fromkeys(["/endless", "/gzip", "/br"], "it is over the limit of 8 MB"),
        "/tags": "it is over the limit of 100,000 elements",
        "/cut": GARBLED,
        "/loop": "it redirects more than 20 times",
        "/good": "",
    }
    assert [row["url"] for row in project.json("history")] == [f"{hostile.url}/good"]

    project.replace({"index.html": page("Home", links(*(f"{hostile.url}{path}#far" for path in paths)))})
    outcome = with_little_memory(project, "check", project.site, "--external", **few)
    told = {path for path in paths if hostile.url + path in outcome.stdout}
    assert (outcome.status, told) == (1, {"/cut", "/loop", "/good"})


def test_a_watch_gives_up_on_slow_pages(project, hostile):
    project.protect(f"{hostile.url}/stall", f"{hostile.url}/drip")
    assert with_little_memory(project, "watch", "--once", SILENCE_SECONDS=0.5, PAGE_SECONDS=1).status == 0
    assert project.health("reason") == {
        "/stall": "it was silent for 0.5 s",
        "/drip": "its answer took more than 1 s",
    }


def test_a_crawl_outlasts_bad_pages_and_keeps_their_names(project, host, hostile):
    reasons = {"endless": "64 MB", "gzip": "64 MB", "br": "64 MB", "cut": GARBLED, "tags": "000 elements"}
    pages = {f"{name}.html": page(name, section(f"On {name}")) for name in reasons}
    project.publish({"index.html": page("Home", links(*pages)), **pages})
    before = project.committed()
    host.routes = {f"/{name}.html": hostile.routes[f"/{name}"] for name in reasons}
    build = with_little_memory(project, "build", "DOCS", "--base", host.url)
    check = with_little_memory(project, "check", host.url)
    assert (build.status, check.status, project.committed()) == (0, 0, before)
    for name, reason in reasons.items():
        assert re.search(rf"warning: {name}.html: .*{reason}", build.stderr)
        assert re.search(rf"unknown: {name}.html: .*{reason}", check.stdout)


def test_a_crawl_gives_up_on_slow_pages_and_endless_addresses(project, host, hostile):
    pages = {f"{name}.html": page(name) for name in ("stall", "drip", "certificates")}
    project.publish({"index.html": page("Home", links(*pages)), **pages})
    before, build = project.committed(), ["build", "DOCS", "--base", host.url]
    host.routes = {"/stall.html": stall, "/drip.html": hostile.routes["/drip"], "/certificates.html": stall}
    outcome = with_little_memory(project, *build, PAGE_SECONDS=1)
    assert (outcome.status, outcome.stderr.count("could not be read")) == (0, 3)
    host.routes = {"*": endless_site}
    outcome = with_little_memory(project, *build)
    assert (outcome.status, project.committed()) == (2, before)
    assert "its addresses seem endless" in outcome.stderr


@pytest.mark.parametrize("encoding", PACKERS)
def test_a_packed_page_is_kept_only_if_whole(project, other, encoding):
    url, packed = f"{other.url}/a", PACKERS[encoding](SITE["pigs.html"].encode())
    other.routes["/a"] = cut_short(encoding)
    assert GARBLED in project.run("remember", url, status=2).stderr
    other.routes["/a"] = html(packed + b"\n" * (encoding == "gzip"), Content_Encoding=encoding)
    project.run("remember", url)
    assert versions(project, url) == [SITE["pigs.html"]]


def test_a_long_page_is_within_the_limit_if_its_tags_are_closed(project, other):
    other.routes["/a"] = html(body := "<p><b>Row</b>" * 70_000)
    project.run("remember", f"{other.url}/a")
    assert versions(project, f"{other.url}/a") == [body]
