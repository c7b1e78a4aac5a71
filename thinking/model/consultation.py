"""How an agent puts its question to the model."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from thinking.agents import Answer, Request
from thinking.model.progress import Progress
from xyglue_core.agent.budget import Budget
from xyglue_core.agent.machine import describe_machine
from xyglue_core.agent.prompts import prompt
from xyglue_core.agent.step import sections
from xyglue_core.agent.structured import NoAnswer, ask_structured, json_in
from xyglue_core.agent.transcript import Transcript
from xyglue_core.brief.model import Role
from xyglue_core.environment.environment import Environment
from xyglue_core.guidance.folder import Guidance
from xyglue_core.models.messages import ToolCall
from xyglue_core.models.provider import Provider, ProviderError
from xyglue_core.project.folder import Folder
from xyglue_core.tools.base import ToolResult
from xyglue_core.tools.toolbox import Toolbox

_PROMPTS = "thinking.model.prompts"
READING_TOOLS = ("read_file", "list_dir", "find_files", "grep")
# The turns that each may spend reading, so that most of the budget is left for the work.
_READING_TURNS: dict[Role, int] = {"scout": 12, "physicist": 6, "architect": 0}

Form = TypeVar("Form", bound=BaseModel)
Said = TypeVar("Said", bound=Answer)


class Host(Protocol):
    @property
    def environment(self) -> Environment: ...

    def transcript(self, name: str) -> Transcript:
        """The conversation of the role `name`: what is stored of it for this Brief."""

    async def call_tool(self, call: ToolCall) -> ToolResult:
        """Run one of READING_TOOLS on the folder as it was when the run began."""

    def on_text(self, role: Role, text: str) -> None: ...

    def redact(self, text: str) -> str: ...


@dataclass(frozen=True)
class Consultation:
    provider: Provider
    budget: Budget
    host: Host

    async def ask(
        self,
        role: Role,
        request: Request,
        context: Sequence[tuple[str, str]],
        form: type[Form],
        read: Callable[[Form], Said],
        by_rules: Said,
    ) -> Said:
        """What `read` makes of the model's form, or else `by_rules` with the reason.

        A ValueError from `read` is what the model is sent back with.
        """
        folder = Folder(request.folder)
        turns = _READING_TURNS[role] if folder.entries else 0
        machine = partial(describe_machine, self.host.environment)
        guidance = await asyncio.to_thread(Guidance, request.folder, self.host.redact)
        shaping = request.roles.get(role)
        system = f"{prompt('method', _PROMPTS)}\n\n{prompt(role, _PROMPTS)}"
        opening = sections(
            ("The goal", request.goal),
            *guidance.sections(read_with="read_file" if turns else None),
            ("The machine that will run the work", await asyncio.to_thread(machine)),
            *context,
        )
        progress = Progress(partial(self.host.on_text, role))

        async def call_tool(call: ToolCall) -> ToolResult:
            about = (str(call.params[key]) for key in ("pattern", "path") if key in call.params)
            progress.line(f"{' '.join([call.name, *about]):.200}")
            return await self.host.call_tool(call)

        try:
            filled = await ask_structured(
                self.provider,
                self.host.transcript(role),
                form,
                system=shaping.shape(system) if shaping else system,
                budget=self.budget,
                opening=self.host.redact(opening),
                review=read,
                tools=[tool for tool in Toolbox() if turns and tool.name in READING_TOOLS],
                call_tool=call_tool,
                on_text=progress.take,
                show_thinking=True,
                max_turns=turns or None,
            )
        except (NoAnswer, ProviderError) as error:
            if isinstance(error, ProviderError) and error.needs_person:
                raise
            return self.by_rules(by_rules, f"{str(error).rstrip('.'):.600}.")
        if shaping is None:
            return read(filled)
        model = self.host.transcript(role).messages[-1].model
        answered = f", and answered by {model}" if shaping.model and model else ""
        return _noted(read(filled), f"Shaped by {shaping.file}{answered}.")

    def by_rules(self, answer: Said, why: str) -> Said:
        note = self.host.redact(why)
        self.host.on_text(answer.voice.role, f"\nThe rules answer instead. {note}\n")
        return _noted(answer, note)

    def recall(self, role: Role, form: type[Form]) -> Form | None:
        """The whole form that an earlier agent filled in, of which the Brief keeps only part."""
        messages = self.host.transcript(role).messages
        try:
            return form.model_validate_json(json_in(messages[-1].text)) if messages else None
        except ValidationError:
            return None


def _noted(answer: Said, note: str) -> Said:
    return answer.model_copy(update={"voice": answer.voice.model_copy(update={"note": note})})
