"""The notes of a Brief that say what it lacks. They follow from it, so they can be made anew."""

import re
from collections.abc import Iterator, Sequence

from xyglue_core.agents.acp.status import offer
from xyglue_core.brief.model import Check, Path, Suite
from xyglue_core.models.selection import HOW_TO_CONNECT

_ON_A_MODEL = re.compile(r"The agent steps of paths? [A-C, ]+ need a model, and none is connected")
_ON_CHECKS = re.compile(r"This Brief has no (required )?checks, so ")


def how_to_connect() -> str:
    """For a run, which an installed agent can do too. Those that were found are offered."""
    return f"{HOW_TO_CONNECT} {offer()}".strip()


def warnings(
    without_a_worker: Sequence[Path], checks: Sequence[Check], suite: Suite | None
) -> Iterator[str]:
    """`without_a_worker` are the paths that have no model, agent or recording to do their work."""
    if stranded := [path.id for path in without_a_worker if path.needs_model]:
        which = f"{'paths' if len(stranded) > 1 else 'path'} {', '.join(stranded)}"
        yield (
            f"The agent steps of {which} need a model, and none is connected, so they would "
            f"fail. {how_to_connect()}"
        )
    if not any(check.required for check in checks):
        outlook = "the run can only end unverified"
        if suite:
            outlook = "only a test of the project's that fails now can verify the result"
        yield (
            f"This Brief has no {'required ' if checks else ''}checks, so {outlook}. Add a check "
            "that fails now and passes once the goal is met (--check on the command line)."
        )


def is_about_a_model(note: str) -> bool:
    return bool(_ON_A_MODEL.match(note))


def with_warnings(notes: Sequence[str], present: Sequence[str]) -> list[str]:
    """The notes, with these warnings in place of any earlier ones."""
    kept = (n for n in notes if n in present or not (is_about_a_model(n) or _ON_CHECKS.match(n)))
    return list(dict.fromkeys([*kept, *present]))
