"""The outbox. A message stays in it until it has been handed over."""

import hashlib
import secrets
from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from lrn_core import environment, limits
from lrn_core.data.database import Database
from lrn_core.data.schema import AnyRow, outbox
from lrn_core.errors import LrnError
from lrn_robot.archive.mail import Letter, MailServer, RejectedError, UndeliveredError

_HOLD_SECONDS = 8 * limits.SILENCE_SECONDS  # longer than one attempt can take


class Outbox:
    def __init__(self, database: Database) -> None:
        """Refuses a set-up that could never deliver, before anything is checked."""
        self._database = database
        self._server = MailServer(environment.smtp()) if environment.smtp() else None
        #: By a digest, since such a URL holds a password and the database should not.
        self.chats = {
            f"chat {hashlib.sha256(url.encode()).hexdigest()[:12]}": _chat(url)
            for url in environment.notify()
        }

    def write(self, connection: Connection, recipient: str, subject: str, body: str) -> None:
        row = {"id": secrets.token_hex(12), "written": self._database.now(), "held_until": 0}
        connection.execute(insert(outbox), {**row, "recipient": recipient, "subject": subject, "body": body})

    def deliver(self, warn: Callable[[str], None]) -> int:
        """Says how many went. After a failure, that recipient's later ones wait too, to stay in order."""
        sent = 0
        failed: list[str] = []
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

    def _take(self, besides: list[str]) -> AnyRow | None:
        now = self._database.now()
        waiting = select(outbox).where(outbox.c.held_until < now, outbox.c.recipient.not_in(besides))
        with self._database.writing(alone=True) as connection:
            message = connection.execute(waiting.order_by(outbox.c.written).limit(1)).first()
            if message:
                connection.execute(
                    update(outbox).where(outbox.c.id == message.id).values(held_until=now + _HOLD_SECONDS)
                )
            return message

    def _send(self, message: AnyRow) -> None:
        if "@" in message.recipient:
            if self._server is None:
                raise UndeliveredError("LRN_SMTP names no mail server")
            self._server.send(
                Letter(message.id, message.written, message.recipient, message.subject, message.body)
            )
        elif message.recipient not in self.chats:
            raise UndeliveredError("LRN_NOTIFY no longer names that service")
        elif not self.chats[message.recipient].notify(message.body, message.subject, body_format="text"):
            raise UndeliveredError("the service did not take it")


def _chat(url: str) -> Any:
    try:
        from apprise import Apprise
    except ImportError:
        raise LrnError("LRN_NOTIFY needs Apprise", "Install WebLinker with the extra [chat].") from None
    chat = Apprise()
    if not chat.add(url):
        raise LrnError(
            f"LRN_NOTIFY has a {url.partition(':')[0]}: URL that Apprise does not accept", "See its manual."
        )
    return chat
