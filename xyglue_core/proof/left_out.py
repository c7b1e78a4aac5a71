"""Names the files that a result needs and that apply would not bring."""

import posixpath

from xyglue_core.limits import MAX_CHECKPOINT_FILE_BYTES
from xyglue_core.proof.wording import some
from xyglue_core.workspace.files import printable
from xyglue_core.workspace.patch import Patch

_MOST_NAMED = 3


def describe_left_out(
    patch: Patch, ignored: list[str], oversized: list[str], errors: str
) -> list[str]:
    """The result is known to work with `ignored`. Nothing can be tried with `oversized`."""
    texts = [errors, *(patch.after(path) or "" for path in patch.files)]

    def is_mentioned(path: str) -> bool:
        stem = posixpath.basename(path).partition(".")[0] or posixpath.basename(path)
        return any(stem in text for text in texts)

    # A build can leave thousands of others beside them.
    needed = [path for path in ignored if is_mentioned(path)] or ignored
    by_rule: dict[str | None, list[str]] = {}
    for path in needed[:_MOST_NAMED]:
        by_rule.setdefault(patch.ignore_rule(path), []).append(printable(path))
    reasons = [
        f"It works only with {some(paths)}, which apply and git leave out"
        + (f": the project ignores it by the rule `{rule}`." if rule else ".")
        for rule, paths in by_rule.items()
    ]
    if large := [printable(path) for path in oversized if is_mentioned(path)]:
        limit = MAX_CHECKPOINT_FILE_BYTES // 2**20
        reasons.append(
            f"It seems to need {some(large)}, which is over {limit} MB and so not in the diff."
        )
    return reasons
