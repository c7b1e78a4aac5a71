"""Takes each hunk of a patch's code back in turn, to find those whose absence nothing notices."""

import asyncio
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import islice

from xyglue_core.proof.comparison import Test
from xyglue_core.proof.experiments import Listener, together
from xyglue_core.proof.model import Hunk
from xyglue_core.proof.sides import Sides
from xyglue_core.proof.states import States
from xyglue_core.workspace.files import printable
from xyglue_core.workspace.patch import Patch

_CONTEXT_LINES = 3
_MOST_HUNKS = 500

# A hunk, its file, and that file's text without it. None stands for the whole change to the file.
Reversal = tuple[Hunk, str, str | None]


async def find_unneeded(
    states: States, patch: Patch, tests: Sequence[Test], seconds: float, listener: Listener
) -> tuple[list[Hunk], bool]:
    """The hunks that these tests pass without, and whether there was time to try every one."""
    # In a new project every file is a hunk, and all of it is to be read anyway.
    if states.use_the_network("new", tests) or not patch.workspace.origin().file_count:
        return [], True
    sides = states.sides
    reversals = await asyncio.to_thread(
        lambda: list(islice(_reversals(patch, sides), _MOST_HUNKS + 1))
    )
    # Without its only hunk the code is the old code, on which the evidence failed.
    if len(reversals) < 2:
        return [], True
    listener.progress(f"Taking back each of {len(reversals)} hunks in turn.")
    waiting, unneeded, tried = iter(reversals[:_MOST_HUNKS]), [], []

    async def take_back() -> None:
        for hunk, path, text in waiting:
            edits = dict(patch.edits)
            if text is None:
                del edits[path]
            else:
                (edits[path],) = await asyncio.to_thread(patch.stored, [(path, text)])
            results = await states.run_again(states.with_new_code(edits), tests, True)
            if all(results.seen(test) == "passed" for test in tests):
                unneeded.append(hunk)
            tried.append(hunk)

    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await together(*(take_back() for _ in range(os.cpu_count() or 1)))
    return sorted(unneeded, key=lambda hunk: (hunk.file, hunk.line)), len(tried) == len(reversals)


def _reversals(patch: Patch, sides: Sides) -> Iterator[Reversal]:
    parts = {part.path: part for part in sides.parts}
    for path in patch.files:
        old, new = patch.before(path), patch.after(path)
        if part := parts.get(path):
            if part.halves is None:
                continue
            old = part.halves.old_code_new_tests
        if old is None or new is None or old == new:
            yield Hunk(file=printable(path), line=1), path, None
            continue
        before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (old, new))
        for group in SequenceMatcher(None, before, after).get_grouped_opcodes(_CONTEXT_LINES):
            (_, a, _, c, _), (_, _, b, _, d) = group[0], group[-1]
            first = next(start for tag, _, _, start, _ in group if tag != "equal")
            hunk = Hunk(file=printable(path), line=max(1, min(first + 1, len(after))))
            yield hunk, path, "".join([*after[:c], *before[a:b], *after[d:]])
