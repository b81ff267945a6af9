"""What a reader is told about a name that does not resolve."""

from lrn_core.names.record import Record, State


def headline(record: Record | None) -> str:
    if record is None:
        return "There is no such name"
    return "This has been withdrawn" if record.state is State.GONE else "This is no longer here"


def explanation(name: str, record: Record | None) -> str:
    """Returns what the name was, and what became of it."""
    if record is None:
        return f"Nothing here is called {name}."
    was = ""
    if record.description:
        was = f"{name} was “{record.description}”. "
    elif record.target not in ("", name):
        was = f"{name} led to {record.target}. "
    if record.state is State.GONE:
        when = f" on {record.since}" if record.since else ""
        return f"{was}The author withdrew {'it' if was else name}{when}."
    missing = f"It has been missing since {record.since}." if record.since else "It is missing."
    return f"{was}{missing} Should it come back, this link will work again."


def notice(section: Record, has_successors: bool) -> str:
    """Returns what a page says to a reader who came for a section that it no longer has."""
    which = f"The section “{section.description}”" if section.description else "The section you asked for"
    fate = "has been withdrawn." if section.state is State.GONE else "is no longer here."
    return f"{which} {fate} You may find it here:" if has_successors else f"{which} {fate}"
