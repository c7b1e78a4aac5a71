"""shell_exec and git_diff_branch."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Callable
from typing import Any

from xyglue_core.environment.environment import CommandResult
from xyglue_core.environment.output import head_of
from xyglue_core.environment.own_files import laid_out
from xyglue_core.errors import ToolError
from xyglue_core.secret_files import is_secret_file
from xyglue_core.tools.base import Tool, ToolResult
from xyglue_core.tools.context import tool_context
from xyglue_core.tools.schema import described, object_schema

MAX_LIVE_CHARACTERS = 15_000_000
_END_CHARACTERS = 4_000


class ShellExec(Tool):
    name = "shell_exec"
    description = (
        "Run a bash command in the project folder, and get its output and exit code. Each call is "
        "a new shell: cd, variables and files in /tmp do not carry over, and background processes "
        "are stopped when it ends, so start a server and test it in one command. The project's "
        ".venv and node_modules/.bin are first on PATH. Nothing can be typed in, and there may be "
        "no network. Long output is cut in the middle and saved to a file."
    )
    parameters = object_schema(
        {"command": described("string", "The command; it may span lines.", minLength=1)}, {}
    )
    reach = "command"

    async def execute(self, params: dict[str, Any]) -> ToolResult:
        context = tool_context()
        live = _LiveOutput(context.emit)
        with laid_out(context.shell.home.parent) as files:
            result = await context.shell.run(
                params["command"],
                env={"XYGLUE_FILES": str(files)} if files else {},
                readable=[files] if files else [],
                on_output=live.forward,
            )
        live.finish(result.output)
        # So that a failure to connect can say how to allow it.
        is_limited = context.shell.sandbox and context.shell.network is not True
        facts = {"network_is_limited": True} if is_limited and not result.ok else {}
        return _as_tool_result(result, context.timeout, **facts)


class GitDiffBranch(Tool):
    name = "git_diff_branch"
    description = (
        "Show, as a unified diff, what has changed since the project branched from `base`: "
        "commits, uncommitted edits and new files. Use base 'HEAD' for uncommitted work alone."
    )
    parameters = object_schema(
        {"base": described("string", "A branch, tag or commit, such as 'main'.", minLength=1)}, {}
    )
    reach = "files"
    idempotent = True
    writes_files = False

    async def execute(self, params: dict[str, Any]) -> ToolResult:
        context = tool_context()
        if not (context.shell.root / ".git").exists():
            raise ToolError("The project is not a git repository.")
        program = shutil.which("git")
        if program is None:
            raise ToolError("git is not installed.")
        # This tool runs unasked, so nothing that write_file can create may get executed: not a
        # `git` in .venv/bin, nor the hooks of a folder dressed up as a repository.
        git = f"{shlex.quote(os.path.realpath(program))} --git-dir=.git -c core.fsmonitor=false"
        git += " -c core.splitIndex=false"  # Its other half would be written to .git.

        run = context.shell.at_the_root().run
        base = params["base"]
        # In a copy, the project's other branches may be known only as origin's.
        fork = await run(
            " || ".join(
                f"{git} merge-base -- {shlex.quote(name)} HEAD 2>/dev/null"
                for name in (base, f"origin/{base}")
            )
        )
        if not fork.ok:
            raise ToolError(f"'{base}' is not a branch, tag or commit in this project's history.")

        diff = f"{git} diff --no-ext-diff --no-textconv --ignore-submodules {fork.output.strip()}"
        # An index of its own lets new files show without changing the copy.
        with tempfile.TemporaryDirectory(dir=context.shell.home) as scratch:
            env = {"GIT_INDEX_FILE": f"{scratch}/index"}
            # New objects go to the scratch folder too, since .git may be the user's own.
            own = (
                f'export GIT_ALTERNATE_OBJECT_DIRECTORIES="$({git} rev-parse --git-path objects)" '
                f"GIT_OBJECT_DIRECTORY={shlex.quote(scratch)}; "
            )
            # Only the project's index knows which files a sparse checkout leaves out.
            seed = f'command -p cp -p "$({git} rev-parse --git-dir)/index" "$GIT_INDEX_FILE" 2>&-'
            names: list[str] = []
            result = await run(
                f"{own}{{ {seed} || {git} read-tree HEAD; }} && "
                f"{git} ls-files -zo --exclude-standard -x .venv "
                f"-x node_modules -x __pycache__ | {git} --literal-pathspecs add -N "
                "--ignore-errors --pathspec-from-file=- --pathspec-file-nul >/dev/null 2>&1; "
                f"{diff} --name-only --no-renames -z",
                env=env,
                on_output=names.append,
            )
            if result.ok:
                # A committed secret file is missing from the copy, and would show as deleted.
                secret = filter(is_secret_file, "".join(names).split("\0"))
                left_out = shlex.join(f":(exclude,literal){name}" for name in secret)
                result = await run(f"{own}{diff} -- . {left_out}", env=env, raw=True)
        if result.ok and not result.output:
            return ToolResult.ok(f"Nothing has changed since {base}.")
        return _as_tool_result(result, context.timeout)


def _as_tool_result(result: CommandResult, timeout: float, **facts: Any) -> ToolResult:
    facts |= {"exit_code": result.exit_code, "timed_out": result.timed_out}
    if result.ok:
        return ToolResult.ok(result.output, **facts)
    if result.over_limit:
        error = result.over_limit
    elif result.timed_out:
        error = f"The command timed out after {timeout:g} seconds."
    else:
        error = f"The command exited with code {result.exit_code}."
    return ToolResult.fail(error, output=result.output, retryable=result.timed_out, **facts)


class _LiveOutput:
    """What is emitted gets stored, so a command that prints without end must not fill the disk."""

    def __init__(self, emit: Callable[[str], None]) -> None:
        self._emit, self._room = emit, MAX_LIVE_CHARACTERS

    def forward(self, text: str) -> None:
        if self._room < 0:
            return
        self._room -= len(text)
        if self._room < 0:
            # Finish the word that the last chunk began: it may be the start of a secret.
            text = (head_of(text, len(text) - 1) or text).removesuffix("\n")
            text += "\n[The live output stops here. The command goes on.]\n"
        self._emit(text)

    def finish(self, output: str) -> None:
        """Why a command failed is in its last lines. They begin whole, so no secret is cut."""
        if self._room < 0:
            last_lines = output[-_END_CHARACTERS:].partition("\n")[2]
            self._emit(f"[Its end:]\n{last_lines}")
