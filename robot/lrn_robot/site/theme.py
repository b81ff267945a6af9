"""Telling what a theme puts on every page from what an author wrote."""

FEWEST_TO_BE_EVERYWHERE = 4
_SHARE_TO_BE_EVERYWHERE = 0.8


def is_everywhere(count: int, pages: int) -> bool:
    """Says whether `count` is nearly all of a site's pages."""
    return count >= max(FEWEST_TO_BE_EVERYWHERE, _SHARE_TO_BE_EVERYWHERE * (pages - 1))
