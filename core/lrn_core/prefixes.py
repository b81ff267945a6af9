"""What two strings start with."""

from typing import AnyStr


def shared_start(one: AnyStr, other: AnyStr) -> AnyStr:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return one[: next(differences, len(other))]
