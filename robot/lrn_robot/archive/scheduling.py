"""Making URLs due."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, func, select, update

from lrn_core.data.database import upsert
from lrn_core.data.health import Health
from lrn_core.data.places import key_of
from lrn_core.data.schema import hosts, targets
from lrn_robot.net.visiting import host_of

FIRST_DUE = select(func.min(targets.c.due)).where(targets.c.host == hosts.c.host).scalar_subquery()


def want(connection: Connection, urls: Collection[str]) -> None:
    """Now. What is known of one that was watched before is kept."""
    addresses = sorted({url.partition("#")[0] for url in urls})
    rows = [
        {"key": key_of(url), "url": url, "host": host_of(url), "due": 0, "state": Health.UNKNOWN}
        for url in addresses
    ]
    upsert(
        connection, hosts, [{"host": host, "due": 0} for host in sorted(set(map(host_of, addresses)))], "due"
    )
    upsert(connection, targets, rows, "due")


def hasten(connection: Connection, which: ColumnElement[bool], seconds: float) -> None:
    """No later than so long after their last check."""
    sooner = targets.c.checked + seconds
    if connection.execute(update(targets).where(which, targets.c.due > sooner).values(due=sooner)).rowcount:
        theirs = hosts.c.host.in_(select(targets.c.host).where(which).correlate(None))
        connection.execute(update(hosts).where(theirs, hosts.c.due > FIRST_DUE).values(due=FIRST_DUE))
