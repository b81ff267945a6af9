"""For any WSGI server: `lrn_resolver.wsgi:app`. `LRN_DIR` names the infostructures."""

from lrn_resolver.application import Resolver

app = Resolver()
app.catalog.load()
