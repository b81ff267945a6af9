"""The one kind of failure that users see."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike


class LrnError(Exception):
    """Work that could not be done. Reads as `file:line: cause. Fix.`"""

    def __init__(
        self, cause: str, fix: str = "", *, file: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        self.line = line
        place = ":".join(str(part) for part in (file, line) if part)
        super().__init__(f"{place}{': ' if place else ''}{cause.rstrip('.')}. {fix}".rstrip())

    @classmethod
    def of(cls, error: OSError) -> "LrnError":
        return cls(error.strerror or str(error), file=error.filename)

    @classmethod
    @contextmanager
    def for_os_errors(cls) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise cls.of(error) from error


class HidingError(LrnError):
    """Something that is meant to hide files cannot be read, so nothing may be shown."""
