"""`lrn remember`, `lrn history` and `lrn track`, on both databases."""

import random
import time

import pytest
from sqlalchemy import text
from warcio.archiveiterator import ArchiveIterator

from lrn_core import limits
from lrn_core.data.database import Database
from lrn_core.durations import as_iso
from support.mock_server import MockServer, html, redirect, reply
from support.pages import links, page, prose

pytestmark = pytest.mark.usefixtures("database", "clock")


@pytest.fixture
def save(project, other):
    def remember(body, path="/a"):
        other.routes[path] = html(body)
        return project.json("remember", other.url + path)[0]

    return remember


def numbers(project, url):
    return [version["version"] for version in project.json("history", url)]


def test_small_edits_take_little_room_and_every_version_comes_back(project, other, save):
    rng = random.Random(1)
    sentences = [prose(n, 8) for n in range(400)]
    body, bodies = "".join(f"<p>{rng.choice(sentences)}</p>\r\n" for _ in range(5800)).encode(), []
    assert len(body) > 300_000
    for n in range(21):
        at = rng.randrange(len(body))
        bodies.append(body := body[:at] + b"\xff edit %d" % n + body[at:])
        save(body)
    assert project.json("history")[0]["stored"] < 50_000
    for number, body in enumerate(bodies, 1):
        assert project.run("history", f"{other.url}/a@{number}", "-o", "-").stdout_bytes == body


def test_a_long_history_and_a_damaged_version(project, other, save, monkeypatch):
    monkeypatch.setattr("lrn_core.data.archive._WHOLE_EVERY", 3)
    bodies = [random.Random(n).randbytes(n % 4 * 50) for n in range(1, 9)]
    for body in bodies:
        save(body)
    with Database(project.home) as data, data.writing() as connection:
        connection.execute(text("UPDATE versions SET data = :junk WHERE number IN (5, 8)"), {"junk": b"junk"})
    assert save("after")["version"] == 9
    for number, body in enumerate(bodies, 1):
        result = project.run(
            "history", f"{other.url}/a@{number}", "-o", "-", status=2 * (number in (4, 5, 7, 8))
        )
        assert "is damaged" in result.stderr if result.exit_code else result.stdout_bytes == body


def test_versions_by_number_and_date(project, other, save, clock):
    url = f"{other.url}/a"
    assert [save("May")["new"], save("May")["new"]] == [True, False]
    clock("10d")
    save("June")
    other.routes["/a"] = html("July")

    def sides(*references):
        (difference,) = project.json("diff", *references, status=1)
        return difference["old"], difference["new"]

    today, later = (as_iso(time.time() + days * 86400) for days in (0, 11))
    assert (
        sides(f"{url}@1", f"{url}#x@latest")
        == sides(f"{url}@{today[:10]}", f"{url}@{later}")
        == ("May", "June")
    )
    other.routes["/j"] = reply(200, "July 1", Content_Type="application/json")
    assert sides(f"{url}@9999-12-31", f"{other.url}/j") == ("June", "July 1")
    assert sides(f"{url}@2", url) == sides(url) == ("June", "July")
    for when, message in [
        ("3", "versions 1 to 2"),
        ("2001-01-01", "versions 1 to 2"),
        ("2001-13-01", "not a date"),
    ]:
        assert message in project.run("diff", f"{url}@{when}", url, status=2).stderr
    assert save("Eighteen", "/lib@18")["url"] == f"{other.url}/lib@18"
    assert sides(f"{other.url}/lib@18@1", f"{url}@live") == ("Eighteen", "July")


def test_what_is_not_remembered(project, other):
    other.routes = {
        "/robots.txt": reply(200, "User-agent: *\nDisallow: /private"),
        "/shy": html('<meta name="robots" content="noarchive">x'),
        "/fine": html("x"),
    }
    result = project.run(
        "remember", *(other.url + path for path in ("/private", "/shy", "/404", "/fine")), status=2
    )
    assert [word in result.stderr for word in ("robots.txt", "noarchive", "404")] == [True] * 3
    assert [held["url"] for held in project.json("history")] == [f"{other.url}/fine"]


def test_pruning_and_removing(project, other, save, clock):
    url = f"{other.url}/a"
    for n in range(6):
        clock("10d")
        save(page("A", intro=prose(0) + str(n)))
    save("other", "/b")
    assert project.json("history", "--keep", 2, "--older-than", "25d") == [{"removed": 2}]
    assert numbers(project, url) == [3, 4, 5, 6]  # the third was current 25 days ago
    project.run("history", url, "--keep", 2)
    assert numbers(project, url) == [5, 6]
    project.run("diff", f"{url}@5", f"{url}@6", status=1)
    clock("99d")
    project.run("history", "--older-than", "1d")
    assert numbers(project, url) == [6]
    project.run("history", url, "--remove")
    assert [held["url"] for held in project.json("history")] == [f"{other.url}/b"]


def test_one_archive_serves_links_too_and_keeps_their_copy(project, other, save):
    url = f"{other.url}/a"
    other.routes["/a"] = html(page("Good"), ETag='"1"')
    project.protect(url)
    project.watch()
    save("<title>Page not found</title>")
    project.run("history", "--keep", 1)
    assert numbers(project, url) == [1, 2]

    project.run("history", url, "--remove")
    assert project.health("copy") == {"/a": ""}
    other.routes["/a"] = html(page("Good"), ETag='"1"')
    assert project.watch("--all") == []
    assert numbers(project, url) == [1]


@pytest.mark.parametrize("name", ["all.warc", "all.warc.gz"])
def test_warc(project, other, save, tmp_path, name):
    versions = [save(b"one \xff"), save("two"), save("b", "/b")]
    project.run("history", "--warc", tmp_path / name)
    with (tmp_path / name).open("rb") as stream:
        records = [
            (r.rec_headers["WARC-Target-URI"], r.rec_headers["WARC-Date"], r.content_stream().read())
            for r in ArchiveIterator(stream, check_digests="raise")
        ]
    assert records[1:] == [
        (v["url"], v["taken"], body) for v, body in zip(versions, [b"one \xff", b"two", b"b"], strict=True)
    ]


def news(project, person, *options):
    return [row["url"].rpartition("/")[2] for row in project.json("track", "--as", person, *options)]


def test_what_is_new_for_each_person_by_priority(project, other):
    other.routes = {f"/{name}": html(page(name, "May")) for name in "abc"}
    for person, name, priority in [("Ann", "a", 1), ("ann", "b", 5), ("ann", "c", 9), ("bo", "a", 0)]:
        project.run("track", f"{other.url}/{name}", "--as", person, "--priority", priority)
    project.watch()
    assert (news(project, "ann"), news(project, "ann", "--all")) == ([], ["c", "b", "a"])

    for month in ("June", "July"):
        other.routes |= {f"/{name}": html(page(name, month)) for name in "ab"}
        project.watch("--all")
    assert news(project, "ann") == news(project, "ann") == ["b", "a"]
    (difference,) = project.json("diff", f"{other.url}/a", "--as", "ann", status=1)
    assert (difference["old"], difference["new"]) == ("May", "July")
    assert (news(project, "ann"), news(project, "bo")) == (["b"], ["a"])
    project.run("track", "--seen", "--as", "ann")
    assert news(project, "ann") == []


def test_checked_once_at_the_highest_frequency_and_slower_while_nobody_looks(project, other, mailbox, clock):
    url, other.routes = f"{other.url}/a", {"/a": html(page("A", "May"))}
    project.run("track", url, "--as", "ann@agri.test", "--every", "1h", "--email")
    project.run("track", url, "--as", "bo", "--every", "1d")

    def hourly_checks(hours):
        other.seen = []
        for _ in range(hours):
            project.watch()
            clock("1h")
        return other.paths.count("/a")

    assert (hourly_checks(3), mailbox.messages) == (3, [])
    other.routes["/a"] = html(page("A", "June"))
    assert hourly_checks(4) == 4  # Bo has not been told
    assert [message["To"] for message in mailbox.messages] == ["ann@agri.test"]
    assert f"lrn diff {url} --as ann@agri.test" in mailbox.take()[0]
    assert news(project, "bo") == ["a"]
    assert hourly_checks(6) == 2
    project.run("track", url, "--seen", "--as", "bo")
    assert hourly_checks(3) == 3
    project.run("track", url, "--stop", "--as", "ann@agri.test")
    assert hourly_checks(4) == 1


def test_depth_follows_the_links_of_the_content_as_they_come_and_go(project, other):
    def publish(name, *body):
        other.routes[f"/{name}"] = html(page(name, *body), ETag=f'"{hash(body)}"')

    publish("start", f"<nav>{links('menu')}</nav>", links("a#x", "start", "mailto:a@b.test"))
    publish("a", links("deep", "start"))
    for name in ("b", "deep"):
        publish(name)
    project.run("track", f"{other.url}/start", "--as", "ann", "--depth", 1)
    project.watch()
    assert news(project, "ann", "--all") == ["a", "start"]
    assert [other.paths.count(path) for path in ("/start", "/a", "/deep", "/menu")] == [1, 1, 0, 0]

    project.run("track", f"{other.url}/start", "--as", "ann", "--depth", 2)
    project.watch()
    assert news(project, "ann", "--all") == ["a", "deep", "start"]
    publish("start", links("b"))
    project.watch("--all")
    assert (news(project, "ann"), news(project, "ann", "--all")) == (["start"], ["start", "b"])


def test_an_unseen_change_outlasts_pruning_remembering_and_an_outage(project, other, save):
    url, other.routes = f"{other.url}/a", {"/a": html("May")}
    project.run("track", url)
    assert "`lrn watch` saves them" in project.run("diff", url, status=2).stderr
    project.watch()
    other.routes["/a"] = html("June")
    project.watch("--all")
    save("July")
    other.routes["/a"] = html("June")
    project.watch("--all")
    other.routes = {}
    project.run("history", "--keep", 1)
    assert [(each["old"], each["new"]) for each in project.json("diff", url, status=1)] == [("May", "June")]
    assert project.json("history", "--keep", 1) == [{"removed": 3}]


def test_without_archiving_changes_are_told_but_not_kept(project, other):
    url, other.routes = f"{other.url}/a", {"/a": html(page("A", "May"))}
    project.run("track", url, "--no-archive", "--priority", 3)
    project.watch()
    other.routes["/a"] = html(page("A", "June"))
    assert project.watch("--all") == ["changed /a"]
    assert project.json("history") == []
    project.run("track", url, "--archive")
    project.watch()
    assert (numbers(project, url), project.json("track")[0]["priority"]) == ([1], 3)


def test_a_subscription_trusts_only_its_own_origin(project, other, stopping, tmp_path, monkeypatch):
    monkeypatch.delenv("LRN_ALLOW_PRIVATE")
    unnamed = stopping(MockServer(tmp_path / "nothing"))
    other.routes = {"/": html(page("Home", links("a", "away", unnamed.url))), "/a": html(page("A"))}
    other.routes["/away"] = redirect(unnamed.url)
    project.run("track", other.url, "--depth", 1)
    project.watch()
    assert sorted(row["state"] for row in project.json("track", "--all")) == [
        "unknown",
        "unknown",
        "up",
        "up",
    ]
    assert unnamed.paths == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("track http://a.test/ --as ann --email", "not an email address"),
        ("track http://a.test/ --every soon", "--every"),
        ("track --stop", "needs the URL"),
        ("track file:///etc/hostname", "is not a URL"),
        ("track lrn:DOCS/", "not on the web"),
        ("remember lrn:DOCS/", "no public page"),
        ("history --remove", "needs the URL"),
        ("history http://a.test/@1 --remove", "Leave out @1"),
    ],
)
def test_what_cannot_be_done_says_why(project, arguments, message):
    assert message in project.run(*arguments.split(), status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["history", "", "--keep", 1], "'' is not a URL"),
        (["history", "--older-than", "6M"], "`m` is minutes"),
        (["history", "--warc", "-"], "not written to standard output"),
        (["track", "https://a.test/", "--seen", "--every", "1h"], "take no settings"),
    ],
)
def test_a_slip_on_the_command_line_loses_no_version(project, other, save, clock, arguments, message):
    save("one"), save("two"), clock("2d")
    assert message in project.run(*arguments, status=2).stderr
    assert numbers(project, f"{other.url}/a") == [1, 2]


def test_a_page_that_is_briefly_away_keeps_the_news_of_those_it_leads_to(project, other):
    start = html(page("Start", prose(1, 600), links("a")))
    other.routes = {"/start": start, "/a": html(page("A"))}
    project.run("track", f"{other.url}/start", "--as", "ann", "--depth", 1)
    project.watch()
    for routes in ({"/a": html(page("Another"))}, {"/start": html("<p>Back soon")}, {"/start": start}):
        other.routes |= routes
        project.watch("--all")
    assert "a" in news(project, "ann")


@pytest.mark.parametrize(
    ("media_type", "body"),
    [
        ("application/json", b'{"price": %d}'),
        ("application/xml", b"<price>%d</price>"),
        ("application/atom+xml", b"<feed><entry><title>%d</title></entry></feed>"),
        ("text/csv", b"price\n%d"),
        ("text/plain", b"%d"),
        ("application/octet-stream", b"price = %d"),
        ("application/pdf", b"%%PDF-%d"),
        ("image/png", b"\x89PNG\0%d"),
    ],
)
def test_any_tracked_file_can_be_news(project, other, media_type, body):
    project.run("track", f"{other.url}/a", "--as", "ann")
    events = []
    for price in (1, 1, 2):
        other.routes["/a"] = reply(200, body % price, Content_Type=media_type)
        events.append(project.watch("--all"))
    assert events == [[], [], ["changed /a"]]
    assert news(project, "ann") == ["a"]
    assert project.run("history", f"{other.url}/a@2", "-o", "-").stdout_bytes == body % 2


def test_a_feed_that_only_has_a_new_date_is_no_news(project, other):
    project.run("track", f"{other.url}/a", "--as", "ann")
    feed = "<rss><channel><lastBuildDate>{}</lastBuildDate><item><pubDate>{}</pubDate></item></channel></rss>"
    events = []
    for dates in ("11", "21", "22"):
        other.routes["/a"] = reply(200, feed.format(*dates), Content_Type="application/rss+xml")
        events.append(project.watch("--all"))
    assert events == [[], [], ["changed /a"]]


def test_a_file_over_the_limit_is_news_when_its_length_changes(project, other, monkeypatch):
    monkeypatch.setattr(limits, "OUTSIDE_FILE_BYTES", 100)
    project.run("track", f"{other.url}/a", "--as", "ann")
    for rows in (200, 201):
        other.routes["/a"] = reply(200, "row\n" * rows, Content_Type="text/csv")
        events = project.watch("--all")
    assert events == ["changed /a"]


@pytest.mark.parametrize(("options", "count"), [(["--keep", 1], 2), (["--remove"], 3)])
def test_a_dry_run_removes_no_version(project, other, save, options, count):
    url = f"{other.url}/a"
    for body in ("one", "two", "three"):
        save(body)
    assert f"Would remove {count} versions" in project.run("history", url, *options, "--dry-run").stdout
    assert project.json("history", url, *options) == [{"removed": count}]


def test_a_warc_names_the_address_that_answered(project, other, tmp_path):
    other.routes = {"/a": redirect("/b"), "/b": html("B")}
    project.run("remember", f"{other.url}/a")
    project.run("history", "--warc", tmp_path / "a.warc")
    with (tmp_path / "a.warc").open("rb") as stream:
        *_, headers = (record.rec_headers for record in ArchiveIterator(stream))
    assert (headers.protocol, headers["WARC-Target-URI"]) == ("WARC/1.1", f"{other.url}/b")
