"""The robot: reads sites, keeps their tables true, and rewrites their links."""
