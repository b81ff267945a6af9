"""`lrn watch` and `lrn links`, on both databases."""

import itertools
import threading
import time

import pytest

from lrn_core import limits
from lrn_robot.net import visits as visiting
from support.mock_server import MockServer, hang_up, html, redirect, reply, soft_404
from support.pages import page, prose
from support.servers import eventually

pytestmark = pytest.mark.usefixtures("database", "clock")

GOOD = html(page("Forecast"))


@pytest.fixture
def watched(project, other):
    """One link that has been seen up."""
    other.routes = {"/a": GOOD, "/": html(page("Home"))}
    project.protect(f"{other.url}/a")
    assert project.watch() == []
    return project


@pytest.fixture
def hosts(tmp_path, stopping, other):
    def make(count):
        servers = [stopping(MockServer(tmp_path / "nothing")) for _ in range(count)]
        for n, server in enumerate(servers):
            server.routes = {f"/{n}": GOOD}
        return servers, [f"{server.url}/{n}" for n, server in enumerate(servers)]

    return make


@pytest.mark.parametrize(
    ("markup", "is_news"),
    [
        ("<article>A teaser</article><p>The fair is on {}.", True),
        ('<div class="section" id="cookies"><p>We keep them until {}.</div>', True),
        ('<div id="counter"><h2>Counter objects</h2><p>New on {}.</div>', True),
        ('<div id="cookie-banner">Accept by {}</div>', False),
        ("<div hidden>Built on {}</div>", False),
    ],
)
def test_what_a_reader_sees_of_the_content_is_news(watched, other, markup, is_news):
    other.routes["/a"] = html(page("Forecast", markup.format("Monday")))
    watched.watch("--all")
    other.routes["/a"] = html(page("Forecast", markup.format("Friday")))
    assert watched.watch("--all") == (["changed /a"] if is_news else [])


def test_a_checksum_that_was_worked_out_otherwise_is_no_news(watched, monkeypatch):
    monkeypatch.setattr("lrn_robot.archive.inspecting.checksum_of", lambda reply, gist: "another")
    assert watched.watch("--all") == []


def test_the_life_of_a_link(watched, other, clock):
    steps = [
        ("5h", reply(500), "up", []),
        ("1h", reply(500), "suspect", []),
        ("1h", GOOD, "up", []),
        ("6h", hang_up, "suspect", []),
        ("30m", hang_up, "suspect", []),
        ("30m", reply(503), "down", ["down /a"]),
        ("1h", reply(429), "down", []),
        ("6d", reply(404), "down", []),
        ("1d", reply(404), "lost", ["lost /a"]),
        ("1h", GOOD, "lost", []),
        ("5h", html(page("Forecast", intro="Rain.")), "up", ["back /a", "changed /a"]),
    ]
    for later, answer, state, events in steps:
        clock(later)
        other.routes["/a"] = answer
        assert (watched.watch(), watched.health()["/a"]) == (events, state), later
    assert [event["event"] for event in watched.health("history")["/a"]] == [
        "down",
        "lost",
        "back",
        "changed",
    ]


def test_what_each_answer_means(project, other):
    answers = {
        "/404": (reply(404), "down"),
        "/410": (reply(410), "down"),
        "/sorry": (html("<title>Met Office</title><h1>Page not found</h1>"), "down"),
        "/long-sorry": (html(page("Page not found", intro=prose("menu", 400))), "down"),
        "/catch-all": (soft_404, "down"),
        "/parked": (html("<title>met.example</title>Buy this domain. Related searches: rain"), "down"),
        "/sent-home": (redirect("/", 302), "down"),
        "/500": (reply(500), "suspect"),
        "/loop": (redirect("/loop"), "suspect"),
        "/429": (reply(429, Retry_After=3600), "up"),
        "/403": (reply(403), "up"),
        "/challenge": (html("<title>Just a moment...</title>", 503), "up"),
        "/challenge-200": (html("<h1>Making sure you're not a bot!</h1>"), "up"),
        "/members": (redirect("/login", 302), "up"),
        "/emptied": (html("<title>Forecast</title><body><noscript>It needs scripts.</noscript>"), "up"),
    }
    other.routes = {path: html(page(path)) for path in answers}
    project.protect(*(other.url + path for path in answers))
    project.watch()
    copies = project.health("copy")
    assert all(copies.values())

    other.routes = {path: answer for path, (answer, _) in answers.items()}
    other.routes |= {
        "/": html(page("Home")),
        "/login": html('<input type="password">'),
        "/robots.txt": reply(404),
    }
    other.routes["*"] = soft_404
    time.sleep(1)  # so that a new copy would show
    project.watch("--all")
    assert project.health() == {path: state for path, (_, state) in answers.items()}
    assert project.health("copy") == copies


def test_an_application_that_serves_one_shell_everywhere_is_up(project, other):
    other.routes = {"*": html("<title>Maps</title>Loading the map")}
    project.protect(f"{other.url}/place")
    assert project.watch() == project.watch("--all") == []
    assert (project.health(), project.health("copy")) == ({"/place": "up"}, {"/place": ""})


def test_requests_are_conditional(project, other):
    validators = {"ETag": '"v1"', "Last_Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
    other.routes = {"/a": [html(page("A"), **validators), reply(304)]}
    project.protect(f"{other.url}/a")
    assert project.watch() == project.watch("--all") == []
    asked = other.seen[-1].headers
    assert (asked["If-None-Match"], asked["If-Modified-Since"]) == tuple(validators.values())
    assert project.health() == {"/a": "up"}


@pytest.mark.parametrize("wrapper", ["main", "div"])
def test_ads_and_clocks_are_no_changes(project, other, wrapper):
    visits, text = itertools.count(10), [prose("news")]

    def restless(handler):
        n = next(visits)
        html(
            f"<title>News</title><script>var nonce={n}</script><nav>{n} online</nav><aside>See {n}</aside>"
            f'<{wrapper} class="has-ads"><h1>News</h1><div class="top-ad">Buy {n} pigs</div><p>{text[0]}</p>'
            f"<p>Served on 2030-01-{n} 10:{n}:59, edited {n} days ago</p></{wrapper}><footer>No {n}</footer>"
        )(handler)

    other.routes = {"/a": restless}
    project.protect(f"{other.url}/a")
    assert project.watch() == project.watch("--all") == []
    text[0] += " The lecture is at 11:00."
    assert project.watch("--all") == ["changed /a"]


def test_a_permanent_redirect_is_offered_and_can_be_taken(watched, other, mailbox):
    other.routes |= {"/a": redirect("/b", 302), "/b": redirect("/c", 301), "/c": GOOD}
    assert watched.watch("--all") == []
    other.routes["/a"] = redirect("/b", 308)
    assert watched.watch("--all") == ["moved /a"]
    assert watched.watch("--all") == []
    offer = mailbox.take()[-1].partition("To follow it: lrn ")[2].partition("\n")[0]
    assert offer in watched.run("links", "DOCS").stdout
    watched.run(*offer.replace("'", "").split())
    watched.watch()
    assert watched.health() == {"/c": "up"}


@pytest.mark.parametrize(
    ("routes", "note"),
    [
        ({"/a": html(page("A", head='<meta name="ROBOTS" content="index, NoArchive">'))}, "noarchive"),
        ({"/a": html(page("A"), X_Robots_Tag="weblinker: noarchive")}, "noarchive"),
    ],
)
def test_a_site_that_wants_no_copy_withdraws_it(watched, other, routes, note):
    other.routes |= routes
    watched.watch("--all")
    assert watched.health("copy") == {"/a": ""}
    assert note in watched.health("copy_note")["/a"]


def test_a_robots_txt_that_comes_later_ends_the_watch_but_not_the_copy(watched, other):
    other.routes["/robots.txt"] = reply(200, "User-agent: WebLinker\nDisallow: /a")
    assert watched.watch("--all") == ["barred /a"]
    assert (watched.health(), other.paths.count("/a")) == ({"/a": "unknown"}, 1)
    other.routes = {}
    assert watched.watch("--all") == ["down /a"]
    assert watched.health("copy")["/a"]


def test_working_pages_that_only_look_false_are_up(project, other):
    other.routes = {
        "/wiki": redirect("/index.php?title=Pigs"),
        "/index.php?title=Pigs": html(page("Pigs")),
        "/faq": html(page('Fixing "file not found" errors')),
        "/term": html(page("Glossary", intro="Domain parking is holding a name without using it.")),
    }
    project.protect(*(other.url + path for path in ("/wiki", "/faq", "/term")))
    project.watch()
    other.routes["/faq"] = html(page('Fixing "file not found" errors', intro="Look again."))
    assert project.watch("--all") == ["changed /faq"]
    assert set(project.health().values()) == {"up"}


def test_a_304_from_some_other_page_hides_nothing(project, other):
    def home(handler):
        (reply(304) if "If-Modified-Since" in handler.headers else html(page("Home")))(handler)

    other.routes = {"/a": html(page("A"), Last_Modified="Mon, 01 Jan 2024 00:00:00 GMT"), "/": home}
    project.protect(f"{other.url}/a")
    project.watch()
    other.routes["/a"] = redirect("/")
    assert project.watch("--all") == ["down /a"]


def test_a_page_that_defeats_a_library_stops_no_other(project, other, monkeypatch):
    def read_gist(data, charset):
        return real(data, charset) if b"Fine" in data else [0] * 10**18

    real = visiting.read_gist
    monkeypatch.setattr(visiting, "read_gist", read_gist)
    other.routes = {"/a": html(page("Awful")), "/b": html(page("Fine"))}
    project.protect(f"{other.url}/a", f"{other.url}/b")
    project.watch()
    assert project.health("reason") == {"/a": "its answer could not be examined (MemoryError)", "/b": ""}


def test_what_is_not_kept_says_why(project, other, monkeypatch):
    monkeypatch.setattr(limits, "OUTSIDE_FILE_BYTES", limits.MEGABYTE)
    other.routes = {
        "/big.pdf": reply(200, b"%PDF-" + bytes(limits.MEGABYTE), Content_Type="application/pdf"),
        "/film": reply(200, Content_Type="video/mp4", Content_Length=10**11),
        "/other-robots": html(page("A"), X_Robots_Tag="googlebot: noarchive"),
    }
    project.protect(*(other.url + path for path in other.routes))
    assert project.watch() == project.watch("--all") == []
    assert list(project.health("copy_note").values()) == [
        "it is over the limit of 1 MB",
        "files of its kind are kept only while someone tracks them",
        "",
    ]


def test_times_are_settable_and_apply_at_once(watched, other, clock):
    watched.configure("watch: {every: 10 minutes, broken_every: 1m, lost_after: 2M}")
    other.routes["/a"] = reply(404)
    events = []
    for later in ("9m", "1m", "1m", "1m"):
        clock(later)
        events.append(watched.watch())
    assert events == [[], ["down /a"], [], ["lost /a"]]


def test_a_link_that_never_changes_may_be_checked_less_often(watched, other, clock):
    watched.configure("watch: {back_off_to: 2d}")
    checks = []
    for later in ("40d", "1d", "1d"):
        clock(later)
        checks.append(watched.json("watch", "--once")[-1]["checked"])
    assert checks == [1, 0, 1]


def test_when_no_host_can_be_reached_nothing_changes(project, hosts, mailbox):
    servers, urls = hosts(3)
    project.protect(*urls)
    project.watch()
    before = project.json("links", "DOCS")
    for server in servers:
        server.stop()
    for _ in range(2):
        assert "own network seems down" in project.run("watch", "--once", "--all").stderr
    assert [link | {"due": ""} for link in project.json("links", "DOCS")] == [
        link | {"due": ""} for link in before
    ]
    assert len(mailbox.take()) == 1


def test_dead_hosts_go_down_even_when_only_they_are_due(project, hosts, clock):
    servers, urls = hosts(4)
    project.protect(*urls)
    project.watch()
    for server in servers[:3]:
        server.stop()
    assert project.watch("--all") == []
    clock("1h")
    assert project.watch() == ["down /0", "down /1", "down /2"]


def test_a_slow_host_holds_up_no_other(project, hosts):
    servers, urls = hosts(3)
    done = threading.Event()

    def slow(handler):
        eventually(lambda: all(f"/{n}" in servers[n].paths for n in (1, 2)))
        done.set()
        GOOD(handler)

    servers[0].routes["/0"] = slow
    project.protect(*urls)
    project.watch()
    assert done.is_set()
    assert set(project.health().values()) == {"up"}


def test_a_host_is_asked_one_thing_at_a_time_and_as_slowly_as_it_wants(project, other):
    other.routes = {f"/{n}": html(page(f"Page {n}")) for n in range(3)}
    other.routes["/robots.txt"] = reply(200, "User-agent: *\nCrawl-delay: 0.3")
    project.protect(*(f"{other.url}/{n}" for n in range(3)))
    project.watch()
    assert min(b.at - a.at for a, b in itertools.pairwise(other.seen)) >= 0.3


def test_a_url_is_checked_once_for_all_who_use_it_and_no_longer_than_that(watched, other, clock):
    fish = watched.sibling("Fish")
    fish.file(".yaml").write_text(f"names: {{Weather: '{other.url}/a#rain'}}\nwatch: {{every: 1h}}")
    watched.watch()
    clock("1h")
    watched.watch()
    assert other.paths.count("/a") == 3
    assert fish.health() == {"/a": "up"}

    fish.file(".yaml").unlink()
    watched.run("retire", "DOCS", "~/*")
    watched.watch("--all")
    assert other.paths.count("/a") == 3


def test_the_outbound_rule(project, other, hosts, monkeypatch):
    (named,), _ = hosts(1)
    monkeypatch.delenv("LRN_ALLOW_PRIVATE")
    named.routes = {"/pinned": GOOD, "/away": redirect(f"{other.url}/b")}
    project.protect(
        f"{other.url}/a", f"{named.url}/away", settings=f"names: {{Pinned: '{named.url}/pinned'}}"
    )
    project.watch()
    assert project.health() == {"/pinned": "up", "/a": "unknown", "/away": "unknown"}
    assert other.paths == []


def test_a_broken_infostructure_is_watched_as_it_last_was(watched, other):
    watched.file(".yaml").write_text("base: [")
    other.routes["/a"] = reply(404)
    result = watched.run("watch", "--once", "--all", status=2)
    assert "DOCS.yaml" in result.stderr
    assert "down: " in result.stdout


def test_a_deleted_infostructure_is_dropped_after_its_directory_has_moved(watched, other):
    watched.home = watched.home.rename(watched.root / "elsewhere")
    watched.watch()
    watched.file(".yaml").rename(watched.home / "NEW.yaml")
    other.seen.clear()
    watched.watch("--all")
    assert other.paths == []


@pytest.mark.parametrize("title", ["Site under maintenance", "Huoltokatko", "Forecast"])
def test_a_notice_replaces_the_copy_only_if_it_lasts(project, other, clock, title):
    other.routes["/a"] = html(page("Forecast", intro=prose("rain", 400)), ETag='"1"')
    project.protect(f"{other.url}/a", settings="watch: {lost_after: 30d}")
    project.watch()
    real = project.health("copy")
    clock("1d")
    other.routes["/a"] = html(page(title, intro=prose("sorry", 110)), ETag='"2"')
    assert project.watch("--all") + project.watch("--all") == ["changed /a"]
    assert project.health("copy_note")["/a"].startswith("it may be a notice")
    assert project.health("copy") == real
    clock("31d")
    project.watch("--all")
    assert project.health("copy") != real
    assert project.health("copy_note") == {"/a": ""}


def test_a_link_with_an_endless_host_fails_alone(project, other):
    other.routes["/a"] = GOOD
    project.protect(f"{other.url}/a", f"http://{prose('host', 900).replace(' ', '')}test/long")
    project.watch()
    assert project.health() == {"/a": "up", "/long": "suspect"}
