"""Reading the redirects of other servers and tools: a module for each format."""
