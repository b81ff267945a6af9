"""Rules, for names that no robot can list."""
