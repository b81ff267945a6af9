"""Many linked pages as one book."""

PAPERS = ("a4", "a5", "letter")
