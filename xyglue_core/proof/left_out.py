"""Names the files that a result needs and that apply would not bring."""

import asyncio
import posixpath
from collections import defaultdict

from xyglue_core import limits
from xyglue_core.proof.comparison import failing_in
from xyglue_core.proof.experiments import Listener
from xyglue_core.proof.model import Criteria
from xyglue_core.proof.states import States
from xyglue_core.proof.wording import some
from xyglue_core.workspace.files import printable
from xyglue_core.workspace.patch import Patch

_MOST_NAMED = 3
_MOST_ERRORS_READ = 20


async def needs_what_is_left_out(
    states: States, patch: Patch, criteria: Criteria, listener: Listener
) -> list[str]:
    """The reasons, if what fails would pass with those files."""
    new = states.results["new"]
    runs = (new.runs[check.name] for check in criteria.commands if not new.passed(check.name))
    failing = [test for run in runs for test in failing_in(run)]
    if not failing or not await asyncio.to_thread(lambda: patch.left_out):
        return []
    edits = await asyncio.to_thread(patch.with_what_is_left_out)
    ignored = [path for path in patch.left_out if path in edits]
    if ignored:
        listener.progress("Trying it with the files that apply would leave out.")
        whole = await states.run_again(states.with_new_code(edits), failing, False)
        if not any(whole.seen(test) == "passed" for test in failing):
            ignored = []
    oversized = [path for path in patch.left_out if path not in edits]
    errors = [new.output_of(test) for test in failing[:_MOST_ERRORS_READ]]
    return await asyncio.to_thread(_describe, patch, ignored, oversized, errors)


def _describe(
    patch: Patch, ignored: list[str], oversized: list[str], errors: list[str]
) -> list[str]:
    """The result is known to work with `ignored`. Nothing can be tried with `oversized`."""
    texts = [*errors, *(patch.after(path) or "" for path in patch.files)]

    def is_mentioned(path: str) -> bool:
        name = posixpath.basename(path)
        return any((name.partition(".")[0] or name) in text for text in texts)

    # A build can leave thousands of others beside them.
    needed = [path for path in ignored if is_mentioned(path)] or ignored
    by_rule: dict[str | None, list[str]] = defaultdict(list)
    for path in needed[:_MOST_NAMED]:
        by_rule[patch.ignore_rule(path)].append(printable(path))
    reasons = [
        f"It works only with {some(paths)}, which apply and git leave out"
        + (f": the project ignores it by the rule `{rule}`." if rule else ".")
        for rule, paths in by_rule.items()
    ]
    if large := some(printable(path) for path in oversized if is_mentioned(path)):
        limit = limits.MAX_CHECKPOINT_FILE_BYTES // 2**20
        reasons.append(f"It seems to need {large}, which is over {limit} MB and not in the diff.")
    return reasons
