"""Delivering messages by SMTP or to chat services. Each stays in the outbox until it is handed over."""

import base64
import hashlib
import re
import secrets
import smtplib
import ssl
from collections.abc import Callable
from contextlib import closing, suppress
from email.message import EmailMessage
from email.utils import formatdate
from typing import Any
from urllib.parse import unquote, urlsplit

import ada_url
from sqlalchemy import Connection, delete, insert, select, update

from lrn_core import environment, limits
from lrn_core.data.database import Database
from lrn_core.data.schema import AnyRow, outbox
from lrn_core.errors import LrnError
from lrn_robot.net.trust import trust_store

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_DOMAIN = re.compile(r"(?<=@)[^\s<>@]+")
_SMTP_PORT, _SUBMISSION_PORT, _SMTPS_PORT = 25, 587, 465
_CONTINUE, _LOGGED_IN, _FIRST_PERMANENT_ERROR = 334, 235, 500  # SMTP's reply codes
_LONGEST_LINE = 990
_HOLD_SECONDS = 8 * limits.SILENCE_SECONDS  # longer than one attempt can take


class UndeliveredError(Exception):
    """A message could not be handed over, and may be tried again."""


class RejectedError(UndeliveredError):
    """A permanent refusal of this very message, as by a spam filter."""


class MailServer:
    def __init__(self, url: str) -> None:
        try:
            self._url = parts = urlsplit(url)
            plain_port = _SUBMISSION_PORT if parts.username else _SMTP_PORT
            self._port = parts.port or (_SMTPS_PORT if parts.scheme == "smtps" else plain_port)
            is_valid = parts.scheme in ("smtp", "smtps") and parts.hostname and parts.path in ("", "/")
        except ValueError:
            is_valid = False
        if not is_valid:
            fix = "Write smtp://HOST:PORT or smtps://USER:PASSWORD@HOST, with the password percent-encoded."
            raise LrnError("LRN_SMTP is not the URL of a mail server", fix)

    def send(self, queued: AnyRow) -> None:
        try:
            with closing(self._connect()) as server:
                self._secure(server)
                server.send_message(_compose(queued))
                with suppress(OSError):  # it has been accepted, and must not be sent again
                    server.quit()
        except (OSError, ValueError) as error:  # SMTP's own errors are among them
            code = error.smtp_code if isinstance(error, smtplib.SMTPDataError) else 0
            kind = RejectedError if code >= _FIRST_PERMANENT_ERROR else UndeliveredError
            raise kind(f"{self._url.hostname}: {error}") from None

    def _connect(self) -> smtplib.SMTP:
        host, seconds = self._url.hostname or "", limits.SILENCE_SECONDS
        if self._url.scheme == "smtps":
            return smtplib.SMTP_SSL(host, self._port, timeout=seconds, context=trust_store())
        return smtplib.SMTP(host, self._port, timeout=seconds)

    def _secure(self, server: smtplib.SMTP) -> None:
        url = self._url
        is_local = url.hostname in _THIS_MACHINE
        server.ehlo()
        if url.scheme == "smtp" and server.has_extn("starttls"):
            is_relay = is_local and not url.username
            server.starttls(context=_unverified_context() if is_relay else trust_store())
            server.ehlo()
        elif url.scheme == "smtp" and url.username and not is_local:
            raise UndeliveredError(f"{url.hostname} offers no TLS, so the password was not sent")
        if url.username:
            _log_in(server, unquote(url.username), unquote(url.password or ""))


def _unverified_context() -> ssl.SSLContext:
    """Returns a TLS context that checks nothing, for a local relay: its certificate is often self-signed."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _log_in(server: smtplib.SMTP, user: str, password: str) -> None:
    if (user + password).isascii():
        server.login(user, password)
        return
    # RFC 4616 has these in UTF-8, which smtplib will not send.
    is_plain = "PLAIN" in server.esmtp_features.get("auth", "").upper()
    code, answer = server.docmd("AUTH", "PLAIN" if is_plain else "LOGIN")
    for secret in [f"\0{user}\0{password}"] if is_plain else [user, password]:
        if code == _CONTINUE:
            code, answer = server.docmd(base64.b64encode(secret.encode()).decode())
    if code != _LOGGED_IN:
        raise smtplib.SMTPAuthenticationError(code, answer)


def _with_ascii_domains(addresses: str) -> str:
    """Spells domains as DNS does, since few mail servers take them otherwise."""
    return _DOMAIN.sub(lambda domain: ada_url.idna_to_ascii(domain.group()).decode(), addresses)


def _compose(queued: AnyRow) -> EmailMessage:
    message = EmailMessage()
    message["From"] = _with_ascii_domains(environment.mail_from() or queued.recipient)
    message["To"] = _with_ascii_domains(queued.recipient)
    message["Subject"] = " ".join(queued.subject.split())
    message["Date"] = formatdate(queued.written)
    message["Message-ID"] = f"<{queued.id}@weblinker.invalid>"  # the same on a retry, to show a duplicate
    message["Auto-Submitted"] = "auto-generated"
    # Long lines stay whole, for the URLs in them, unless SMTP cannot carry them.
    is_plain = queued.body.isascii() and max(map(len, queued.body.splitlines())) < _LONGEST_LINE
    message.set_content(queued.body, cte="7bit" if is_plain else "quoted-printable")
    return message


class Outbox:
    def __init__(self, database: Database) -> None:
        """Refuses a set-up that could never deliver, before anything is checked."""
        self._database = database
        self._server = MailServer(environment.smtp()) if environment.smtp() else None
        #: By a hash, since such a URL holds a password and the database should not.
        self.chats = {f"chat {_short_hash(url)}": _chat(url) for url in environment.notify()}

    def write(self, connection: Connection, recipient: str, subject: str, body: str) -> None:
        row = {"id": secrets.token_hex(12), "written": self._database.now(), "held_until": 0}
        connection.execute(insert(outbox), {**row, "recipient": recipient, "subject": subject, "body": body})

    def deliver(self, warn: Callable[[str], None]) -> int:
        """Sends what is waiting, and returns how many. A failure holds back that recipient's later ones."""
        sent = 0
        failed: list[str] = []  # recipients, whose messages must stay in order
        while message := self._take(failed):
            this = outbox.c.id == message.id
            try:
                self._send(message)
            except UndeliveredError as error:
                is_rejected = isinstance(error, RejectedError)
                failed += [] if is_rejected else [message.recipient]
                until = self._database.now() + limits.POSTPONE_SECONDS if is_rejected else 0
                warn(f"a message to {message.recipient} is kept to be sent later: {error}.")
                with self._database.writing() as connection:
                    connection.execute(update(outbox).where(this).values(held_until=until))
            else:
                sent += 1
                with self._database.writing() as connection:
                    connection.execute(delete(outbox).where(this))
        return sent

    def _take(self, excluding: list[str]) -> AnyRow | None:
        now = self._database.now()
        waiting = select(outbox).where(outbox.c.held_until < now, outbox.c.recipient.not_in(excluding))
        with self._database.writing(alone=True) as connection:
            message = connection.execute(waiting.order_by(outbox.c.written).limit(1)).first()
            if message:
                hold = update(outbox).values(held_until=now + _HOLD_SECONDS)
                connection.execute(hold.where(outbox.c.id == message.id))
            return message

    def _send(self, message: AnyRow) -> None:
        if "@" in message.recipient:
            if self._server is None:
                raise UndeliveredError("LRN_SMTP names no mail server")
            self._server.send(message)
        elif message.recipient not in self.chats:
            raise UndeliveredError("LRN_NOTIFY no longer names that service")
        elif not self.chats[message.recipient].notify(message.body, message.subject, body_format="text"):
            raise UndeliveredError("the service did not take it")


def _short_hash(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:12]


def _chat(url: str) -> Any:
    try:
        from apprise import Apprise
    except ImportError:
        raise LrnError("LRN_NOTIFY needs Apprise", "Install WebLinker with the extra [chat].") from None
    chat = Apprise()
    if not chat.add(url):
        scheme, _, _ = url.partition(":")
        raise LrnError(f"LRN_NOTIFY has a {scheme}: URL that Apprise does not accept", "See its manual.")
    return chat
