"""The one HTTP client, as the checker, the watcher and the spiders use it."""

import datetime
import gzip
import random
import re
import resource
import socket
import ssl
import subprocess
import sys
import zlib
from pathlib import Path

import brotli
import pytest
import trustme
import zstandard
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from lrn_robot.net.robotstxt import Robots
from lrn_robot.net.transport import is_public_address
from support.mock_server import MockServer, html, redirect, reply
from support.pages import links, page
from support.proxy import Proxy

SITE = {"index.html": page("Home", links("pigs.html")), "pigs.html": page("Pigs")}


def problems(project, *urls):
    project.write({"index.html": page("Home", links(*urls))})
    found = project.json("check", project.site, "--external", status=None)
    return {flaw["link"]: flaw["severity"] for flaw in found}


def raw(answer):
    return lambda handler: handler.wfile.write(answer)


@pytest.fixture
def authority(tmp_path, monkeypatch):
    for variable in ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(variable, raising=False)
    authority = trustme.CA()
    authority.file = tmp_path / "authorities" / "ca.pem"
    authority.file.parent.mkdir()
    authority.cert_pem.write_to_path(authority.file)
    return authority


@pytest.fixture
def secure(project, stopping):
    def serve(certificate):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        certificate.configure_cert(context)
        return stopping(MockServer(project.site, tls=context))

    return serve


@pytest.fixture
def dns(monkeypatch):
    """Only the names put here resolve, and addresses."""
    names, real = {}, socket.getaddrinfo

    def getaddrinfo(host, port, family=0, type=0, proto=0, flags=0):
        addresses = names.get(host, [host])
        return [row for at in addresses for row in real(at, port, family, type, proto, socket.AI_NUMERICHOST)]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return names


@pytest.mark.parametrize(
    "variable", ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR"]
)
def test_a_company_authority_is_trusted_by_every_request(project, authority, secure, monkeypatch, variable):
    subprocess.run(["openssl", "rehash", authority.file.parent], check=True)
    monkeypatch.setenv(variable, str(authority.file.parent if "DIR" in variable else authority.file))
    monkeypatch.setenv("LRN_ALLOW_PRIVATE", "1")
    server = secure(authority.issue_cert("127.0.0.1"))
    project.write(SITE)
    project.build("--base", server.url, "--strict")
    project.run("check", server.url)
    assert problems(project, f"{server.url}/pigs.html") == {}


def test_a_missing_file_of_certificates_is_named(project, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "nowhere.pem")
    assert (
        "REQUESTS_CA_BUNDLE names nowhere.pem" in project.run("check", "https://127.0.0.1:1", status=2).stderr
    )


def test_only_certificates_that_every_browser_refuses_break_a_link(
    project, other, authority, secure, monkeypatch
):
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    stranger = trustme.CA()
    with_its_root = stranger.issue_cert("127.0.0.1")
    with_its_root = trustme.LeafCert(
        with_its_root.private_key_pem.bytes(),
        with_its_root.cert_chain_pems[0].bytes(),
        [stranger.cert_pem.bytes()],
    )
    expired = authority.issue_cert("127.0.0.1", not_after=datetime.datetime(2001, 1, 1))
    certificates = [with_its_root, stranger.issue_cert("127.0.0.1"), expired, authority.issue_cert("a.test")]
    urls = [f"{secure(certificate).url}/" for certificate in certificates]
    urls.append(other.url.replace("http:", "https:") + "/")
    found = problems(project, *urls)
    assert [found[url] for url in urls] == ["unknown", "unknown", "error", "error", "error"]


def test_a_root_without_the_extensions_that_only_strict_checks_want(
    project, other, authority, secure, monkeypatch
):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=Old root")
    root = (
        x509.CertificateBuilder(name, name, key.public_key(), 1)
        .not_valid_before(datetime.datetime(2000, 1, 1))
        .not_valid_after(datetime.datetime(2100, 1, 1))
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    authority.file.write_bytes(root.public_bytes(pem))
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    server = secure(trustme.CA.from_pem(root.public_bytes(pem), secret).issue_cert("127.0.0.1"))
    assert problems(project, f"{server.url}/") == {}


def test_links_and_crawls_go_through_the_proxy_by_name(
    project, host, authority, secure, stopping, dns, monkeypatch
):
    server = secure(authority.issue_cert("secure.example"))
    ports = {"secure.example": server.server_port, "plain.example": host.server_port}
    proxy = stopping(Proxy(ports, login="Basic YW5uOnBAc3M="))
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    for variable in ("HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.setenv(variable, proxy.url.replace("//", "//ann:p%40ss@"))
    project.write(SITE)
    project.build("--base", "https://secure.example/", "--strict")
    assert "pigs.html" in project.names()

    dns["inside.example"] = ["10.0.0.1"]
    private = ["http://inside.example/", "http://10.0.0.2/", "http://wiki/", "http://db.internal/"]
    public = ["https://secure.example/pigs.html", "http://plain.example/pigs.html"]
    found = problems(project, *public, *private, "https://secure.example/no", "https://dead.example/")
    assert found == {"https://secure.example/no": "error"} | dict.fromkeys(
        [*private, "https://dead.example/"], "unknown"
    )
    assert set(proxy.asked) == {"secure.example", "plain.example", "dead.example"}


def test_a_proxy_that_is_down_or_bypassed_breaks_no_link(project, other, monkeypatch):
    other.routes["/a"] = html("A")
    monkeypatch.setenv("HTTP_PROXY", "127.0.0.1:1")
    assert problems(project, f"{other.url}/a") == {f"{other.url}/a": "unknown"}
    monkeypatch.setenv("NO_PROXY", "127.0.0.0/8")
    assert problems(project, f"{other.url}/a") == {}


def test_every_address_of_a_host_is_tried(project, other, dns):
    other.routes["/a"] = html("A")
    dns["two.example"] = ["::1", "127.0.0.2", "127.0.0.1"]
    assert problems(project, f"http://two.example:{other.server_port}/a") == {}


@pytest.mark.parametrize(
    ("address", "is_public"),
    [
        ("64:ff9b::808:808", True),
        ("::ffff:8.8.8.8", True),
        ("2606:4700::1", True),
        ("64:ff9b::a00:1", False),
        ("::ffff:127.0.0.1", False),
        ("2002:a00:1::", False),
        ("::1", False),
        ("fe80::1", False),
        ("100.64.0.1", False),
        ("224.0.0.1", False),
    ],
)
def test_a_wrapped_address_is_judged_by_what_it_wraps(address, is_public):
    assert is_public_address(address) is is_public


def test_answers_that_a_browser_opens_are_never_broken(project, other):
    crowded = b"".join(b"X-%d: 1\r\n" % n for n in range(300))
    other.routes = {
        "/a": html("A"),
        "/crowded": raw(b"HTTP/1.1 200 OK\r\n" + crowded + b"\r\nHello"),
        "/twice": raw(b"HTTP/1.1 301 Moved\r\nLocation: /a\r\nLocation: /a\r\n\r\n"),
        "/bare": raw(b"HTTP/1.1 200\nContent-Type: text/html\n\nHello"),
        "/a|b?%7e=[1]": html("Odd"),
        "/sloppy": raw(b"HTTP/1.1 200 OK\r\nno colon here\r\n\r\nHello"),
    }
    found = problems(project, *(other.url + path for path in other.routes))
    assert found == {f"{other.url}/sloppy": "unknown"}


@pytest.mark.parametrize(
    ("encoding", "pack"),
    [
        ("gzip", lambda data: gzip.compress(data[:50]) + gzip.compress(data[50:])),
        ("deflate", zlib.compress),
        ("deflate", lambda data: zlib.compress(data, wbits=-15)),
        ("br", brotli.compress),
        ("zstd", lambda data: zstandard.compress(data[:50]) + zstandard.compress(data[50:])),
        ("gzip, br", lambda data: brotli.compress(gzip.compress(data))),
    ],
)
def test_a_packed_page_is_read_whole_or_not_at_all(project, other, encoding, pack):
    packed = pack(page("A", '<p id="end">').encode())
    other.routes = {
        "/whole": html(packed, Content_Encoding=encoding),
        "/cut": html(packed[:-12], Content_Encoding=encoding),
    }
    found = problems(project, *(other.url + path for path in ("/whole#end", "/whole#no", "/cut#end")))
    assert found == {f"{other.url}/whole#no": "warning", f"{other.url}/cut#end": "unknown"}


@pytest.mark.parametrize(
    ("rules", "allowed", "forbidden"),
    [
        ("User-agent: web\nDisallow: /", "/ /a", ""),
        ("User-agent: WebLinkerPro\nDisallow: /", "/a", ""),
        ("User-agent: *\nDisallow: /\n\nUSER-AGENT: weblinker/2\nDisallow:", "/a", ""),
        (
            "User-agent: weblinker\nUser-agent: x\nDisallow: /a\nUser-agent: weblinker\rDisallow: /b",
            "/c",
            "/a /b",
        ),
        ("Disallow: /a\nUser-agent: *\nDisallow: /*index.html$ # no", "/ /a /index.html?x", "/d/index.html"),
        (
            "User-agent: *\nDisallow: /\nAllow: /a\nDisallow: /a/b\nAllow: /c\nDisallow: /c",
            "/a /c /robots.txt",
            "/a/b",
        ),
        ("User-agent: *\nDisallow: /é\nDisallow: /%7ea\nDisallow: /x%2fy", "/x/y", "/%c3%a9 /~a /x%2Fy"),
        ("User-agent: *\nDisallow: /a%2A\nDisallow: /b%24", "/ab /b", "/a* /b$"),
    ],
)
def test_robots_txt_is_read_by_rfc_9309(rules, allowed, forbidden):
    robots = Robots(rules)
    paths = [*allowed.split(), *forbidden.split()]
    assert [path for path in paths if robots.allow(f"http://a.test{path}")] == allowed.split()


def test_wildcards_match_as_a_regular_expression_would():
    chance = random.Random(9309)
    for _ in range(3000):
        pattern = "/" + "".join(chance.choices("ab*", k=chance.randrange(6))) + chance.choice(["", "$"])
        path = "/" + "".join(chance.choices("ab", k=chance.randrange(7)))
        is_allowed = Robots(f"User-agent: *\nDisallow: {pattern}").allow(f"http://a.test{path}")
        assert is_allowed == (re.match(pattern.replace("*", ".*"), path) is None), (pattern, path)


def test_a_rule_against_index_pages_leaves_their_folders(project, host):
    project.write({**SITE, "robots.txt": "User-agent: *\nDisallow: /*index.html$"})
    project.build("--base", host.url, "--strict")
    assert "/index.html" not in host.paths
    assert "pigs.html" in project.names()


def test_no_redirect_leads_into_a_forbidden_path(project, other, tmp_path):
    other.routes = {"/robots.txt": reply(200, "User-agent: *\nDisallow: /b"), "/a": redirect("/b", 302)}
    url = f"{other.url}/a"
    project.protect(url)
    project.watch()
    assert "robots.txt forbids" in project.health("reason")["/a"]
    for command in (["remember", url], ["flatten", url, "-o", tmp_path / "book.html"], ["check", url]):
        assert "robots.txt forbids" in project.run(*command, status=2).stderr
    assert "/b" not in other.paths


def test_a_failing_robots_txt_is_no_permission_but_hides_no_outage(project, other, clock):
    other.routes = {"/robots.txt": reply(503), "/a": html(page("A"))}
    project.protect(f"{other.url}/a")
    project.watch()
    assert (project.health(), set(other.paths)) == ({"/a": "unknown"}, {"/robots.txt"})
    del other.routes["/robots.txt"]
    project.watch("--all")
    other.routes = {"*": reply(503)}
    assert project.watch("--all") + project.watch("--all") == ["down /a"]


def test_a_spider_that_cannot_keep_a_page_says_why(project, host):
    project.write({"index.html": page("Home", "<p>word " * 20_000)})
    command = [
        Path(sys.executable).with_name("lrn"),
        "--dir",
        project.home,
        "build",
        "DOCS",
        "--base",
        host.url,
    ]
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
    )
    assert done.returncode == 2
    assert "cannot keep index.html in the temporary folder" in done.stderr
    assert "File too large" in done.stderr
