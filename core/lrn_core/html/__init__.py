"""Reading and editing HTML."""
