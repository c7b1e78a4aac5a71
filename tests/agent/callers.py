"""Stand-ins for the program that calls the loop."""

from xyglue_core.agents.budget import Budget
from xyglue_core.agents.loop import run_loop
from xyglue_core.models.messages import Message, Usage
from xyglue_core.models.provider import ToolSpec
from xyglue_core.tools.base import ToolResult

TOOLS = [ToolSpec(name, f"Does {name}.", {"type": "object"}) for name in ("read", "edit", "test")]


class Journal:
    """A transcript that keeps only JSON, and hides a secret first if it is given one."""

    def __init__(self, secret=None):
        self.rows = []
        self.messages = []
        self.secret = secret

    async def append(self, message):
        row = message.model_dump_json()
        self.rows.append(row.replace(self.secret, "[redacted]") if self.secret else row)
        self.messages.append(Message.model_validate_json(self.rows[-1]))

    @property
    def usage(self):
        return sum((message.usage for message in self.messages), Usage())

    @property
    def notes(self):
        return [message.note for message in self.messages if message.note]


class LoopCaller:
    def __init__(self, answer=lambda call: ToolResult.ok("fine"), journal=None):
        self.answer = answer
        self.journal = journal or Journal()
        self.ran = []

    async def call_tool(self, call):
        result = self.answer(call)
        self.ran.append((call.name, call.params))
        return result

    async def run(self, provider, **options):
        defaults = {"system": "Be useful.", "tools": TOOLS, "budget": Budget(), "opening": "Do it."}
        return await run_loop(
            provider, self.journal, call_tool=self.call_tool, **defaults | options
        )
