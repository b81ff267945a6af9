"""Keeping the table true: following published names, and minting new ones."""
