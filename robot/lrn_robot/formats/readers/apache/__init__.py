"""Turning a tree of `.htaccess` files into our rules. Nothing here runs when a request is answered."""
