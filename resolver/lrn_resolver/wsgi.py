"""For any WSGI server: `lrn_resolver.wsgi:app`. `LRN_DIR` names the infostructures."""

import lrn_core.lookup.compiling  # noqa: F401 (now, not while a changed file keeps a reader waiting)
from lrn_resolver.application import Resolver

app = Resolver()
app.catalog.load()
