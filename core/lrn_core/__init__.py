"""What the robot and the resolver share: names, settings, resolving and HTML.

A CGI request imports this package afresh, so the modules on the way to a redirect import only the
standard library at their top.
"""

__version__ = "0.1.0"
