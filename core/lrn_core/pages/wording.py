"""What a reader is told about a name that does not resolve."""

from lrn_core.names.record import Record, State


def headline(record: Record | None) -> str:
    if record is None:
        return "There is no such name"
    return "This has been withdrawn" if record.state is State.GONE else "This is no longer here"


def story(name: str, record: Record | None) -> str:
    if record is None:
        return f"Nothing here is called {name}."
    if record.description:
        was = f"{name} was “{record.description}”. "
    else:
        was = f"{name} led to {record.target}. " * (record.target not in ("", name))
    if record.state is State.GONE:
        return (
            f"{was}The author withdrew {'it' if was else name}{f' on {record.since}' * bool(record.since)}."
        )
    missing = f"It has been missing since {record.since}." if record.since else "It is missing."
    return f"{was}{missing} Should it come back, this link will work again."
