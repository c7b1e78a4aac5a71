"""Fixes that edit a step's command."""

import re
import socket
import sys
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from healing.command_edits import with_program
from healing.context import FailureContext
from healing.failure import Failure
from healing.fixes.base import BaseFix, Slots
from healing.fixes.packages import new_environment
from healing.remedy import Remedy, StepEdit
from healing.safety import objection_to_command
from xyglue_core.hand_written import Name

_UTF8_LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
_PORT = r"(?<![\w./-])([1-9]\d{3,4})(?![\w.-])"
_AS_A_PORT = re.compile(rf"(?i)(?:port[ =]{{1,3}}|-p |:|server |listen\(|['\"], ?){_PORT}")


def _editing(context: FailureContext, summary: str, change: StepEdit) -> Remedy | None:
    if context.command and change.applied_to(context.step) != context.step:
        return Remedy(summary=summary, change=change)
    return None


def refuse_unsafe(objection: str | None) -> None:
    if objection:
        raise ValueError(f"no fix may do this: it {objection}")


class ReplaceProgram(BaseFix):
    kind: Literal["replace_program"] = "replace_program"
    old: Name
    new: Name

    @model_validator(mode="after")
    def _is_safe(self) -> Self:
        refuse_unsafe(objection_to_command(self.new))
        return self

    def describe(self) -> str:
        return f"Run {self.new} in place of {self.old}"

    def plan(self, failure: Failure, context: FailureContext, slots: Slots) -> Remedy | None:
        return _editing(context, f"{self.describe()}.", StepEdit(programs={self.old: self.new}))


class UsePython3(BaseFix):
    kind: Literal["use_python3"] = "use_python3"

    def describe(self) -> str:
        return "Use python3 where there is no python"

    def plan(self, failure: Failure, context: FailureContext, slots: Slots) -> Remedy | None:
        if not context.is_check and with_program(context.command, "python", "") != context.command:
            change = StepEdit(programs={"python": "python3"})
            return Remedy(summary="Run python3 in place of python.", change=change)
        # A check, a script or a Makefile stays as it is, and gets a `python` to find.
        actions = new_environment(context) if context.command else []
        summary = "Make a virtualenv, whose python is python3."
        return Remedy(summary=summary, actions=actions) if actions else None


class SetEnvironment(BaseFix):
    kind: Literal["set_environment"] = "set_environment"
    variables: Annotated[
        dict[Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")], str],
        Field(min_length=1),
    ]

    @model_validator(mode="after")
    def _is_safe(self) -> Self:
        for name, value in self.variables.items():
            refuse_unsafe(objection_to_command(f"{name}={value}"))
        return self

    def describe(self) -> str:
        return f"Set {', '.join(self.variables)}"

    def plan(self, failure: Failure, context: FailureContext, slots: Slots) -> Remedy | None:
        return _editing(context, f"{self.describe()}.", StepEdit(environment=self.variables))


class UseUtf8(BaseFix):
    kind: Literal["use_utf8"] = "use_utf8"

    def describe(self) -> str:
        return "Use a UTF-8 locale"

    def plan(self, failure: Failure, context: FailureContext, slots: Slots) -> Remedy | None:
        # Bytes that are not UTF-8 are the data's fault, and not the locale's.
        if "'utf-8' codec" in failure.evidence:
            return None
        settings = dict.fromkeys(("LC_ALL", "LANG"), _UTF8_LOCALE) | {"PYTHONIOENCODING": "utf-8"}
        return _editing(context, f"Use the locale {_UTF8_LOCALE}.", StepEdit(environment=settings))


class FreePort(BaseFix):
    kind: Literal["free_port"] = "free_port"

    def describe(self) -> str:
        return "Move to a free port"

    def plan(self, failure: Failure, context: FailureContext, slots: Slots) -> Remedy | None:
        typed = {port for port in re.findall(_PORT, context.command) if 1024 <= int(port) < 65536}
        # Python's error does not say which port it was.
        named = set(_AS_A_PORT.findall(failure.evidence))
        likely = (
            typed & named if named else typed & set(_AS_A_PORT.findall(context.command)) or typed
        )
        if len(likely) != 1:
            return None
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            old, new = likely.pop(), str(probe.getsockname()[1])
        return _editing(context, f"Use port {new} in place of {old}.", StepEdit(words={old: new}))
