"""Finds out whether a model answers, by asking it for one word."""

import asyncio

from xyglue_core.models.connection import build
from xyglue_core.models.endpoint import Endpoint
from xyglue_core.models.messages import Message
from xyglue_core.models.provider import ModelRequest, ToolSpec

# A local server may first have to load the model.
TIMEOUT_SECONDS = 120.0
# With a tool, since a model that takes none can do no step.
_TOOL = ToolSpec("wait", "Does nothing.", {"type": "object", "properties": {}})
QUESTION = ModelRequest(
    "This is a test of the connection. Use no tool.",
    [Message(role="user", text="Answer with the one word: OK")],
    tools=[_TOOL],
    max_output_tokens=256,
)


async def try_model(endpoint: Endpoint) -> None:
    """Raises ProviderError. It asks once, with no retry and no failover."""
    provider = build(endpoint)
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            await provider.reply(QUESTION)
    except TimeoutError:
        raise endpoint.error("timeout", f"nothing came in {TIMEOUT_SECONDS:g} s") from None
    finally:
        await provider.aclose()
