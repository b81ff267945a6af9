"""Old links, followed in a browser, for each generator on each host."""

from .. import measuring  # noqa: F401 (it puts the tests' servers on the path)
