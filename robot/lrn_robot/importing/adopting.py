"""Old addresses as names: in a site that has their targets, they follow that content from now on."""

import re
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from lrn_core.addresses import Location, is_elsewhere, is_url, is_web_url, with_index
from lrn_core.home import Infostructure
from lrn_core.names.record import Kind, Record, Records, State
from lrn_core.rules.checks import check_destination
from lrn_core.rules.rule import GONE, Match, Rule
from lrn_core.settings.model import Settings
from lrn_robot.importing.haul import Haul, Move
from lrn_robot.traversal.places import Places


class Adopter:
    def __init__(
        self, infostructure: Infostructure, settings: Settings, records: Records, haul: Haul, today: str
    ) -> None:
        self.records = dict(records)
        self.known = 0  # rows that the table had already
        self._settings, self._haul, self._today = settings, haul, today
        self._places = Places(infostructure, settings)
        self._site = settings.hosted_at or settings.host.root or "/"
        self._root = unquote(urlsplit(self._site).path)[1:] if settings.base else ""
        self._is_unread = not any(record.content for record in records.values())
        self._moves: dict[str, Move] = {}

    def adopt(self) -> None:
        for move in self._haul.moves:
            first = self._moves.setdefault(self._name(move.path), move)
            if (first.target, first.status) != (move.target, move.status):
                self._haul.leave(move.origin, f"line {first.origin.line} has it already", f"/{move.path}")
            elif first is not move:
                self.known += 1
        for name, move in self._moves.items():
            try:
                self._adopt(name, move)
            except ValueError as error:
                self._haul.leave(move.origin, str(error), f"/{move.path}")

    def within_base(self, rule: Rule) -> Rule:
        """A rule for the host's root, as one for the base."""
        if not self._settings.base:
            return rule
        targets = {media: self._below_base(target) or target for media, target in rule.targets.items()}
        root = re.escape(self._root) if rule.match is Match.REGEX else self._root
        return rule._replace(pattern=rule.pattern.removeprefix(root), targets=targets)

    def _adopt(self, name: str, move: Move) -> None:
        if re.search(r"[\x00-\x1f]", name):
            raise ValueError("it has characters that no address has")
        page = name.partition("#")[0]
        is_anchor = self._settings.base and page != name and (page in self.records or page in self._moves)
        kind = Kind.ANCHOR if is_anchor else Kind.PATH
        record = Record(name, kind, State.GONE, Location(name).target, since=self._today, why="imported")
        if move.status != GONE:
            check_destination(move.target)
            record = self._led(
                record._replace(state=State.MOVED, status=move.status * (move.status != 301)), move
            )
        known = self.records.get(name)
        if known and (known.state, known.target) == (record.state, record.target):
            self.known += 1
        elif name in self._settings.names:
            raise ValueError("it is pinned in the settings")
        elif known and known.state is State.LOST:
            self.records[name] = record._replace(
                kind=known.kind, kin=known.family, revision=known.revision + 1
            )
        elif known and not (known.is_address and known.state is State.LIVE):
            leads = f"leads to {known.target}" if known.resolves else "is retired"
            raise ValueError(f"the name {leads} already. `lrn bind` changes that")
        elif known or self._places.has(Location(name)):
            raise ValueError("the site has that address, which serves what is there")
        else:
            self.records[name] = record

    def _led(self, record: Record, move: Move) -> Record:
        target = self._last_target(move)
        local = self._below_base(target) if self._settings.base else None
        if local is None or "?" in local.partition("#")[0]:
            return record._replace(target=target)
        wanted = Location.of(local)
        for place in (wanted, wanted._replace(fragment="")):
            for spelling in _spellings(place):
                known = self.records.get(spelling.name)
                if (known and known.resolves) or self._places.has(spelling):
                    if place != wanted:
                        self._haul.remark(
                            move.origin, "the page has no such id, so it leads to the top", target
                        )
                    if known and known.resolves:
                        return record._replace(
                            target=known.target, content=known.content, description=known.description
                        )
                    return record._replace(target=spelling.target)
        if self._is_unread and self._places.has(wanted) is None:
            return record._replace(target=wanted.target)
        self._haul.remark(move.origin, "the site has no such page, so the name follows no content", target)
        return record._replace(target=target)

    def _last_target(self, move: Move) -> str:
        """From the host's root. With a base, the end of a chain, since a name leads to a place."""
        first, seen = _rooted(move.target), {move}
        target = first
        while (local := self._below_base(target)) and (onward := self._moves.get(Location.of(local).path)):
            if onward.status == GONE or self._places.has(Location(Location.of(local).path)):
                break
            if onward in seen:
                raise ValueError("it leads round in a circle")
            seen.add(onward)
            _, mark, fragment = target.partition("#")
            target = _rooted(onward.target) + (mark + fragment) * ("#" not in onward.target)
        return target if self._settings.base else first

    def _below_base(self, target: str) -> str | None:
        root = self._site if is_url(target) and is_web_url(self._site) else f"/{self._root}"
        return target.removeprefix(root) or "./" if target.startswith(root) else None

    def _name(self, path: str) -> str:
        page, mark, fragment = path.removeprefix(self._root).partition("#")
        return with_index(page) + mark + fragment


def _rooted(target: str) -> str:
    return target if is_elsewhere(target) else f"/{target.removeprefix('./')}"


def _spellings(place: Location) -> Iterator[Location]:
    """Hosts that take a table of redirects mostly serve `faq` from a file of another name."""
    for path in (place.path, with_index(f"{place.path}/"), f"{place.path}.html"):
        yield place._replace(path=path)
