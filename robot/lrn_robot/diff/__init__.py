"""`lrn diff`: what changed in a page, in a set of pages, and in how they link."""

MARGIN = "30d"  # how far from a date a version may be, unless one says
