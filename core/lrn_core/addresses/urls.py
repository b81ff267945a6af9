"""Where a link leads, by the URL standard."""

from functools import lru_cache

import ada_url

#: Stands for the address of a folder that has none.
NOWHERE = "https://base.invalid/"


@lru_cache(maxsize=1 << 16)
def join(base: str, reference: str) -> str | None:
    try:
        return ada_url.join_url(base, reference)
    except ValueError:
        return None
