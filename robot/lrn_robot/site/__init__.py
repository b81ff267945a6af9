"""Reading a whole site, from a folder or by crawling."""
