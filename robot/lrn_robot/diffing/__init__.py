"""`lrn diff`: what changed in a page, in a set of pages, and in how they link."""
