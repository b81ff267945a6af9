"""How many links one `lrn watch` checks a second, and in how much memory, with many in its database.

Usage: python benchmarks/watching.py [LINKS] [HOSTS] [SECONDS]
Needs Linux and nginx, which plays the hosts. Set LRN_DATABASE to an empty PostgreSQL database to use that.
"""

import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from timeit import timeit

from sqlalchemy import func, select, update

from lrn_core.data.database import Database
from lrn_core.data.schema import hosts, infostructures, targets
from lrn_core.names.file import dump_names
from lrn_core.names.record import Kind, Record, State

LRN = Path(sys.executable).with_name("lrn")
PORT = 18900


def start_hosts(folder, count):
    """Each host is an address of the loopback network, and has the same 30 KB page at many paths."""
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 9))) for _ in range(3000)]
    paragraphs = (
        f'<p class="text">{" ".join(rng.choices(words, k=60))} <a href="/x">x</a>' for _ in range(70)
    )
    (folder / "page.html").write_text(f"<title>Page</title><nav>Menu</nav><main>{''.join(paragraphs)}</main>")
    addresses = [f"127.1.{n // 250}.{n % 250 + 1}:{PORT}" for n in range(count)]
    (folder / "nginx.conf").write_text(
        f"daemon off; pid {folder}/pid; error_log {folder}/log; worker_rlimit_nofile {count + 2000};"
        f"events {{ worker_connections {count + 1000}; }}"
        f"http {{ access_log off; default_type text/html; server {{ root {folder};"
        f"{''.join(f'listen {address}; ' for address in addresses)}"
        f"location /page/ {{ try_files /page.html =404; }} location / {{ return 404; }} }} }}".replace(
            "; ", ";\n"
        )
    )
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    return addresses, subprocess.Popen([nginx, "-c", folder / "nginx.conf"])


def memory(process):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) // 1024


def measure(title, folder, database, seconds):
    def checked(since):
        with database.reading() as connection:
            return connection.scalar(select(func.count()).where(targets.c.checked > since))

    def is_enrolled():
        with database.reading() as connection:
            return bool(connection.scalar(select(infostructures.c.digest)))

    began = time.time()
    watcher = subprocess.Popen([LRN, "--dir", folder, "watch"], env=os.environ | {"LRN_ALLOW_PRIVATE": "1"})
    while not is_enrolled():
        time.sleep(1)
    enrolling, start, peaks, paces = time.time() - began, time.time(), [], []
    for _ in range(4):
        time.sleep(seconds / 4)
        peaks.append(memory(watcher))
        paces.append(round(1000 * timeit("sum(range(10**6))", number=3) / 3))
    watcher.send_signal(signal.SIGTERM)
    watcher.wait()
    with database.reading() as connection:
        last = connection.scalar(select(func.max(targets.c.checked)))
    count = checked(start)
    print(f"{title}: {count:,} checks, {count / (last - start):.0f} a second; peak MB by quarter {peaks}")
    print(f"  Meanwhile, summing a million numbers took {paces} ms")  # a shared machine's speed varies
    return enrolling


def main(links=1_000_000, host_count=1000, seconds=120):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        addresses, nginx = start_hosts(folder, host_count)
        try:
            urls = (f"http://{addresses[n % host_count]}/page/{n}" for n in range(links))
            records = (Record(f"~/{n}", Kind.LINK, State.LIVE, url) for n, url in enumerate(urls))
            (folder / "BIG.names").write_bytes(dump_names(records))
            (folder / "BIG.yaml").write_text("names:\n")
            subprocess.run([LRN, "--dir", folder, "index"], check=True, stdout=subprocess.DEVNULL)
            with Database(folder) as database:
                enrolling = measure("First checks, which take copies", folder, database, seconds)
                print(f"Enrolling {links:,} links took {enrolling:.0f} s")
                with database.writing() as connection:  # now all are due again, and all have been seen
                    seen = connection.execute(select(targets).where(targets.c.copy == 1).limit(1)).one()
                    known = {
                        key: getattr(seen, key) for key in ("state", "etag", "checksum", "checked", "copy")
                    }
                    connection.execute(update(targets).values(due=0, found_at=targets.c.url, **known))
                    connection.execute(update(hosts).values(due=0))
                measure("Later checks, answered with 304", folder, database, seconds)
        finally:
            nginx.terminate()
            nginx.wait()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
