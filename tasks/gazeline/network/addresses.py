"""The address rule: which machines a page may talk to."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

Address = IPv4Address | IPv6Address

_EMBEDS_IPV4 = (ip_network("64:ff9b::/96"), ip_network("::ffff:0:0/96"))
_NOT_PUBLIC = tuple(
    map(ip_network, ("168.63.129.16/32", "192.0.0.0/24", "::/96", "64:ff9b:1::/48", "fec0::/10"))
)
# Cloud metadata services that lie outside the link-local ranges.
_METADATA = tuple(map(ip_address, ("168.63.129.16", "100.100.100.200", "fd00:ec2::254")))
_PRIVATE_NAME = re.compile(
    r"^[^.]*$|\.(arpa|corp|home|internal|intranet|lan|local|localdomain|localhost|private|svc)$"
)


def _unwrapped(address: Address) -> Address:
    if isinstance(address, IPv4Address):
        return address
    if any(address in network for network in _EMBEDS_IPV4):
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.sixtofour or address


def is_public(address: Address) -> bool:
    address = _unwrapped(address)
    special = address.is_multicast or any(address in network for network in _NOT_PUBLIC)
    return address.is_global and not special


def is_host_name(host: str) -> bool:
    """Whether no program could read it as an address, as some do `0x7f.1` or `2130706433`."""
    return bool(re.fullmatch(r"([\w-]+\.)*(?!0x)[a-z][\w-]*\.?", host, re.ASCII))


def is_public_name(host: str) -> bool:
    """For a name that only an upstream proxy can look up, its spelling is all there is to go by."""
    return not _PRIVATE_NAME.search(host.removesuffix("."))


def is_loopback_host(host: str) -> bool:
    """Whether the name itself says that it is this machine."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


@dataclass(frozen=True)
class AddressRule:
    local: bool = False
    """The page is on a private host that the user named, so its network is open to it."""
    offline: bool = False

    def allows(self, address: Address, *, named: bool = False) -> bool:
        """`named` says that this is the very host that the user gave."""
        address = _unwrapped(address)
        if self.offline and not address.is_loopback:
            return False
        if is_public(address):
            return True
        return self.local and (named or not (address.is_link_local or address in _METADATA))

    def allows_name(self, host: str, *, named: bool = False) -> bool:
        is_metadata = host.partition(".")[0] in ("metadata", "instance-data")
        return is_public_name(host) or (self.local and (named or not is_metadata))
