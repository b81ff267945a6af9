"""What the owner is told, through a real mail server."""

import json
import ssl
from urllib.parse import quote

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from lrn_core import limits
from support.mailbox import Mailbox
from support.mock_server import html, reply
from support.pages import links, page

pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def lecture(project, other):
    other.routes = {path: html(page(path)) for path in ("/a", "/b", "/c")}
    project.protect(*(other.url + path for path in ("/a", "/b", "/c", "/dead")))
    return project


def test_a_load_report_and_then_one_digest_for_each_run_with_news(lecture, other, mailbox, database):
    lecture.watch()
    assert mailbox.messages[0]["To"] == "ann@agri.test"
    (report,) = mailbox.take()
    assert report.startswith("WebLinker load report, DOCS: 1 not working, 3 saved\n")
    assert f"{other.url}/dead\n  it answers 404\n" in report

    lecture.watch("--all")
    assert mailbox.take() == []

    other.routes |= {"/a": reply(410), "/b": html(page("New")), "/dead": html(page("Alive"))}
    lecture.write({"more.html": page("More", links(f"{other.url}/a"))})
    lecture.build()
    lecture.watch("--all")
    (digest,) = mailbox.take()
    assert digest.startswith("WebLinker, DOCS: 1 down, 1 back, 1 changed\n")
    assert "used in index.html, more.html" in digest
    assert "/c\n" not in digest


def test_each_owner_hears_of_their_own_links_in_one_message(lecture, other, mailbox):
    for name, owner in [("Fish", "[Ann <ann@agri.test>, bo@agri.test]"), ("Fowl", "")]:
        lecture.sibling(name).file(".yaml").write_text(f"names: {{W: '{other.url}/{name}'}}\nowner: {owner}")
    lecture.watch()
    subjects = {message["To"]: message["Subject"].partition(":")[0] for message in mailbox.messages}
    assert subjects == {
        "ann@agri.test": "WebLinker load report, DOCS, Fish",
        "bo@agri.test": "WebLinker load report, Fish",
    }


def test_a_long_report_is_cut(lecture, mailbox, monkeypatch):
    monkeypatch.setattr(limits, "DIGEST_ENTRIES", 1)
    lecture.watch()
    assert "and 2 more" in mailbox.take()[0]


def test_a_message_that_could_not_be_sent_is_kept(lecture, other, mailbox, database, monkeypatch):
    monkeypatch.delenv("LRN_SMTP")
    assert "LRN_SMTP names no mail server" in lecture.run("watch", "--once").stderr
    monkeypatch.setenv("LRN_SMTP", mailbox.url)
    mailbox.refusal = "451 Not now"
    other.routes["/a"] = reply(404)
    assert "Not now" in lecture.run("watch", "--once", "--all").stderr
    mailbox.refusal = None
    lecture.watch()
    lecture.watch()
    assert [text.partition(",")[0] for text in mailbox.take()] == ["WebLinker load report", "WebLinker"]


def test_a_rejected_message_holds_no_later_one_up(lecture, other, mailbox, clock):
    mailbox.refusal = "554 Spam"
    lecture.watch()
    mailbox.refusal, other.routes["/a"] = None, reply(404)
    lecture.watch("--all")
    clock("1d")
    lecture.watch()
    assert [text.partition(",")[0] for text in mailbox.take()] == ["WebLinker", "WebLinker load report"]


@pytest.mark.filterwarnings("ignore")  # aiosmtpd's, about its own settings
@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
@pytest.mark.parametrize("password", ["p@ss", "pässwörd€"])
def test_tls_and_login(lecture, stopping, tmp_path, monkeypatch, scheme, password):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    passwords = []

    def authenticator(server, session, envelope, mechanism, login):
        passwords.append(login.password)
        return AuthResult(success=login == (b"ann", password.encode()), handled=False)

    tls = (
        {"tls_context": context} if scheme == "smtp" else {"ssl_context": context, "auth_require_tls": False}
    )
    box = stopping(Mailbox(authenticator=authenticator, auth_required=True, **tls))
    monkeypatch.setenv("LRN_MAIL_FROM", "robot@agri.test")
    monkeypatch.setenv("LRN_SMTP", f"{scheme}://ann:wrong@127.0.0.1:{box.port}")
    assert "certificate" in lecture.run("watch", "--once").stderr
    assert passwords == []
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    complaint = lecture.run("watch", "--once").stderr
    assert "535" in complaint
    assert "wrong" not in complaint
    monkeypatch.setenv("LRN_SMTP", f"{scheme}://ann:{quote(password)}@127.0.0.1:{box.port}")
    lecture.watch()
    assert [message["From"] for message in box.messages] == ["robot@agri.test"]


def test_a_chat_service_gets_the_digest_too(lecture, other, mailbox, monkeypatch):
    posts = []

    def hook(handler):
        posts.append(json.loads(handler.rfile.read(int(handler.headers["Content-Length"]))))
        reply(200)(handler)

    other.routes["/secret-hook"] = [reply(500), hook]
    monkeypatch.setenv("LRN_NOTIFY", other.url.replace("http", "json") + "/secret-hook")
    assert "kept to be sent later" in lecture.run("watch", "--once").stderr
    lecture.watch()
    assert [f"{post['title']}\n{post['message']}" for post in posts] == [
        text.strip() for text in mailbox.take()
    ]
    assert b"secret-hook" not in (lecture.home / ".data/weblinker.sqlite").read_bytes()


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("LRN_SMTP", "mail.agri.test:25", "smtp://HOST:PORT"),
        ("LRN_NOTIFY", "pigeon://secret", "Apprise does not accept"),
        ("LRN_DATABASE", "mysql://ann:secret@db/x", "mysql is not supported"),
        ("LRN_DATABASE", "secret", "not the URL of a database"),
        ("LRN_DATABASE", "postgresql://ann:secret@127.0.0.1:1/x", "the database failed"),
    ],
)
def test_a_wrong_set_up_is_refused_before_any_check(lecture, other, monkeypatch, variable, value, message):
    monkeypatch.setenv(variable, value)
    complaint = lecture.run("watch", "--once", status=2).stderr
    assert message in complaint
    assert "secret" not in complaint
    assert other.paths == []


@pytest.mark.parametrize("owner", ["ann", "a@b.test, c@d.test", '"a@b.test\\nBcc: c@d.test"'])
def test_an_owner_is_one_address(project, owner):
    project.configure(f"owner: {owner}")
    assert "DOCS.yaml:2" in project.build(status=2).stderr


def test_mail_reaches_an_international_domain(project, other, mailbox):
    other.routes["/a"] = html(page("A"))
    project.protect(f"{other.url}/a")
    project.file(".yaml").write_text(project.file(".yaml").read_text().replace("agri.test", "straße.test"))
    project.watch()
    assert [message["To"] for message in mailbox.messages] == ["ann@xn--strae-oqa.test"]
