"""A proof and its diff, for reading in a terminal."""

import textwrap
from collections.abc import Sequence

from xyglue.cli.terminal import say
from xyglue_core.diffs import PatchLine, files_in, numbered
from xyglue_core.proof.model import Hunk, Proof
from xyglue_core.proof.outline import UNNEEDED, sections_of, status_in_words
from xyglue_core.text import decode
from xyglue_core.workspace.files import printable

GRADE_COLOURS = {"verified": "green", "tested": "cyan", "unproven": "yellow", "broken": "red"}

_TONES = {"good": "green", "bad": "red", "warn": "yellow", "quiet": None}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_MOST_NAMES = 10
_MOST_ITEMS = 5
# What broke is read line by line. Of anything else, the error is enough.
_OUTPUT_LINES = {"bad": 25, "warn": 8, "good": 4, "quiet": 0}
_LONGEST_DIFF_SHOWN = 80


def print_findings(proof: Proof, optional: Sequence[str] = ()) -> None:
    """All that follows the grade and its reasons."""
    for check in proof.checks:
        before, after = status_in_words(check.before), status_in_words(check.after)
        name = f"{check.name} (optional)" if check.name in optional else check.name
        say(f"  {name}: {before} before, {after} after")
    for section in sections_of(proof):
        say(f"\n{section.title} ({section.count:,})", fg=_TONES[section.tone], bold=True)
        shown = 0
        for item in section.items[:_MOST_ITEMS]:
            for name in item.names[:_MOST_NAMES]:
                say(f"  {name}")
                shown += 1
            if item.output and (most := _OUTPUT_LINES[section.tone]):
                lines = [line for line in item.output.splitlines() if line.strip()][-most:]
                say(f"    {section.caption}:", dim=True)
                say(textwrap.indent("\n".join(lines), "    │ "), dim=True)
        if shown < section.count:
            say(f"  and {section.count - shown:,} more")
    if proof.limits:
        say("\nAlso out of sight", bold=True)
    for limit in proof.limits:
        say(f"  {limit}")
    if proof.unneeded:
        say(f"\nUnneeded hunks ({len(proof.unneeded):,})", fg="yellow", bold=True)
        say(f"  {UNNEEDED}", dim=True)
    for hunk in proof.unneeded:
        say(f"  {hunk.file}:{hunk.line}")


def print_short_diff(patch: bytes, unneeded: Sequence[Hunk]) -> None:
    """A longer one would push the proof off the screen."""
    if 0 < patch.count(b"\n") <= _LONGEST_DIFF_SHOWN:
        say()
        print_diff(patch, unneeded)


def print_diff(patch: bytes, unneeded: Sequence[Hunk] = ()) -> None:
    for file in files_in(patch):
        say(decode(file.header[0]), bold=True)
        marked = [hunk.line for hunk in unneeded if hunk.file == printable(file.path)]
        for line in [*(PatchLine(decode(row)) for row in file.header[1:]), *numbered(file.rows)]:
            text = line.text.removesuffix("\r")
            if line.hunk and any(map(line.hunk.covers, marked)):
                say(f"{text}  ◀ unneeded", fg="yellow", bold=True)
            else:
                say(text, fg=_DIFF_COLOURS.get(text[:1]), bold=False)
