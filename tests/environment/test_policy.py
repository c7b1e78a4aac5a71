"""The rule on addresses, as a decision: nothing here connects, or looks a name up."""

import pytest

from xyglue_core.environment.hosts import Host
from xyglue_core.environment.proxy.dialling import proxy_for
from xyglue_core.environment.proxy.policy import Policy, Refused

PUBLIC = "93.184.216.34"
LOCAL = ["127.0.0.1", "::1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "100.64.0.1", "fd00::1"]
SPECIAL = ["169.254.169.254", "fe80::1", "0.0.0.0", "224.0.0.1"]
DISGUISED = ["64:ff9b::a00:1", "2002:7f00:1::", "::127.0.0.1", "fec0::1"]


async def reaches(target, named=(), allowed=(), **how):
    policy = Policy([*map(Host.parse, named)], [*map(Host.parse, allowed)])
    try:
        await policy.addresses(Host.parse(target), **how)
    except Refused:
        return False
    return True


@pytest.mark.parametrize(
    ("named", "target", "is_reached"),
    [
        ("a.example", "a.example:443", True),
        ("a.example:443", "a.example:22", False),
        ("a.example", "b.a.example:443", False),
        ("*.a.example", "b.a.example:443", True),
        ("*.a.example", "ba.example:443", False),
        ("a.example", f"{PUBLIC}:443", False),
        ("localhost:5432", "127.0.0.1:5432", True),
        ("localhost:5432", "[::ffff:127.0.0.1]:5432", True),
        ("localhost:5432", "localhost:8000", False),
        ("10.1.2.3", "10.1.2.3:80", True),
    ],
)
async def test_a_host_is_reached_only_as_it_was_named(names, named, target, is_reached):
    names |= dict.fromkeys(["a.example", "b.a.example", "ba.example"], PUBLIC)
    assert await reaches(target, [named]) == is_reached


@pytest.mark.parametrize("address", [*LOCAL, *SPECIAL, *DISGUISED])
async def test_a_public_name_does_not_lead_to_a_private_address(names, address):
    names["a.example"] = address
    assert not await reaches("a.example:443", ["a.example"])
    assert not await reaches("a.example:443", ["a.example"], by_proxy=True)
    assert await reaches("a.example:443", ["a.example", address])


@pytest.mark.parametrize("address", [*LOCAL, *SPECIAL])
async def test_a_name_that_the_user_knows_for_private_may_be_so_but_not_link_local(names, address):
    names |= {"db.internal": address, "git.example": address}
    assert await reaches("db.internal:5432", ["db.internal"]) == (address in LOCAL)
    assert await reaches("git.example:443", allowed=["git.example"]) == (address in LOCAL)


async def test_a_refused_name_is_not_even_looked_up(names):
    """The lookup would fail here, and on a real network it could carry data out."""
    assert not await reaches("secret.a.example:443", ["b.example"])


@pytest.mark.parametrize(
    ("exempt", "target", "is_proxied"),
    [
        ("", "a.example:443", True),
        (".example, b", "a.example:443", False),
        ("a.example", "b.a.example:443", False),
        ("a.example:80", "a.example:443", True),
        ("10.0.0.0/8", "10.1.2.3:443", False),
        ("*", "a.example:443", False),
        ("", "localhost:443", False),
    ],
)
def test_the_users_proxy_is_used_where_their_tools_would(exempt, target, is_proxied):
    settings = {"https_proxy": "proxy.example:3128", "no_proxy": exempt}
    assert bool(proxy_for(Host.parse(target), "https", settings)) == is_proxied
