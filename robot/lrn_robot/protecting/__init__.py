"""Outside links as link names, so that they stop depending on the other site."""
