"""A Sphinx site as a peer: its `objects.inv` says where each of its names is now."""

from dataclasses import dataclass

from lrn_core import limits
from lrn_core.addresses.paths import is_web_url, quote_name, quote_target
from lrn_core.inventory import load_inventory
from lrn_core.spelling import did_you_mean
from lrn_robot.net.client import Reply
from lrn_robot.net.errors import FetchError
from lrn_robot.publish.peer import BadLinkError, Peer

_ROLES = {
    "function": "func",
    "module": "mod",
    "method": "meth",
    "attribute": "attr",
    "exception": "exc",
    "label": "ref",
}
_LAST_ROLES = ("std:term", "std:doc")  # so that `os` is the module, whatever else is called so


def inventory_as_frags(reply: Reply) -> str:
    """Each object goes by `name`, `role:name` and `domain:role:name`."""
    try:
        items = list(load_inventory(reply.body, limits.REMOTE_TABLE_BYTES))
    except ValueError as error:
        raise FetchError(str(error)) from None
    addresses: dict[str, str] = {}
    for name, role, address in sorted(
        items, key=lambda item: (item.role in _LAST_ROLES, item.role[:4] == "std:")
    ):
        domain, _, kind = role.partition(":")
        roles = [f"{start}{word}:" for word in (kind, _ROLES.get(kind, kind)) for start in ("", f"{domain}:")]
        for spelling in (name, *(role + name for role in roles)):
            addresses.setdefault(spelling, address)
    return "".join(f"{quote_name(name)}\t{quote_target(address)}\n" for name, address in addresses.items())


@dataclass
class SphinxPeer(Peer):
    """It has no resolver, so links lead straight to its pages, and each build brings them up to date."""

    def lrn_of_place(self, path: str, query: str, fragment: str) -> str:
        return f"{self.lrn}/{quote_name(path)}{query}{fragment}"

    def _checked(self, name: str) -> str:
        if entry := self._known.get(name):
            return entry.target if is_web_url(entry.target) else f"{self.lrn}/{entry.target}"
        if self.names is None:
            raise BadLinkError(f"{self.trouble}, so there is no telling where {name} is. Build again later.")
        if name not in self._advice:
            self._advice[name] = did_you_mean(name, (other for other in self._known if ":" not in other))
        raise BadLinkError(f"{self.name} has no name {name}. {self._advice[name]}".rstrip())
