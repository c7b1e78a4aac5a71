"""Which fix to try next: a pattern's, else one that the rules diagnose. Plain values only."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from healing.detector.diagnosis import TRANSIENT, Category
from healing.failure import NEVER_RETRIED, Failure
from healing.fixes.commands import UseUtf8
from healing.fixes.files import MakeExecutable, MakeFolder, UnixLineEnds
from healing.fixes.kinds import AnyFix
from healing.pattern import Entry
from healing.remedy import Remedy
from healing.safety import objection_to_call
from healing.site import Site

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
class Known:
    entry: Entry
    vouched: bool


@dataclass(frozen=True)
class Choice:
    fix: AnyFix
    remedy: Remedy
    # None where the rules diagnosed it.
    pattern: Known | None = None

    @property
    def fix_id(self) -> str:
        return hashlib.sha256(self.fix.model_dump_json().encode()).hexdigest()[:16]


def choose(
    failure: Failure,
    site: Site,
    library: Sequence[Known],
    tried: Collection[str],
    *,
    last_chance: bool = False,
) -> Choice | None:
    """`tried` holds the `fix_id`s that this failure has had. Only waiting is done twice."""
    if failure.category in NEVER_RETRIED or failure.facts.get("denied"):
        return None
    untried = (
        choice
        for choice in _choices(failure, site, library)
        if (choice.remedy.wait or choice.fix_id not in tried) and _is_allowed(choice, failure, site)
    )
    if last_chance and site.step.fallback:
        # Waiting must not use up the heals and leave the author's own alternative untried.
        return min(untried, key=lambda choice: not choice.remedy.change.fallback, default=None)
    return next(untried, None)


def is_for_a_model(failure: Failure, site: Site) -> bool:
    """Whether work on the copy could mend it, and there is evidence to go by."""
    within_reach = failure.outlasts_waiting or failure.category not in _BEYOND_A_MODEL
    if site.is_check:
        return within_reach
    hopeless = failure.silent or failure.retryable or failure.facts.get("denied")
    return within_reach and not (hopeless or site.step.is_for_an_agent)


def _choices(failure: Failure, site: Site, library: Sequence[Known]) -> Iterator[Choice]:
    switched_off = set()
    for known in sorted(library, key=lambda k: (k.entry.fix.turn, -k.entry.confidence)):
        entry = known.entry
        if entry.project not in ("", site.project) or (slots := entry.slots_for(failure)) is None:
            continue
        if entry.status == "disabled":
            switched_off.add(entry.fix.kind)
        elif entry.status == "active" and (remedy := entry.fix.plan(failure, site, slots)):
            yield Choice(entry.fix, remedy, known)
    for fix in _RULES.get(failure.category, []):
        if fix.kind not in switched_off and (remedy := fix.plan(failure, site, {})):
            yield Choice(fix, remedy)


def _is_allowed(choice: Choice, failure: Failure, site: Site) -> bool:
    remedy = choice.remedy
    if site.is_check and remedy.change:
        return False
    if failure.category is Category.TLS and remedy.wait:
        return False
    if not remedy.change.fallback:
        if failure.timed_out and site.may_linger:
            return False
        edited = remedy.change.applied_to(site.step)
        objections = [objection_to_call(step.tool, step.params) for step in (site.step, edited)]
        if objections[1] not in (None, objections[0]):
            return False
    return not any(objection_to_call(action.tool, action.params) for action in remedy.actions)
