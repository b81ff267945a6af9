"""The resolver as a CGI program, installed as `lrn-cgi`."""

import gc
import os
import sys


def main() -> None:
    """It lives for one request, so neither collecting garbage nor tidying up is worth a reader's wait."""
    gc.disable()
    from wsgiref.handlers import CGIHandler

    from lrn_resolver.application import Resolver

    CGIHandler().run(Resolver(verifies=False))
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)
