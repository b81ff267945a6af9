"""Rewriting links to other infostructures as LRNs."""
