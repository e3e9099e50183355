"""Tells addresses on the public internet from those of the machine and the networks around it."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

from dedup_assets.errors import RefusedError

# IPv4-compatible and NAT64 addresses end in the IPv4 address that they lead to.
_WRAPPERS = (ip_network("::/96"), ip_network("64:ff9b::/96"))


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if ip.is_site_local:
            return False
        wrapped = IPv4Address(ip.packed[-4:]) if any(ip in network for network in _WRAPPERS) else None
        ip = ip.ipv4_mapped or ip.sixtofour or wrapped or ip
    return ip.is_global and not ip.is_multicast


def resolves_privately(host: str) -> bool:
    """Tells whether a name has a private address. One that does not resolve fails later, or is up to a proxy."""
    try:
        return not all(is_public(str(each[4][0])) for each in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError):
        return False


def refuse_private_peer(event: str, info: dict[str, Any]) -> None:
    """An httpcore trace hook that checks a new connection before a byte is sent on it.

    A name can resolve to a public address when it is checked, and to a private one a moment later.
    """
    if event == "connection.connect_tcp.complete":
        stream = info["return_value"]
        address = stream.get_extra_info("server_addr")[0]
        if not is_public(address):
            stream.close()
            raise private_address(address)


def private_address(host: str) -> RefusedError:
    return RefusedError(
        "private_address", f"It leads to a private address ({host}), and its feed does not set allow_private_addresses."
    )
