"""Runs git and gh as the user would: with their settings, keys and sign-in, but with no prompt."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from xyglue_core.errors import SetupError, without_secrets
from xyglue_core.text import decode
from xyglue_core.workspace.git import line

_TIMEOUT_SECONDS = 600
# git sets these for its hooks, where they name another repository or index than ours.
_PLACES = {
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE"),
}
_QUIET = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GH_FORCE_TTY": "",
    "GH_DEBUG": "",
    "CLICOLOR_FORCE": "0",
    "NO_COLOR": "1",
}


class ProgramFailed(SetupError):
    def __init__(self, what: str, complaint: bytes) -> None:
        said = (text.strip() for text in decode(complaint).splitlines())
        lines = [text for text in said if text and not text.startswith("hint:")]
        self.said = without_secrets(" ".join(lines[-6:]))[-1_000:] or "it gave no reason"
        super().__init__(f"{what} failed: {self.said}")


def run(
    folder: Path,
    *command: str,
    feed: bytes = b"",
    variables: Mapping[str, str] | None = None,
    fine: tuple[int, ...] = (0,),
) -> bytes:
    inherited = {name: value for name, value in os.environ.items() if name not in _PLACES}
    what = " ".join([command[0], *[word for word in command[1:] if word.isalpha()][:1]])
    try:
        finished = subprocess.run(
            command,
            cwd=folder,
            env=inherited | _QUIET | dict(variables or {}),
            input=feed,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise SetupError(f"{what} did not end within {_TIMEOUT_SECONDS} seconds.") from None
    if finished.returncode not in fine:
        raise ProgramFailed(what, finished.stdout[-500:] + b"\n" + finished.stderr)
    return finished.stdout


@dataclass(frozen=True)
class Git:
    top: Path

    def __call__(
        self, *arguments: str, feed: bytes = b"", variables: Mapping[str, str] | None = None
    ) -> str:
        return line(run(self.top, "git", *arguments, feed=feed, variables=variables))

    def ask(self, *arguments: str) -> str:
        """For a question to which git may have no answer."""
        return line(run(self.top, "git", *arguments, fine=(0, 1, 128)))

    def commit(self, name: str) -> str:
        return self.ask("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.ask("merge-base", older, newer) == older

    def checked_out(self) -> set[str]:
        """The branches that some worktree is on, unborn ones too."""
        listed = self("worktree", "list", "--porcelain").split("\n")
        lead = "branch refs/heads/"
        return {entry.removeprefix(lead) for entry in listed if entry.startswith(lead)}
