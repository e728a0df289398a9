"""The rule alone. No test here opens a connection."""

from ipaddress import ip_address

import pytest

from gazeline.network.addresses import AddressRule

PRIVATE = (
    "127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 100.64.0.1 224.0.0.1 "
    "255.255.255.255 :: ::1 fc00::1 ::ffff:10.0.0.1 ::ffff:127.0.0.1 64:ff9b::a00:1 2002:a00:1::"
)
LINK_LOCAL_AND_METADATA = "169.254.169.254 fe80::1 168.63.129.16 100.100.100.200 fd00:ec2::254"


@pytest.mark.parametrize("text", f"{PRIVATE} {LINK_LOCAL_AND_METADATA}".split())
def test_a_public_page_reaches_no_private_address(text):
    assert not AddressRule().allows(ip_address(text))
    assert not AddressRule().allows(ip_address(text), named=True)


@pytest.mark.parametrize("text", ["93.184.215.14", "2606:4700::1111", "::ffff:93.184.215.14"])
def test_public_addresses_are_open_unless_offline(text):
    assert AddressRule().allows(ip_address(text))
    assert not AddressRule(local=True, offline=True).allows(ip_address(text))


@pytest.mark.parametrize("text", LINK_LOCAL_AND_METADATA.split())
def test_a_local_page_reaches_its_network_but_no_metadata_service(text):
    assert AddressRule(local=True).allows(ip_address("10.1.2.3"))
    assert not AddressRule(local=True).allows(ip_address(text))
