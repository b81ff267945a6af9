"""Many linked pages as one book."""
