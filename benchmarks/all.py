"""WebLinker beside its peers. Every ratio is between figures of the same run.

    make bench                                  # all of it
    python benchmarks/all.py redirects check    # some parts

It needs Debian's wrk, apache2, apache2-utils and nginx, and for `check`, `build` and `flatten` the unpacked
packages python3.11-doc, sqlite3-doc and postgresql-doc-15: DOCS names the folder that holds theirs.
"""

import compileall
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import adopting
import measuring  # noqa: F401 (it puts the tests' servers on the path)
import reading
import scaling
import serving

PARTS = (
    serving.redirects,
    serving.crowded,
    serving.rules,
    serving.million,
    reading.check,
    reading.build,
    scaling.pages,
    scaling.flatten,
    adopting.recover,
    adopting.migrate,
)

if __name__ == "__main__":
    known = {part.__name__: part for part in PARTS}
    if unknown := set(sys.argv[1:]) - known.keys():
        sys.exit(f"{', '.join(unknown)}: the parts are {', '.join(known)}")
    for package in ("core", "resolver", "robot", "console"):
        compileall.compile_dir(Path(__file__).parent.parent / package, quiet=1)  # as an installer does
    for name in sys.argv[1:] or known:
        print(f"\n{name}", flush=True)
        with TemporaryDirectory() as scratch:
            os.chmod(scratch, 0o755)  # Apache reads it as nobody
            known[name](Path(scratch))
