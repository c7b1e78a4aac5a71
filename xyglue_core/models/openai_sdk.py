"""What OpenAI's two protocols share. Importing this loads the SDK."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

import httpx2
import openai

from xyglue_core.models.endpoint import CONNECT_SECONDS, HEADERS, SILENCE_SECONDS, Endpoint
from xyglue_core.models.messages import Usage
from xyglue_core.tls import tls_context

Json = dict[str, Any]


def client_for(endpoint: Endpoint) -> openai.AsyncOpenAI:
    return openai.AsyncOpenAI(
        # With no key, the SDK would send OPENAI_API_KEY to whichever server this is.
        api_key=endpoint.api_key or "none",
        base_url=endpoint.base_url,
        max_retries=0,
        default_headers=HEADERS,
        timeout=httpx2.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
        http_client=openai.DefaultAsyncHttpxClient(verify=tls_context()),
    )


async def read_stream(
    endpoint: Endpoint, opening: Awaitable[Any], take: Callable[[Json], None]
) -> None:
    """Gives `take` the raw events. The SDK's accumulators refuse what some servers send."""
    try:
        async with await opening as events:
            async for event in events:
                take(event.to_dict(warnings=False))
    except openai.APIStatusError as error:
        raise endpoint.refusal(error.status_code, error.body, error.response.headers) from None
    except openai.APITimeoutError:
        raise endpoint.error("timeout", "the connection went silent") from None
    except (openai.APIConnectionError, httpx2.HTTPError) as error:
        raise endpoint.error("network", str(error.__cause__ or "") or str(error)) from None
    except openai.APIError as error:
        raise endpoint.refusal(200, error.body, {}) from None
    except json.JSONDecodeError:
        raise endpoint.error("server", "the stream was not JSON") from None


def usage_in(counts: Json, input_name: str, output_name: str) -> Usage:
    sent = counts.get(input_name) or 0
    details = counts.get(f"{input_name}_details") or {}
    read = details.get("cached_tokens") or counts.get("prompt_cache_hit_tokens") or 0
    cost = counts.get("cost")
    return Usage(
        model_calls=1,
        input_tokens=sent,
        # Gemini counts its thinking, which is billed as output, only in the total.
        output_tokens=max(counts.get(output_name) or 0, (counts.get("total_tokens") or 0) - sent),
        cache_read_tokens=read,
        # The count is "unadjusted", and no token is paid for both as read and as written.
        cache_write_tokens=max(0, min(details.get("cache_write_tokens") or 0, sent - read)),
        cost_usd=cost if isinstance(cost, int | float) else None,
    )
