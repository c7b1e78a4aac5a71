"""What a model is told when no pattern or rule has a fix, and how its answer is read."""

import json
import operator
import re
from collections.abc import Sequence
from itertools import takewhile

from healing.command_edits import with_words
from healing.failure import Failure
from healing.remedy import StepEdit
from xyglue_core.brief.model import Step
from xyglue_core.prompt_text import bullets, clip, fenced
from xyglue_core.shell import simple_commands

_MOST_OUTPUT_CHARACTERS = 8_000
_NEW_COMMAND = re.compile(r"^```retry[ \t]*\n(.+?)\n```", re.DOTALL | re.MULTILINE)
_UNCHECKPOINTED = {"install", "i", "ci", "add", "sync", "venv", "config", "init", "rebuild"}
_MANAGERS = ("pip", "python", "uv", "poetry", "npm", "pnpm", "yarn", "git")

_AFTER_A_STEP = (
    "The step's own changes have been rolled back, and it runs again when you finish. Remove the "
    "cause and no more: do not do the step's work, and leave nothing behind from trying it out."
)
_AFTER_A_CHECK = (
    "The checks and the tests run again when you finish, on a fresh copy with only the diff. "
    "They cannot be changed, so fix the project."
)
_TO_CHANGE_THE_COMMAND = (
    "If the command itself is wrong, end your reply with the corrected one, which must do the same "
    "job, in a fenced block whose language is `retry`."
)
_RULES = (
    "Never turn off TLS checks, use sudo, kill a process that you did not start, or touch a "
    "protected file. If it cannot be fixed properly, call `give_up`."
)


def instruction(
    step: Step, failure: Failure, output: str, *, proof: str, tried: Sequence[str]
) -> str:
    """`proof` is what the proof found, where it is a check that failed and not a step."""
    is_check = bool(proof)
    is_command = step.tool == "shell_exec"
    call = str(step.params["command"]) if is_command else f"{step.tool} {json.dumps(step.params)}"
    parts = [
        f"The {'check' if is_check else 'step'} '{step.id}' failed. Find the cause and repair it.",
        f"It ran:\n{fenced(clip(call, _MOST_OUTPUT_CHARACTERS))}",
        f"The deciding error, classed as {failure.category}:\n{fenced(failure.evidence)}",
        output.strip() and f"Its output:\n{fenced(clip(output, _MOST_OUTPUT_CHARACTERS))}",
        clip(proof, _MOST_OUTPUT_CHARACTERS),
        f"Already tried, and not enough:\n{bullets(tried)}" if tried else "",
        _AFTER_A_CHECK if is_check else _AFTER_A_STEP,
        _TO_CHANGE_THE_COMMAND if is_command and not is_check else "",
        _RULES,
    ]
    return "\n\n".join(filter(None, parts))


def after_held_out_checks(missed: str) -> str:
    too_narrow = (
        "The work passes the checks that you can see, so it is probably too narrow. Think of the "
        "inputs that it does not handle, and fix the cause for all of them. You have one try."
    )
    return "\n\n".join([missed, too_narrow, _AFTER_A_CHECK, _RULES])


def edit_asked_for(reply: str, command: str) -> StepEdit:
    """The fewest whole words whose replacement gives the model's command."""
    blocks = _NEW_COMMAND.findall(reply)
    command, wanted = command.strip(), blocks[-1].strip() if blocks else ""
    if wanted in ("", command):
        return StepEdit()
    old, new = re.split(r"(\s+)", command), re.split(r"(\s+)", wanted)
    # Words stand at the even places. One is always kept, so that an insertion has an anchor.
    most = min(len(old), len(new)) - 1
    start = min(_shared(old, new), most) // 2 * 2
    end = min(_shared(old[::-1], new[::-1]), most - start) // 2 * 2
    before, after = ("".join(words[start : len(words) - end]) for words in (old, new))
    is_exact = before and with_words(command, before, after) == wanted
    return StepEdit(words={before: after} if is_exact else {command: wanted})


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(takewhile(bool, map(operator.eq, one, other)))


def changes_the_environment(command: str) -> bool:
    """Installs and git's settings, which no checkpoint shows."""
    return any(
        words[0].rpartition("/")[2].startswith(_MANAGERS) and _UNCHECKPOINTED & set(words[1:4])
        for words in simple_commands(command)
    )
