"""What a fix comes to for one failure. It is plain data, so that the journal can hold it."""

import shlex
from typing import Any

from pydantic import BaseModel

from healing.command_edits import with_program, with_variable, with_words
from xyglue_core.brief.model import Step
from xyglue_core.environment.access import Network


class RemedyCall(BaseModel):
    """A tool call that is made before the retry. Like any call, it needs permission."""

    tool: str = "shell_exec"
    params: dict[str, Any]
    network: Network = False
    # Put to a person first, whatever the permission policy says.
    question: str = ""


def run(command: str, *, network: Network = False, question: str = "") -> RemedyCall:
    return RemedyCall(params={"command": command}, network=network, question=question)


class StepEdit(BaseModel):
    """An edit of a step. The step itself is not stored, since it may hold a secret."""

    timeout: float | None = None
    programs: dict[str, str] = {}
    words: dict[str, str] = {}
    environment: dict[str, str] = {}
    # Added to the instruction of an `agent` step, which then begins again.
    advice: str = ""
    fallback: bool = False

    def __bool__(self) -> bool:
        return self != StepEdit()

    @property
    def starts_afresh(self) -> bool:
        return self.fallback or bool(self.advice)

    def applied_to(self, step: Step) -> Step:
        if self.fallback and step.fallback:
            return step.model_copy(update={**dict(step.fallback), "fallback": None})
        params = dict(step.params)
        if isinstance(command := params.get("command"), str):
            params["command"] = self._edited(command)
        if self.advice:
            params["instruction"] = f"{params['instruction']}\n\n{self.advice}"
        return step.model_copy(update={"params": params, "timeout": self.timeout or step.timeout})

    def _edited(self, command: str) -> str:
        for old, new in self.programs.items():
            command = with_program(command, old, new)
        for old, new in self.words.items():
            command = with_words(command, old, new)
        settings = [f"{name}={shlex.quote(value)}" for name, value in self.environment.items()]
        for name, value in self.environment.items():
            # The command's own assignment would win over the export.
            command = with_variable(command, name, value)
        return f"export {' '.join(settings)}\n{command}" if settings else command


class Remedy(BaseModel):
    summary: str
    wait: float = 0
    actions: list[RemedyCall] = []
    change: StepEdit = StepEdit()
