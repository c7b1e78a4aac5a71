"""Which result a follow-up starts from, and what it keeps of that run."""

import re

from runs.actions.folders import folder_named
from runs.actions.results import attempt_of
from runs.journal.reading import brief_of, find_run
from runs.models import Attempt, Run
from runs.options import RunOptions
from thinking.agents import merge_checks
from xyglue_core.brief.model import Brief
from xyglue_core.errors import InputError, StateError
from xyglue_core.redaction import Redactor


def result_to_follow(reference: str | None, path: str | None, folder: object) -> Attempt | None:
    if reference is None:
        if path is not None:
            raise InputError("A path to start from goes with a run to follow.")
        return None
    if folder is not None:
        raise InputError("A follow-up starts from a run's result, so it takes no folder.")
    return attempt_to_follow(find_run(reference), path)


def attempt_to_follow(earlier: Run, path: str | None) -> Attempt:
    """By default the one that the user has taken."""
    if earlier.is_proof:
        raise StateError(f"{earlier} is a proof, and has no result of its own to start from.")
    if not earlier.has_a_result:
        raise StateError(f"Run {earlier} has no result to start from: it is {earlier.status}.")
    if earlier.pruned:
        raise StateError(
            f"The working copy of run {earlier} was removed. Apply its result, and start from "
            "that folder."
        )
    if earlier.folder:
        # The folders that runs may use can have changed since.
        folder_named(earlier.folder)
    return attempt_of(earlier, path or earlier.path_taken)


def with_checks_of(earlier: Run, options: RunOptions, brief: Brief | None) -> RunOptions:
    """A follow-up must not undo the work that it follows, so it faces that work's checks too."""
    before = brief_of(earlier) or Brief()
    own = [*(brief.checks if brief else ()), *options.checks]
    # These judge one run's answer, or compare with where it began.
    bound = "XYGLUE_ANSWER" if options.amends else "XYGLUE_(ANSWER|START)"
    kept = [
        check
        for check in before.checks
        if all((check.run, check.files) != (other.run, other.files) for other in own)
        and not Redactor.holds_marker([check.run, check.files])
        and not re.search(bound, " ".join([check.run, *check.files.values()]))
    ]
    named = merge_checks(own, kept)[len(own) :]
    suite = before.suite if options.amends else earlier.options.get("suite")
    has_own_suite = options.suite is not None or (brief and brief.suite is not None)
    return options.model_copy(
        update={
            "checks": [*named, *options.checks],
            "protect": [*(p for p in before.protect if p not in options.protect), *options.protect],
            "suite": options.suite if has_own_suite else suite,
        }
    )
