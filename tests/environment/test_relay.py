"""What passes through a tunnel arrives whole, however its two ends behave."""

import asyncio
import os
import socket
import ssl

import pytest
import trustme

from xyglue_core.environment.proxy.dialling import streams_of
from xyglue_core.environment.proxy.relay import join

DATA = os.urandom(4_000_000)


@pytest.fixture
async def pair():
    made = []

    async def connected(tls=False):
        """The relay's end of a connection, and the other party's."""
        ours, theirs = [await streams_of(end) for end in socket.socketpair()]
        if tls:
            authority, asking = trustme.CA(), ssl.create_default_context()
            authority.configure_trust(asking)
            serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            authority.issue_cert("localhost").configure_cert(serving)
            accepted = asyncio.Queue()
            server = await asyncio.start_server(
                lambda *streams: accepted.put_nowait(streams), "127.0.0.1", ssl=serving
            )
            made.extend([ours[1], theirs[1], server])
            place = server.sockets[0].getsockname()
            ours = await asyncio.open_connection(*place, ssl=asking, server_hostname="localhost")
            theirs = await accepted.get()
        made.append(theirs[1])
        return ours, theirs

    yield connected
    for each in made:
        each.close()


async def test_a_client_that_has_ended_its_request_still_gets_the_answer(pair):
    (near, client), (far, server) = await pair(), await pair()
    client[1].write(b"question"), client[1].write_eof()
    await asyncio.sleep(0.05)
    joined = asyncio.create_task(join(near, far))
    assert await server[0].read() == b"question"
    server[1].write(DATA), server[1].close()
    assert await client[0].read() == DATA
    await joined


@pytest.mark.parametrize("tls", [False, True])
@pytest.mark.parametrize("said", [b"go away", DATA], ids=["little", "much"])
async def test_what_a_server_said_before_the_relay_began_comes_first(pair, tls, said):
    (near, client), (far, server) = await pair(), await pair(tls)
    server[1].write(said), server[1].close()
    await asyncio.sleep(0.05)
    joined = asyncio.create_task(join(near, far))
    assert await client[0].read() == said
    client[1].close()
    await joined


async def test_a_slow_reader_holds_the_sender_back_and_one_that_leaves_ends_it(pair):
    (near, client), (far, server) = await pair(), await pair()
    joined = asyncio.create_task(join(near, far))
    server[1].write(DATA)
    await asyncio.sleep(0.2)
    assert near[1].transport.get_write_buffer_size() < 1_000_000
    client[1].transport.abort()
    await joined
    assert far[1].is_closing()
