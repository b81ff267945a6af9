"""`lrn serve` and `lrn console`."""

import logging
import os
import secrets
import signal
import socket
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from lrn_console.cli.output import say
from lrn_core import environment, home, limits
from lrn_core.errors import LrnError

_DISTINCT_CHARACTERS = 6


@click.command()
@click.option(
    "--bind", default="127.0.0.1:8000", show_default=True, metavar="HOST:PORT", help="Where to listen."
)
@click.option(
    "--workers",
    default=2,
    show_default=True,
    type=click.IntRange(min=1),
    help="The number of worker processes.",
)
@click.option(
    "--server",
    type=click.Choice(["gunicorn", "granian"], case_sensitive=False),
    default="gunicorn",
    help="granian is faster; install `weblinker[granian]`.",
)
@click.option("--root", metavar="NAME", help="Also serve this infostructure's pages at /.")
@click.option("--access-log/--no-access-log", default=True, help="Log each request to standard output.")
@click.pass_obj
def serve(directory: Path, bind: str, workers: int, server: str, root: str | None, access_log: bool) -> None:
    """Run the resolver, which answers names and old addresses."""
    if os.name != "posix" and server == "gunicorn":
        raise LrnError("gunicorn does not run on this system", "Use --server granian.")
    if not directory.is_dir():
        raise LrnError(
            "there is no such directory", "Name the infostructures' directory with --dir.", file=directory
        )
    os.environ["LRN_DIR"] = str(directory.absolute())
    if root := root or environment.root():
        os.environ["LRN_ROOT"] = home.find(directory, root).name
    host, listener = _listen(bind)
    address, port, *_ = listener.getsockname()
    say(f"Serving {directory} at http://{host}:{port}{environment.prefix()}/", aside=True)
    if server == "granian":
        from lrn_resolver import granian_server

        listener.close()  # it takes no socket, but we now know that the port is free
        granian_server.run(address, port, workers, access_log)
    else:
        from lrn_resolver.server import Server

        Server(bind=f"fd://{listener.detach()}", workers=workers, accesslog="-" if access_log else None).run()


@click.command()
@click.option(
    "--bind", default="127.0.0.1:8001", show_default=True, metavar="HOST:PORT", help="Where to listen."
)
@click.option(
    "--allow-host",
    "hosts",
    multiple=True,
    metavar="HOST",
    help="Another host name to accept, such as a proxy's.",
)
@click.pass_obj
def console(directory: Path, bind: str, hosts: tuple[str, ...]) -> None:
    """Start the web console, which does the same work in a browser."""
    from werkzeug.serving import make_server

    from lrn_console.web import create_app

    host, listener = _listen(bind)
    (bound_to, port, *_), chosen = listener.getsockname(), environment.token()
    is_reached_by_others = hosts or not ip_address(bound_to).is_loopback
    if chosen and is_reached_by_others and _is_guessable(chosen):
        listener.close()
        cause = "LRN_TOKEN is too easy to guess for a console that other machines can reach"
        raise LrnError(cause, f"Use {limits.TOKEN_LENGTH} or more random characters, or unset it to get one.")
    token = chosen or secrets.token_urlsafe(24)
    logging.getLogger("werkzeug").setLevel(logging.WARNING)  # its log of requests would show the token
    with TemporaryDirectory(prefix="lrn-") as scratch, suppress(KeyboardInterrupt):
        app = create_app(directory, token, [host, *hosts], Path(scratch))
        address = f"http://{'localhost' if host in ('0.0.0.0', '[::]') else host}:{port}/"
        say(f"Sign in at {address} with LRN_TOKEN" if chosen else f"Sign in at {address}?token={token}")
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the scratch folder goes
        make_server(host.strip("[]"), port, app, threaded=True, fd=listener.fileno()).serve_forever()


def _is_guessable(token: str) -> bool:
    return len(token) < limits.TOKEN_LENGTH or len(set(token)) < _DISTINCT_CHARACTERS


def _listen(bind: str) -> tuple[str, socket.socket]:
    """Opens the socket. gunicorn itself would retry for seconds, and then end with no advice."""
    host, _, port = bind.rpartition(":")
    if not port.isdecimal() or int(port) > 65535:
        raise LrnError(f"--bind {bind} is not HOST:PORT", "Write it like 127.0.0.1:8000.")
    host = host or "127.0.0.1"
    family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
    try:
        return host, socket.create_server((host.strip("[]"), int(port)), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise LrnError(f"cannot listen on {bind}: {cause}", "Choose another address with --bind.") from None
