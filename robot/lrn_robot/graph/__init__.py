"""`lrn graph`: questions about how a site hangs together."""
