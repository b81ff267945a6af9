"""Names, and the file that holds them."""
