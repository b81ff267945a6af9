"""`lrn watch`: checking outside pages, keeping copies, and telling people."""
