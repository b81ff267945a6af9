"""`lrn graph`: queries on a site's link graph."""
