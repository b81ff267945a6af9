"""Sending one message by SMTP."""

import base64
import re
import smtplib
import ssl
from contextlib import closing, suppress
from email.message import EmailMessage
from email.utils import formatdate
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import ada_url

from lrn_core import environment, limits
from lrn_core.errors import LrnError
from lrn_robot.net.trust import trust_store

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_DOMAIN = re.compile(r"(?<=@)[^\s<>@]+")
_GO_ON, _LOGGED_IN = 334, 235


class UndeliveredError(Exception):
    pass


class RejectedError(UndeliveredError):
    """For good, and because of this very message, as by a spam filter."""


class Letter(NamedTuple):
    id: str
    written: float
    recipient: str
    subject: str
    body: str


class MailServer:
    def __init__(self, url: str) -> None:
        try:
            self._url = urlsplit(url)
            self._port = self._url.port or (
                465 if self._url.scheme == "smtps" else 587 if self._url.username else 25
            )
            is_valid = (
                self._url.scheme in ("smtp", "smtps") and self._url.hostname and self._url.path in ("", "/")
            )
        except ValueError:
            is_valid = False
        if not is_valid:
            fix = "Write smtp://HOST:PORT or smtps://USER:PASSWORD@HOST, with the password percent-encoded."
            raise LrnError("LRN_SMTP is not the URL of a mail server", fix)

    def send(self, letter: Letter) -> None:
        try:
            with closing(self._connect()) as server:
                self._secure(server)
                server.send_message(_message(letter))
                with suppress(OSError):  # it has been accepted, and must not be sent again
                    server.quit()
        except (OSError, ValueError) as error:  # SMTP's own errors are among them
            is_rejected = isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 500
            raise (RejectedError if is_rejected else UndeliveredError)(
                f"{self._url.hostname}: {error}"
            ) from None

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
            server.starttls(context=_trusting_all() if is_relay else trust_store())
            server.ehlo()
        elif url.scheme == "smtp" and url.username and not is_local:
            raise UndeliveredError(f"{url.hostname} offers no TLS, so the password was not sent")
        if url.username:
            _log_in(server, unquote(url.username), unquote(url.password or ""))


def _trusting_all() -> ssl.SSLContext:
    """For a relay on this machine, whose certificate is usually its own."""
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
        if code == _GO_ON:
            code, answer = server.docmd(base64.b64encode(secret.encode()).decode())
    if code != _LOGGED_IN:
        raise smtplib.SMTPAuthenticationError(code, answer)


def _with_ascii_domains(addresses: str) -> str:
    """Spells domains as DNS does, since few mail servers take them otherwise."""
    return _DOMAIN.sub(lambda domain: ada_url.idna_to_ascii(domain.group()).decode(), addresses)


def _message(letter: Letter) -> EmailMessage:
    message = EmailMessage()
    message["From"] = _with_ascii_domains(environment.mail_from() or letter.recipient)
    message["To"] = _with_ascii_domains(letter.recipient)
    message["Subject"] = " ".join(letter.subject.split())
    message["Date"] = formatdate(letter.written)
    message["Message-ID"] = f"<{letter.id}@weblinker.invalid>"  # the same on a retry, so that a double shows
    message["Auto-Submitted"] = "auto-generated"
    # Long lines stay whole, for the URLs in them, unless SMTP cannot carry them.
    is_plain = letter.body.isascii() and max(map(len, letter.body.splitlines())) < 990
    message.set_content(letter.body, cte="7bit" if is_plain else "quoted-printable")
    return message
