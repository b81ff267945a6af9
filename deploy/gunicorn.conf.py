"""gunicorn --config gunicorn.conf.py, with LRN_DIR in the environment."""

import os

from lrn_resolver.server import OPTIONS

globals().update(OPTIONS)

wsgi_app = "lrn_resolver.wsgi:app"
bind = "127.0.0.1:8000"
workers = os.cpu_count() or 2
