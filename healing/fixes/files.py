"""Fixes to files in the working copy. They show in the diff like any other change."""

import os
import posixpath
import re
from collections.abc import Iterator
from shlex import quote
from typing import Literal

from healing.context import FailureContext
from healing.expressions import captures
from healing.failure import Failure
from healing.fixes.base import BaseFix, Slots
from healing.remedy import Remedy, run
from xyglue_core.shell import simple_commands

_QUOTED_OR_BARE = re.compile(r"""['"‘`]([^'"‘’`\n]{1,400})['"’`]|([^\s'"‘’`:,()]{1,400})""")
# Shells do not quote a name, even one with spaces.
_SAID_BY_A_SHELL = re.compile(r"(?:: line \d{1,9}: |\d: cannot create )([^:\n]{1,400}): ")
# A missing folder and a missing input give the same error, and only the first can be fixed.
_SIGNS_OF_WRITING = (
    r"cannot (?:create|touch|move)|['\"][wax][bt+]?['\"]|write|\bsave|\bdump|mkdir|\btee\b"
    r"|\s-o\s|--out|to_csv|copy|rename"
)
_REDIRECT = r"line \d+: [^:\n]+: No such file"


def _named(failure: Failure, context: FailureContext, slots: Slots) -> Iterator[str]:
    """Paths in the copy that the failure may be about, likeliest first."""
    said = [quoted or bare for quoted, bare in _QUOTED_OR_BARE.findall(failure.evidence)]
    whole = _SAID_BY_A_SHELL.findall(failure.evidence)
    for name in dict.fromkeys(filter(None, [slots.get("path"), *whole, *reversed(said)])):
        if path := context.inside(name):
            yield path


def _scripts(
    failure: Failure, context: FailureContext, slots: Slots
) -> Iterator[tuple[str, bytes]]:
    # `env` names only the interpreter that it missed, so the command's own words count too.
    typed = [
        context.inside(word) for words in simple_commands(context.command) for word in words[:2]
    ]
    for path in dict.fromkeys([*_named(failure, context, slots), *filter(None, typed)]):
        if not context.is_protected(path) and (content := context.read(path)):
            yield path, content


class MakeFolder(BaseFix):
    kind: Literal["make_folder"] = "make_folder"

    def describe(self) -> str:
        return "Create the missing parent folder"

    def plan(self, failure: Failure, context: FailureContext, slots: Slots) -> Remedy | None:
        redirected = (
            captures(_REDIRECT, failure.evidence) is not None
            and failure.facts.get("exit_code") != 127
            and (">" in context.command or "<" not in context.command)
        )
        excerpt = f"{failure.text}\n{context.command or context.step.tool}"
        if not redirected and captures(_SIGNS_OF_WRITING, excerpt) is None:
            return None
        for folder in map(posixpath.dirname, _named(failure, context, slots)):
            if folder and not os.path.lexists(context.folder / folder):
                action = run(f"mkdir -p {quote(f'./{folder}')}")
                return Remedy(summary=f"Create the folder {folder}.", actions=[action])
        return None


class MakeExecutable(BaseFix):
    kind: Literal["make_executable"] = "make_executable"

    def describe(self) -> str:
        return "Set the script's run bit"

    def plan(self, failure: Failure, context: FailureContext, slots: Slots) -> Remedy | None:
        for path, content in _scripts(failure, context, slots):
            is_program = content.startswith((b"#!", b"\x7fELF")) or path.endswith(".sh")
            if is_program and not os.access(context.folder / path, os.X_OK):
                action = run(f"chmod +x {quote(f'./{path}')}")
                return Remedy(summary=f"Make {path} executable.", actions=[action])
        return None


class UnixLineEnds(BaseFix):
    kind: Literal["unix_line_ends"] = "unix_line_ends"

    def describe(self) -> str:
        return "Take the carriage returns out of the script"

    def plan(self, failure: Failure, context: FailureContext, slots: Slots) -> Remedy | None:
        for path, content in _scripts(failure, context, slots):
            first_line = content.partition(b"\n")[0]
            if first_line.endswith(b"\r") and (content.startswith(b"#!") or path.endswith(".sh")):
                # Other interpreters read CRLF well, so only their shebang needs to change.
                is_shell = first_line.endswith(b"sh\r") or b"sh " in first_line
                lines = "" if is_shell or path.endswith(".sh") else "1"
                file = quote(f"./{path}")
                # Written back through `cat`, which keeps the mode and needs no GNU `sed -i`.
                action = run(
                    f"kept=$(mktemp) && LC_ALL=C sed \"{lines}s/$(printf '\\r')\\$//\" {file} "
                    f'> "$kept" && cat "$kept" > {file} && rm "$kept"'
                )
                return Remedy(summary=f"Change CRLF to LF in {path}.", actions=[action])
        return None
