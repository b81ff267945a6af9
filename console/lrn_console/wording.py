"""Phrases that the command and the web console share."""


def place(page: str, line: int | None) -> str:
    return f"{page}:{line}" if line else page


def count(number: int, noun: str) -> str:
    """Returns a number with its noun, such as `1 page` or `1,200 pages`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
