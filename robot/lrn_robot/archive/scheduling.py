"""On what terms a URL is watched, and when it is next due."""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

from sqlalchemy import ColumnElement, Connection, func, select, update

from lrn_core.data.database import upsert
from lrn_core.data.health import Health
from lrn_core.data.places import key_of
from lrn_core.data.schema import AnyRow, hosts, targets
from lrn_core.durations import seconds_of
from lrn_core.settings.model import Settings, Watch
from lrn_robot.net.policy import origin_of
from lrn_robot.net.visits import host_of

_BACK_OFF = 4  # a link may wait this fraction of the time for which it has not changed
_SLOWED = 4
_SLACK = 0.02  # or an hourly cron job would find an hourly check not quite due
FIRST_DUE = select(func.min(targets.c.due)).where(targets.c.host == hosts.c.host).scalar_subquery()


class WatchTerms(NamedTuple):
    """Times are in seconds."""

    every: float
    broken_every: float
    lost_after: float
    back_off_to: float
    trusted: tuple[str, ...] = ()
    owners: tuple[str, ...] = ()
    archives: bool = True
    follows_links: bool = False
    is_tracked: bool = False  # someone wants to hear of changes, in whatever kind of file

    @classmethod
    def of(cls, settings: Settings) -> Self:
        watch = settings.watch
        times = (watch.every, watch.broken_every, watch.lost_after, watch.back_off_to or watch.every)
        every, broken_every, lost_after, back_off_to = map(seconds_of, times)
        trusted = tuple(sorted(set(map(origin_of, settings.named_urls))))
        return cls(every, broken_every, lost_after, max(every, back_off_to), trusted, tuple(settings.owner))

    @classmethod
    def of_followers(cls, rows: Sequence[AnyRow]) -> Self:
        """Once all know of a change and none has looked, finding another would tell them nothing."""
        every = min(row.every for row in rows) * (_SLOWED if all(row.told > row.seen for row in rows) else 1)
        return cls(every, every, seconds_of(Watch().lost_after), every)._replace(
            trusted=tuple(row.trusted for row in rows),
            archives=any(row.archives for row in rows),
            follows_links=any(row.depth for row in rows),
            is_tracked=True,
        )

    @classmethod
    def strictest(cls, several: Sequence["WatchTerms"]) -> Self:
        return cls(*map(min, zip(*(terms[:4] for terms in several), strict=True)))._replace(
            trusted=tuple(origin for terms in several for origin in terms.trusted),
            archives=any(terms.archives for terms in several),
            follows_links=any(terms.follows_links for terms in several),
            is_tracked=any(terms.is_tracked for terms in several),
        )

    @classmethod
    def loads(cls, text: str) -> Self:
        terms = cls(**json.loads(text))
        return terms._replace(trusted=tuple(terms.trusted), owners=tuple(terms.owners))

    def dumps(self) -> str:
        return json.dumps(self._asdict())

    def wait(self, health: Health, unchanged_for: float = 0.0) -> float:
        if health in (Health.SUSPECT, Health.DOWN):
            seconds = min(self.every, self.broken_every)
        else:
            seconds = max(self.every, min(self.back_off_to, unchanged_for / _BACK_OFF))
        return seconds * (1 - _SLACK)


def schedule(connection: Connection, urls: Collection[str]) -> None:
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


def reschedule(connection: Connection, which: ColumnElement[bool], seconds: float) -> None:
    """No later than so long after their last check."""
    sooner = targets.c.checked + seconds
    if connection.execute(update(targets).where(which, targets.c.due > sooner).values(due=sooner)).rowcount:
        theirs = hosts.c.host.in_(select(targets.c.host).where(which).correlate(None))
        connection.execute(update(hosts).where(theirs, hosts.c.due > FIRST_DUE).values(due=FIRST_DUE))
