"""The pages that readers see, from the resolver or from a static export."""
