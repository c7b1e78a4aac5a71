"""A server's tools, as tools of XYGLUE."""

import json
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from xyglue_core.errors import InputError
from xyglue_core.tools.base import Tool, ToolResult
from xyglue_core.tools.mcp_names import tool_name
from xyglue_core.tools.schema import check_schema

if TYPE_CHECKING:
    from mcp import types

MOST_CHARACTERS = 40_000
_LONGEST_DESCRIPTION = 4_000
# Providers refuse a whole request for one tool whose parameters begin with these.
_REFUSED_AT_THE_TOP = ("anyOf", "oneOf", "allOf")


class OfferedTool(BaseModel):
    """What a server said of one tool, under the server's own name for it."""

    name: str
    description: str = ""
    parameters: dict[str, Any] = {"type": "object"}
    read_only: bool = False
    idempotent: bool = False

    @property
    def is_repeatable(self) -> bool:
        return self.read_only or self.idempotent


class ToolListing(BaseModel):
    """What a server offers, or else why that is not known."""

    offers: list[OfferedTool] = []
    problem: str = ""


Caller = Callable[[str, OfferedTool, dict[str, Any]], Awaitable[ToolResult]]


class McpTool(Tool):
    reach = "network"

    def __init__(self, name: str, server: str, offer: OfferedTool, call: Caller) -> None:
        self._name, self._server, self._offer, self._call = name, server, offer, call
        self.description = offer.description
        self.writes_files = not offer.read_only
        self.idempotent = offer.is_repeatable
        # Some providers refuse an object without `properties`.
        self.parameters = {"type": "object", "properties": {}, **offer.parameters}

    @property
    def name(self) -> str:
        return self._name

    async def execute(self, params: dict[str, Any]) -> ToolResult:
        return await self._call(self._server, self._offer, params)


def tools_of(server: str, listing: ToolListing, call: Caller) -> list[Tool]:
    tools: dict[str, Tool] = {}
    for offer in listing.offers:
        name = tool_name(server, offer.name, distinct=tool_name(server, offer.name) in tools)
        tools[name] = McpTool(name, server, offer, call)
    return list(tools.values())


def offer_of(listed: "types.Tool", call: Caller) -> OfferedTool:
    """A broken schema would have the provider refuse every request, so the server alone checks."""
    hints = listed.annotations
    offer = OfferedTool(
        name=listed.name,
        description=(listed.description or listed.title or "")[:_LONGEST_DESCRIPTION],
        parameters={k: v for k, v in listed.input_schema.items() if k not in _REFUSED_AT_THE_TOP},
        read_only=bool(hints and hints.read_only_hint),
        idempotent=bool(hints and hints.idempotent_hint),
    )
    try:
        check_schema(McpTool(listed.name, "", offer, call))
    except InputError:
        described = f"{offer.description}\nParameters: {json.dumps(offer.parameters)}"
        return offer.model_copy(
            update={"description": described[:_LONGEST_DESCRIPTION], "parameters": {}}
        )
    return offer


def result_of(answer: "types.CallToolResult", redact: Callable[[str], str]) -> ToolResult:
    text = "\n".join(_as_text(block.model_dump(mode="json")) for block in answer.content)
    if not text and answer.structured_content is not None:
        text = json.dumps(answer.structured_content, ensure_ascii=False)
    text = redact(text)
    if (left_out := len(text) - MOST_CHARACTERS) > 0:
        text = f"{text[:MOST_CHARACTERS]}\n[{left_out:,} more characters were left out.]"
    return ToolResult.fail(text) if answer.is_error else ToolResult.ok(text)


def _as_text(block: dict[str, Any]) -> str:
    content = block.get("resource", block)
    if "text" in content:
        return str(content["text"])
    about = filter(None, [block["type"], content.get("mime_type"), content.get("uri")])
    return f"[Not text: {', '.join(about)}]"
