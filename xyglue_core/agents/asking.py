"""One paid request, held to the budget."""

import asyncio

from xyglue_core.agents.budget import Budget
from xyglue_core.agents.transcript import Transcript
from xyglue_core.models.messages import Message, Usage
from xyglue_core.models.provider import ModelRequest, OnText, Provider, ProviderError


async def ask(
    provider: Provider,
    request: ModelRequest,
    transcript: Transcript,
    budget: Budget,
    on_text: OnText | None = None,
) -> Message:
    """The reply, charged but not yet stored. The cost of a failure is stored here."""
    budget.check()
    request.check_size(provider.context_tokens)
    deadline = asyncio.timeout(budget.seconds_left)
    try:
        async with deadline:
            reply = await provider.reply(request, on_text)
    except TimeoutError:
        if deadline.expired():
            raise budget.out_of_time() from None
        raise
    except ProviderError as error:
        if error.usage.model_calls:
            budget.charge(error.usage)
            await transcript.append(Message(role="assistant", stop="failed", usage=error.usage))
        raise
    # An installed agent, whose replies name a session, has charged its turns as they came.
    if not (reply.usage.model_calls or reply.session):
        # A provider that counts nothing still meets the cap on turns.
        counted = Usage(model_calls=1, cost_usd=0.0 if reply.usage.input_tokens else None)
        reply = reply.model_copy(update={"usage": reply.usage + counted})
    budget.charge(reply.usage)
    return reply
