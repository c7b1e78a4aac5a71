"""How an agent puts its question to the model."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol, TypeVar

from pydantic import BaseModel

from thinking.agents import Answer, Request
from thinking.model.progress import AnswerProgress
from xyglue_core.agents.budget import Budget
from xyglue_core.agents.machine import describe_machine
from xyglue_core.agents.prompts import prompt
from xyglue_core.agents.structured import NoAnswer, ask_structured
from xyglue_core.agents.transcript import Transcript
from xyglue_core.brief.model import Check, Role
from xyglue_core.environment.environment import Environment
from xyglue_core.guidance.folder import Guidance
from xyglue_core.models.messages import ToolCall
from xyglue_core.models.provider import Provider, ProviderError
from xyglue_core.project.folder import Folder
from xyglue_core.prompt_text import sections
from xyglue_core.proof.running import CheckRun
from xyglue_core.tools.base import ToolResult
from xyglue_core.tools.toolbox import Toolbox

_PROMPTS = "thinking.model.prompts"
_READING_TOOLS = ("read_file", "list_dir", "find_files", "grep")
_RUNNING_TOOL = "shell_exec"
# The turns that each may spend looking, so that most of the budget is left for the work.
_TURNS: dict[Role, int] = {"scout": 12, "physicist": 10, "architect": 0}
# The Physicist first sees what its checks print when they are sent back.
_TRIES: dict[Role, int] = {"scout": 2, "physicist": 3, "architect": 2}

Form = TypeVar("Form", bound=BaseModel)
Said = TypeVar("Said", bound=Answer)


class ThinkerContext(Protocol):
    @property
    def environment(self) -> Environment: ...

    def transcript(self, name: str) -> Transcript:
        """The conversation of the role `name`: what is stored of it for this Brief."""

    async def call_tool(self, call: ToolCall) -> ToolResult:
        """Read the folder as the run found it, or run a command on this agent's copy of that."""

    async def try_checks(self, checks: Sequence[Check]) -> Mapping[str, CheckRun]:
        """What they show on the untouched code. Those that may not run yet are left out."""

    async def try_suite(self) -> str:
        """What the project's tests show on the untouched code, if they may run yet."""

    def on_text(self, role: Role, text: str) -> None: ...

    def redact(self, text: str) -> str: ...


@dataclass(frozen=True)
class ModelCaller:
    provider: Provider
    budget: Budget
    run_context: ThinkerContext
    # The commands that an installed agent has run with its own tools, as they come.
    ran_itself: Sequence[str] = ()

    @property
    def can_run(self) -> bool:
        return self.run_context.environment.sandbox is not None

    async def ask(
        self,
        role: Role,
        request: Request,
        context: Sequence[tuple[str, str]],
        form: type[Form],
        read: Callable[[Form, bool], Awaitable[Said]],
        by_rules: Said,
    ) -> Said:
        """What `read` makes of the model's form, or else `by_rules` with the reason.

        A ValueError from `read` is what the model is sent back with. `read` is also told whether
        this is the last try.
        """
        folder = Folder(request.folder)
        turns = _TURNS[role] if folder.entries else 0
        offered = (*_READING_TOOLS, _RUNNING_TOOL) if self.can_run else _READING_TOOLS
        machine = partial(describe_machine, self.run_context.environment)
        guidance = await asyncio.to_thread(Guidance, request.folder, self.run_context.redact)
        shaping = request.roles.get(role)
        means = ["running" if self.can_run else "reading"] if turns else []
        parts = ["method", *means, role, *(["blind"] if request.is_blind else [])]
        system = "\n\n".join(prompt(part, _PROMPTS) for part in parts)
        opening = sections(
            ("The goal", request.goal),
            ("The work that it follows", request.earlier),
            *guidance.sections(read_with="read_file" if turns else None),
            ("The machine that will run the work", await asyncio.to_thread(machine)),
            *context,
        )
        progress = AnswerProgress(partial(self.run_context.on_text, role))

        async def call_tool(call: ToolCall) -> ToolResult:
            about = (str(call.params.get(key, "")) for key in ("command", "pattern", "path"))
            progress.line(f"{' '.join(' '.join([call.name, *about]).split()):.200}")
            return await self.run_context.call_tool(call)

        answers: list[Said] = []

        async def review(filled: Form, is_last_try: bool) -> None:
            answers.append(await read(filled, is_last_try))

        try:
            await ask_structured(
                self.provider,
                self.run_context.transcript(role),
                form,
                system=shaping.shape(system) if shaping else system,
                budget=self.budget,
                opening=self.run_context.redact(opening),
                review=review,
                tries=_TRIES[role],
                tools=[tool for tool in Toolbox() if turns and tool.name in offered],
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
            return answers[-1]
        model = self.run_context.transcript(role).messages[-1].model
        answered = f", and answered by {model}" if shaping.model and model else ""
        return _noted(answers[-1], f"Shaped by {shaping.file}{answered}.")

    def by_rules(self, answer: Said, why: str) -> Said:
        note = self.run_context.redact(why)
        self.run_context.on_text(answer.voice.role, f"\nThe rules answer instead. {note}\n")
        return _noted(answer, note)

    def commands_of(self, role: Role) -> list[str]:
        """Those that this agent really ran."""
        calls = (
            call for message in self.run_context.transcript(role).messages for call in message.calls
        )
        ran = (call for call in calls if call.name == _RUNNING_TOOL and self.can_run)
        commands = (str(call.params.get("command", "")).strip() for call in ran)
        return [*filter(None, commands), *self.ran_itself]


def _noted(answer: Said, note: str) -> Said:
    return answer.model_copy(update={"voice": answer.voice.model_copy(update={"note": note})})
