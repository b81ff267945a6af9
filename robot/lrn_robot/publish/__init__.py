"""Writing into folders and files that someone else may own."""
