"""Other tools' redirects, as names and rules."""
