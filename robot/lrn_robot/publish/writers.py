"""Who wrote a file of an output folder, as its manifest has it."""

from typing import NamedTuple

READ_ONLY = "is read-only, so it was left as it is. Make it writable, and run the command again."


class Writers(NamedTuple):
    build: str  # the site, with its links rewritten by `lrn build --out`
    copy: str  # the site, as `lrn export static` found it in the base
    export: str  # what that adds

    @classmethod
    def of(cls, infostructure: str) -> "Writers":
        return cls(*(f"{infostructure} {role}" for role in cls._fields))
