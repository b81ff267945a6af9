"""The outbound rule: a link in a page must not lead the robot into a private network."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

# An address in these stands for the IPv4 address in its last 32 bits.
_WRAPPED_IPV4 = [ip_network(network) for network in ("::/96", "::ffff:0:0/96", "64:ff9b::/96")]
_PRIVATE_DOMAINS = (".localhost", ".local", ".internal", ".home.arpa", ".lan", ".corp", ".intranet")


def addresses_of(host: str) -> list[str]:
    """Resolves a name, in the order that the system prefers. Raises `socket.gaierror`."""
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address) for *_, (address, *_) in found))


def is_public_address(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        if any(address in network for network in _WRAPPED_IPV4):
            address = IPv4Address(address.packed[-4:])
        elif address.sixtofour:
            address = address.sixtofour
        elif address.is_site_local:
            return False
    return address.is_global and not address.is_multicast


def seems_public(host: str) -> bool:
    """Judges a host that a proxy will resolve. This machine may have no DNS for the outside."""
    try:
        return all(map(is_public_address, addresses_of(host)))
    except (socket.gaierror, UnicodeError):
        name = host.rstrip(".")
        return "." in name and not name.endswith(_PRIVATE_DOMAINS)
