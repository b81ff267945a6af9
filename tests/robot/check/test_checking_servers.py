"""`lrn check` against servers: the site's own, and with `--external` other people's."""

import itertools
import ssl
import time
from email.utils import formatdate

import pytest
import trustme

from lrn_core import limits
from support.mock_server import HTML, MockServer, drip, hang_up, html, redirect, reply, soft_404
from support.pages import links, page, prose, section
from support.servers import free_port


def severities(project, *arguments):
    return {flaw["link"]: flaw["severity"] for flaw in project.json("check", *arguments, status=None)}


@pytest.fixture
def outside(project, other):
    """Checks a page that links to paths of another site."""

    def check(*paths):
        project.write({"index.html": page("Home", links(*(other.url + path for path in paths)))})
        found = severities(project, project.site, "--external")
        return {link.removeprefix(other.url): severity for link, severity in found.items()}

    return check


def test_links_count_from_where_a_redirect_ends(project, host):
    project.write(
        {"index.html": page("Home", links("old/p", "old/p#s", "old/p#no", "loop", "gone#s", "part#no"))}
    )
    host.routes = {
        "/old/p": redirect("/new/p"),
        "/new/p": html(page("P", links("q", "r"), '<p id="s">')),
        "/new/q": html(page("Q")),
        "/old/r": html(page("R")),
        "/loop": redirect("/loop"),
        "/part": redirect("/new/p#s"),
    }
    found = project.json("check", host.url, status=1)
    assert [(f["page"].removeprefix(host.url), f["link"], f["target"]) for f in found] == [
        ("/", "old/p#no", "new/p#no"),
        ("/", "loop", "loop"),
        ("/", "gone#s", "gone"),
        ("/new/p", "r", "new/r"),
    ]
    assert len(host.paths) - host.paths.count("/robots.txt") - 1 == len(set(host.paths)) - 1


def test_a_crawl_keeps_queries_and_only_asks_about_the_rest_of_the_host(project, host):
    project.write(
        {
            "docs/index.html": page(
                "Docs", links("v?id=1", "v?id=2", "/shop.html#no"), '<link href="/s.css">'
            ),
            "shop.html": page("Shop", links("unasked.html")),
            "s.css": "a { background: url(no.png) }",
        }
    )
    host.routes = {"/docs/v?id=1": html(page("One"))}
    assert severities(project, f"{host.url}/docs") == dict.fromkeys(
        ["v?id=2", "/shop.html#no", "no.png"], "error"
    )
    assert "/unasked.html" not in host.paths


def test_what_a_crawl_cannot_tell(project, host):
    project.write(
        {
            "index.html": page(
                "Home", links("private.html", "busy", "soon.html", "login", "crash", "big.iso")
            ),
            "robots.txt": "User-agent: *\nDisallow: /private",
            "soon.html": page("Soon"),
        }
    )
    host.routes = {
        "/busy": reply(429, Retry_After=0),
        "/soon.html": [reply(429, Retry_After="junk")],
        "/login": reply(403),
        "/crash": reply(500),
        "/big.iso": reply(200, Content_Length=10**12, Content_Type="application/octet-stream"),
    }
    unknown = dict.fromkeys(["private.html", "busy", "login"], "unknown")
    assert severities(project, host.url) == {**unknown, "crash": "error"}
    assert "/private.html" not in host.paths


def test_a_crawled_site_that_apologises_with_200(project, host):
    host.routes = {"/": html(page("Home", links("a", "b"))), "/a": html(page("A")), "*": soft_404}
    assert severities(project, host.url) == {"b": "warning"}


def test_endless_addresses_stop_a_crawl_but_one_odd_link_does_not(project, host):
    def endless(*ways):
        return lambda handler: html(page(handler.path, links(*ways), intro=prose(handler.path)))(handler)

    host.routes = {"*": endless("x/", "y/"), "/robots.txt": reply(404)}
    assert "seem endless" in project.run("check", host.url, status=2).stderr
    assert severities(project, host.url, "--exclude", "/*/*/") == {}

    odd = {"a/" * 40: "unknown", "later": "unknown", "gate": "unknown", "junk": "error", "gone": "error"}
    host.routes = {
        "/": html(links(*odd)),
        "/later": reply(503, Retry_After=3600),
        "/gate": redirect("/gate", 302, Set_Cookie="a=b"),
        "/junk": redirect("http://[x"),
    }
    assert severities(project, host.url) == odd


def test_a_published_page_may_turn_into_a_soft_404(project, host):
    project.configure(base=host.url)
    frames = '<frameset><frame src="gone"></frameset>'
    project.publish(
        {"index.html": page("Home", links("p.html", "f.html")), "p.html": page("P"), "f.html": frames}
    )
    host.routes = {
        path: html(project.read(path[1:] or "index.html")) for path in ("/", "/index.html", "/f.html")
    }
    host.routes |= {"*": soft_404, "/gone": reply(404)}
    assert severities(project, "DOCS") == {"p.html": "warning", "gone": "error"}


def test_a_crawled_infostructure_has_its_table_and_its_orphans(project, host):
    project.configure(base=host.url)
    pigs = page("Pigs", section("Feeding"))
    project.publish(
        {"index.html": page("Home", links("pigs.html", "a.html")), "pigs.html": pigs, "a.html": "a"}
    )
    project.publish(
        {"index.html": page("Home", links("swine.html")), "swine.html": pigs, "a.html": links("pigs.html")}
    )
    (flaw,) = project.json("check", "DOCS", status=1)
    assert (flaw["page"], flaw["fix"]) == ("a.html", "swine.html")


def test_other_sites_are_asked_only_when_wanted(project, other):
    project.write({"index.html": page("Home", links(f"{other.url}/gone"))})
    assert "--external would also check 1 URL" in project.run("check", project.site).stdout
    assert other.paths == []


def test_broken_is_told_from_unknown(outside, other):
    other.routes = {
        "/ok": html(page("OK", '<p id="here"><p id="user-content-readme">')),
        "/file.pdf": reply(200, "%PDF", Content_Type="application/pdf"),
        "/moved": redirect("/ok"),
        "/moved-to-nothing": redirect("/404"),
        "/410": reply(410),
        "/loop": redirect("/loop"),
        "/early": lambda handler: (handler.wfile.write(b"HTTP/1.1 103 Hints\r\n\r\n"), reply(404)(handler)),
        "/year": reply(503, Retry_After="Fri, 31 Dec 99999 23:59:59 GMT"),
        "/403": reply(403),
        "/999": reply(999),
        "/500": reply(500),
        "/challenge": html("<title>Just a moment...</title>", 503),
        "/drops-once": [hang_up, html(page("OK"))],
        "/titled": html("<title>Page not found | Shop</title>"),
        "/about-404": html(page("404 Not Found", intro=prose(1, 400))),
        "/parked": html("<h1>This domain is for sale!</h1>"),
        "/home": html(page("Home")),
        "/sent-home": redirect("/home"),
    }
    good = ["/ok", "/ok#here", "/ok#readme", "/ok#/route", "/file.pdf#page=2", "/moved#here", "/drops-once"]
    expected = {
        **dict.fromkeys(["/404", "/404#s", "/410", "/moved-to-nothing", "/loop", "/early"], "error"),
        **dict.fromkeys(["/ok#no", "/moved#no", "/titled", "/parked", "/sent-home"], "warning"),
        **dict.fromkeys(["/403", "/999", "/500", "/challenge", "/year"], "unknown"),
    }
    assert outside(*good, "/about-404", *expected) == expected


def test_each_url_is_asked_once_and_politely(outside, other):
    other.routes = {f"/{n}": html(page(f"Page {n}")) for n in range(5)}
    assert outside(*[f"/{n}{fragment}" for n in range(5) for fragment in ("", "#", "#top")]) == {}
    assert sorted(path for path in other.paths if path in other.routes) == sorted(other.routes)
    assert other.seen[-1].at - other.seen[0].at >= 0.5 * limits.HOST_PAUSE_SECONDS * (len(other.seen) - 1)


@pytest.mark.parametrize("retry_after", ["1", "date", "junk"])
def test_a_request_to_wait_is_heeded(outside, other, retry_after):
    def busy(handler):
        reply(
            429,
            Retry_After=formatdate(time.time() + 2, usegmt=True) if retry_after == "date" else retry_after,
        )(handler)

    other.routes = {
        "/a": [busy, html(page("A"))],
        "/b": reply(429, Retry_After=0),
        "/c": reply(429, Retry_After=9999),
    }
    assert outside("/a", "/b", "/c") == {"/b": "unknown", "/c": "unknown"}
    assert other.seen[1].at - other.seen[0].at > 0.9


def test_a_site_that_apologises_with_200(outside, other):
    other.routes = {"/real": html(page("Real")), "*": soft_404}
    assert outside("/real", "/gone", "/deep/er/gone") == {"/gone": "warning", "/deep/er/gone": "warning"}


def test_a_redirect_that_needs_its_cookie(outside, other):
    def gate(handler):
        (html(page("In")) if "Cookie" in handler.headers else redirect("/gate", 302, Set_Cookie="a=b"))(
            handler
        )

    other.routes = {"/gate": gate}
    assert outside("/gate") == {}


@pytest.mark.parametrize(
    "start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"]
)
def test_a_server_that_drips_is_given_up(outside, other, monkeypatch, start):
    monkeypatch.setattr(limits, "PAGE_SECONDS", 0.5)
    other.routes = {"/slow": drip(start)}
    assert outside("/slow") == {"/slow": "unknown"}


def test_an_endless_page_is_read_only_so_far(outside, other):
    def endless(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n")
        for _ in itertools.count():
            handler.wfile.write(b"word " * 100_000)

    other.routes = {"/endless": endless}
    assert outside("/endless#far-down") == {}


def test_a_silent_host_is_not_asked_for_every_link(outside, other, monkeypatch):
    monkeypatch.setattr(limits, "SILENCE_SECONDS", 0.2)
    other.routes = {"*": lambda handler: time.sleep(2)}
    assert set(outside(*(f"/{n}" for n in range(30))).values()) == {"unknown"}
    assert len(other.paths) <= 4


def test_hosts_that_refuse_are_broken_unless_all_do(project, other):
    dead = [f"http://127.0.0.1:{free_port()}/" for _ in range(3)]
    project.write({"index.html": page("Home", links(*dead))})
    assert set(severities(project, project.site, "--external").values()) == {"unknown"}
    project.write({"index.html": page("Home", links(*dead, f"{other.url}/gone"))})
    assert set(severities(project, project.site, "--external").values()) == {"error"}


def test_a_certificate_for_another_host_is_broken(project, other, stopping, tmp_path, monkeypatch):
    authority, urls = trustme.CA(), []
    for name in ("127.0.0.1", "elsewhere.test"):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(name).configure_cert(context)
        urls.append(stopping(MockServer(project.site, tls=context)).url + "/")
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    project.write({"index.html": page("Home", links(*urls))})
    assert severities(project, project.site, "--external") == {urls[1]: "error"}


def test_the_outbound_rule(project, host, other, monkeypatch):
    monkeypatch.delenv("LRN_ALLOW_PRIVATE")
    project.write({"index.html": page("Home", links(f"{other.url}/a", "away"))})
    host.routes = {"/away": redirect(f"{other.url}/b")}
    assert severities(project, host.url, "--external") == {f"{other.url}/a": "unknown", "away": "unknown"}
    assert other.paths == []

    project.file(".yaml").write_text(f"names:\n  Weather: {other.url}/pinned\n")
    (flaw,) = project.json("check", "DOCS", "--external", status=1)
    assert (flaw["page"], flaw["line"], flaw["problem"]) == ("DOCS.yaml", 2, "it answers 404")


def test_no_password_of_the_author_s_goes_along(outside, other, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login ann password secret\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    other.routes = {"/a": reply(200, page("A"), **HTML)}
    assert outside("/a") == {}
    assert not any("Authorization" in seen.headers for seen in other.seen)
