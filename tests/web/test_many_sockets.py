import asyncio
import json
import re
from contextlib import AsyncExitStack

import pytest
from websockets.asyncio.client import connect

from tests.web.processes import brief_of, held_until

pytestmark = pytest.mark.long

LINES = 12


async def lines_seen(socket):
    text = ""
    async for sent in socket:
        message = json.loads(sent)
        text += json.dumps([patch for patch in message["patches"] if patch["op"] != "head"])
        if message["status"] == "success":
            return re.findall(r"line-(\d+)", text), message["seq"]
    return None


async def test_two_hundred_open_sockets_each_get_every_line_once(server, owner):
    prints = f"for n in $(seq {LINES}); do echo line-$n; sleep 0.01; done"
    run_id = server.start_run(brief=brief_of([held_until("go"), prints]), mode="auto")["id"]
    address = f"{owner.base_url.copy_with(scheme='ws')}ws/runs/{run_id}/"
    cookies = {"Cookie": "; ".join(f"{name}={value}" for name, value in owner.cookies.items())}
    async with AsyncExitStack() as stack:
        sockets = [
            await stack.enter_async_context(
                connect(address, origin=server.url, additional_headers=cookies, proxy=None)
            )
            for _ in range(200)
        ]
        server.release(run_id, "go")
        seen = await asyncio.gather(*map(lines_seen, sockets))
    last = server.api.get(f"/api/runs/{run_id}/events").json()["after"]
    assert seen == [([str(n) for n in range(1, LINES + 1)], last)] * 200
