"""A real SMTP server that keeps what it is sent."""

import email
import email.policy

from aiosmtpd.controller import Controller

from support.servers import free_port


class Mailbox:
    def __init__(self, **options):
        self.messages = []
        self.refusal = None
        self.port = free_port()
        self.url = f"smtp://127.0.0.1:{self.port}"
        self._server = Controller(self, hostname="127.0.0.1", port=self.port, **options)
        self._server.start()

    async def handle_DATA(self, server, session, envelope):  # noqa: N802 (aiosmtpd's name)
        if self.refusal:
            return self.refusal
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def take(self):
        """The subject and text of each message since the last time."""
        taken, self.messages = self.messages, []
        return [f"{message['Subject']}\n{message.get_content()}".replace("\r", "") for message in taken]

    def stop(self):
        self._server.stop()
