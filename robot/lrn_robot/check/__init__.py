"""`lrn check`: what a reader would find broken."""
