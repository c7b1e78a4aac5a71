"""`sessions.py PROMPT ANSWER` takes a turn in a session of each store, and prints them."""

import asyncio
import json
import sys

from xyglue import Agent, ScriptedProvider, tool_call


async def turn(store, prompt, answer):
    model = ScriptedProvider([tool_call("remember", text=f"{answer} ({store})"), answer])
    session = Agent(name="gardener", model=model, store=store, memory=True).session("Beds & Wege")
    await session.prompt(prompt)
    return {
        "sent": [message.text for message in model.requests[0].messages],
        "held": [
            [message.role, message.text, [call.name for call in message.calls]]
            for message in await session.messages()
        ],
    }


stores = ("database", "files")
print(json.dumps({store: asyncio.run(turn(store, *sys.argv[1:])) for store in stores}))
