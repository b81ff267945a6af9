"""Phrases that the command and the web console share."""


def place(page: str, line: int | None) -> str:
    return f"{page}:{line}" if line else page


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
