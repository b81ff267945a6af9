"""Settings and names compiled into SQLite, for look-up at any size."""
