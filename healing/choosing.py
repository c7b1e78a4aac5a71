"""Which fix to try next: a pattern's, else one that the rules diagnose. Plain values only."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from healing.context import FailureContext
from healing.detector.diagnosis import TRANSIENT, Category
from healing.failure import NEVER_RETRIED, Failure
from healing.fixes.commands import UseUtf8
from healing.fixes.files import MakeExecutable, MakeFolder, UnixLineEnds
from healing.fixes.kinds import AnyFix
from healing.pattern import ExportedPattern
from healing.remedy import Remedy
from healing.safety import objection_to_call, objection_to_edit

# These fixes look at the files themselves, so they can do without a wording that they know.
_RULES: dict[Category, list[AnyFix]] = {
    Category.NOT_FOUND: [UnixLineEnds(), MakeFolder()],
    Category.PERMISSION: [MakeExecutable()],
    Category.MISSING_DEPENDENCY: [UnixLineEnds()],
    Category.CODE_ERROR: [UnixLineEnds()],
    Category.ENCODING: [UnixLineEnds(), UseUtf8()],
}
_BEYOND_A_MODEL = {*NEVER_RETRIED, *TRANSIENT, Category.TLS}


@dataclass(frozen=True)
class KnownPattern:
    entry: ExportedPattern
    preapproved: bool


@dataclass(frozen=True)
class FixChoice:
    fix: AnyFix
    remedy: Remedy
    # None where the rules diagnosed it.
    pattern: KnownPattern | None = None

    @property
    def fix_id(self) -> str:
        return hashlib.sha256(self.fix.model_dump_json().encode()).hexdigest()[:16]


def choose(
    failure: Failure,
    context: FailureContext,
    library: Sequence[KnownPattern],
    tried: Collection[str],
    *,
    last_chance: bool = False,
) -> FixChoice | None:
    """`tried` holds the `fix_id`s that this failure has had. Only waiting is done twice."""
    if failure.category in NEVER_RETRIED or failure.facts.get("denied"):
        return None
    untried = (
        choice
        for choice in _choices(failure, context, library)
        if (choice.remedy.wait or choice.fix_id not in tried)
        and _is_allowed(choice, failure, context)
    )
    if last_chance and context.step.fallback:
        # Waiting must not use up the heals and leave the author's own alternative untried.
        return min(untried, key=lambda choice: not choice.remedy.change.fallback, default=None)
    return next(untried, None)


def is_for_a_model(failure: Failure, context: FailureContext) -> bool:
    """Whether work on the copy could fix it, and there is evidence to go by."""
    within_reach = failure.outlasts_waiting or failure.category not in _BEYOND_A_MODEL
    if context.is_check:
        return within_reach
    hopeless = failure.silent or failure.retryable or failure.facts.get("denied")
    return within_reach and not (hopeless or context.step.is_for_an_agent)


def _choices(
    failure: Failure, context: FailureContext, library: Sequence[KnownPattern]
) -> Iterator[FixChoice]:
    switched_off = set()
    for known in sorted(library, key=lambda k: (k.entry.fix.turn, -k.entry.confidence)):
        entry = known.entry
        if (
            entry.project not in ("", context.project)
            or (slots := entry.slots_for(failure)) is None
        ):
            continue
        if entry.status == "disabled":
            switched_off.add(entry.fix.kind)
        elif entry.status == "active" and (remedy := entry.fix.plan(failure, context, slots)):
            yield FixChoice(entry.fix, remedy, known)
    for fix in _RULES.get(failure.category, []):
        if fix.kind not in switched_off and (remedy := fix.plan(failure, context, {})):
            yield FixChoice(fix, remedy)


def _is_allowed(choice: FixChoice, failure: Failure, context: FailureContext) -> bool:
    remedy = choice.remedy
    if context.is_check and remedy.change:
        return False
    if failure.category is Category.TLS and remedy.wait:
        return False
    if not remedy.change.fallback:
        if failure.timed_out and context.may_linger:
            return False
        edited = remedy.change.applied_to(context.step)
        if context.command and objection_to_edit(context.command, str(edited.params["command"])):
            return False
    return not any(objection_to_call(action.tool, action.params) for action in remedy.actions)
