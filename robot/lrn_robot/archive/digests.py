"""One message for each person, of all that has happened since the last."""

import secrets
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, desc, exists, func, select, update

from lrn_core import limits
from lrn_core.data.database import Database
from lrn_core.data.health import Health
from lrn_core.data.schema import AnyRow, events, followers, infostructures, targets, uses
from lrn_robot.archive.outbox import Outbox
from lrn_robot.archive.recording import EventKind
from lrn_robot.archive.scheduling import WatchTerms
from lrn_robot.publish.protection import PREFIX

_FAILED, _UNSAVED, _SAVED = "not working", "with no copy", "saved"
_HEADINGS = {
    EventKind.LOST: "Lost: down for so long that a new target is wanted",
    EventKind.DOWN: "Down",
    EventKind.BARRED: "Barred: no longer watched, so look at these yourself",
    EventKind.BACK: "Back",
    EventKind.MOVED: "Moved",
    EventKind.CHANGED: "Changed",
    _FAILED: "First check: not working",
    _UNSAVED: "First check: no copy could be saved",
    _SAVED: "First check: a copy was saved",
}


class Digest:
    """One person's message. It counts all entries, but lists only so many in each section."""

    def __init__(self) -> None:
        self.about: set[str] = set()
        self._counts: Counter[str] = Counter()
        self._entries: dict[str, list[tuple[int, str]]] = defaultdict(list)

    def add(self, section: str, about: str, entry: str, priority: int = 0) -> None:
        self.about.add(about)
        self._counts[section] += 1
        if self._counts[section] <= limits.DIGEST_ENTRIES:
            self._entries[section].append((-priority, entry))

    @property
    def subject(self) -> str:
        counts = [f"{self._counts[section]:,} {section}" for section in _HEADINGS if self._counts[section]]
        title = "WebLinker load report" if self._counts.keys() & {_FAILED, _UNSAVED, _SAVED} else "WebLinker"
        return f"{title}, {', '.join(sorted(self.about))}: {', '.join(counts)}"

    @property
    def body(self) -> str:
        parts = []
        for section, heading in _HEADINGS.items():
            if count := self._counts[section]:
                parts.append(f"== {heading} ({count:,}) ==")
                parts += [entry for _, entry in sorted(self._entries[section])]
                if count > limits.DIGEST_ENTRIES:
                    parts.append(f"and {count - limits.DIGEST_ENTRIES:,} more")
        return "\n\n".join(parts) + "\n"


def write_digests(database: Database, outbox: Outbox) -> None:
    """Puts digests in the outbox. The same transaction marks the news as told, so it is told exactly once."""
    report = secrets.randbits(63)
    with database.writing(alone=True) as connection:
        was_checked = exists().where(targets.c.key == uses.c.key, targets.c.checked >= uses.c.added)
        connection.execute(update(uses).where(uses.c.report.is_(None), was_checked).values(report=report))
        connection.execute(update(events).where(events.c.report.is_(None)).values(report=report))
        recipients = {
            row.name: [*WatchTerms.loads(row.terms).owners, *outbox.chats]
            for row in connection.execute(select(infostructures))
        }
        digests: dict[str, Digest] = defaultdict(Digest)
        for section, row, lines in _news_for_owners(connection, report) if any(recipients.values()) else ():
            used_in = f"{row.infostructure} {row.name}, used in {row.pages}"
            entry = "\n  ".join([row.url, *filter(None, lines), used_in])
            for recipient in recipients.get(row.infostructure, ()):
                digests[recipient].add(section, row.infostructure, entry)
        for row in _news_for_followers(connection, report, database.now()):
            how = f"To see how: lrn diff {shlex.quote(row.url)} --as {shlex.quote(row.person)}"
            can_compare = row.kind == EventKind.CHANGED and row.copy is not None
            lines = [row.url, row.detail, how if can_compare else ""]
            digests[row.person].add(row.kind, "tracked pages", "\n  ".join(filter(None, lines)), row.priority)
        for recipient, digest in digests.items():
            outbox.write(connection, recipient, digest.subject, digest.body)


def _news_for_followers(connection: Connection, report: int, now: float) -> Sequence[AnyRow]:
    """Returns the news for those who follow pages by email, and marks them as told."""
    is_unseen = (events.c.key == followers.c.key) & (events.c.at > followers.c.seen)
    is_news = (events.c.report == report) & is_unseen
    facts = (followers.c.person, targets.c.url, targets.c.copy, events.c.kind, events.c.detail)
    priority = func.max(followers.c.priority).label("priority")
    query = select(*facts, priority).select_from(followers).join(events, is_news)
    query = query.join(targets, targets.c.key == followers.c.key).where(followers.c.emails).group_by(*facts)
    connection.execute(update(followers).where(followers.c.emails, exists().where(is_news)).values(told=now))
    return connection.execute(query.order_by(desc("priority"))).all()


def _news_for_owners(connection: Connection, report: int) -> Iterator[tuple[str, AnyRow, list[str]]]:
    """Yields the section, the row and the lines of each entry: first checks, and then events."""
    facts = targets.c[
        "url", "state", "reason", "copy", "copy_note", "moved_to", "proposal", "is_proposal_sure"
    ]
    links = select(*facts, uses.c.infostructure, uses.c.name, uses.c.pages)
    links = links.join(targets, targets.c.key == uses.c.key).execution_options(yield_per=1000)
    for row in connection.execute(links.where(uses.c.report == report)):
        is_broken = row.state not in (Health.UP, Health.UNKNOWN)
        section = _FAILED if is_broken else _SAVED if row.copy else _UNSAVED
        yield section, row, [row.reason or row.copy_note, *_move_advice(row, row.moved_to)]
    news = links.add_columns(events.c.kind, events.c.detail).join(events, events.c.key == uses.c.key)
    for row in connection.execute(news.where(events.c.report == report, uses.c.report != report)):
        if row.kind == EventKind.MOVED:
            yield row.kind, row, _move_advice(row, row.detail)
        elif row.kind in (EventKind.DOWN, EventKind.LOST):
            about_copy = "Readers get the saved copy." if row.copy else "There is no saved copy."
            proposal = proposal_advice(row.infostructure, row.name, row.proposal, row.is_proposal_sure)
            yield row.kind, row, [row.detail, about_copy, proposal]
        else:
            yield row.kind, row, [row.detail, row.copy_note]


def _move_advice(row: AnyRow, target: str) -> list[str]:
    return [f"It has moved for good. {how_to_follow(row.infostructure, row.name, target)}"] if target else []


def proposal_advice(infostructure: str, name: str, proposal: str | None, is_sure: bool | None) -> str:
    """Returns what to tell of where a dead link's content was found, if it was."""
    found = f"Its content is {'now' if is_sure else 'perhaps'} at another address."
    return f"{found} {how_to_follow(infostructure, name, proposal)}" if proposal else ""


def how_to_follow(infostructure: str, name: str, target: str) -> str:
    """Returns advice on how to point a name at the address that its target has moved to."""
    if not name.startswith(PREFIX):
        return f"To follow it, pin {name} to {target}"
    return f"To follow it: lrn bind {infostructure} '{name}' {shlex.quote(target)}"
