"""What lives in the database: the health of outside pages, and saved versions."""
