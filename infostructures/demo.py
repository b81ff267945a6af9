"""`make demo`: builds a copy of the example, and serves it."""

import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

EXAMPLE = Path(__file__).parent
LRN = Path(sys.executable).with_name("lrn")
TO_TRY = {
    "": "the infostructures",
    "FARMING/": "a start page",
    "FARMING/Pastimes": "a short name; its page links to Fish by name",
    "FARMING/Pastimes?info": "what is known about that name",
    "FARMING/Pastime": "a misspelt name",
    "FARMING?List": "every name, for people",
    "Fish?frags": "every name, for robots",
}


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def main(address: str, home: Path) -> None:
    def lrn(*arguments: str) -> None:
        print("\n$ lrn", *arguments, flush=True)
        with subprocess.Popen([LRN, "--dir", home, *arguments]) as command:
            try:
                status = command.wait()
            finally:
                command.terminate()  # not kill(), which would leave gunicorn's workers behind
        if status:
            sys.exit(status)

    shutil.copytree(EXAMPLE / "FARMING", home / "FARMING")
    for file in ("FARMING.yaml", "Fish.yaml", "Fish.names", "Fish.prints"):
        shutil.copy(EXAMPLE / file, home)
    lrn("build", "FARMING")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=EXAMPLE / "Fish")) as plain:
        threading.Thread(target=plain.serve_forever, daemon=True).start()
        lrn("build", "Fish", "--base", f"http://127.0.0.1:{plain.server_port}/", "--out", str(home / "Fish"))
        plain.shutdown()

    print("\nTry these. Ctrl-C stops the server.")
    for path, what in TO_TRY.items():
        print(f"  {f'http://{address}/lrn/{path}':<52} {what}")
    lrn("serve", "--bind", address)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with TemporaryDirectory(prefix="lrn-demo-") as scratch, suppress(KeyboardInterrupt):
        main(sys.argv[1], Path(scratch))
