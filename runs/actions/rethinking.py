"""Sends a waiting Brief back to be thought about again."""

from collections.abc import Mapping, Sequence

from django.db import transaction

from runs.actions.activity import note
from runs.actions.control import options_with_model, waiting_brief
from runs.lifecycle import State, Status
from runs.models import Run
from runs.revisions import asked_so_far
from runs.transitions import move
from thinking.goal import clean_goal
from xyglue_core.brief.model import Brief, Constraint
from xyglue_core.errors import InputError, StateError, did_you_mean
from xyglue_core.redaction import Redactor


@transaction.atomic
def rethink(
    run_id: str,
    *,
    by: str,
    revision: int | None = None,
    remark: str = "",
    take_back: Sequence[str] = (),
    kinds: Mapping[str, str] | None = None,
    model: str | None = None,
    for_server: bool = False,
) -> Run:
    """Leave the run ready for `advance`, which writes the next revision with no template.

    A remark becomes part of the goal until it is in `take_back`, and `kinds` makes constraints
    physics or habit by name. Those, and edits of the checks and protected files, hold for every
    later revision too.
    """
    run, brief = waiting_brief(run_id, revision)
    if run.options["from_file"]:
        raise StateError(
            f"The Brief of run {run} came from a file. Run its goal without the file to think."
        )
    earlier = asked_so_far(run, brief)
    said = Redactor.for_run(None, ()).text(remark).strip()
    remarks = [*_without(earlier.remarks, take_back), *filter(None, [said])]
    clean_goal("\n".join([run.goal, *remarks]))
    settled = _settled(brief, earlier.settled, kinds or {})
    anew = {"revision": brief.revision + 1, "by": by, "remarks": remarks, "settled": settled}
    asked = earlier.model_copy(update=anew)
    options = options_with_model(run, model) if model else run.options
    move(run, State.PLANNING, [asked], status=Status.QUEUED, options=options, for_server=for_server)
    note(by, "Asked for a new Brief", run)
    return run


def _without(remarks: Sequence[str], taken_back: Sequence[str]) -> list[str]:
    def plain(text: str) -> str:
        return " ".join(text.casefold().split())

    known = list(map(plain, remarks))
    for text in taken_back:
        if plain(text) not in known:
            hint = did_you_mean(plain(text), known)
            raise InputError(f"There is no remark {text!r:.120} to take back.{hint}")
    return [remark for remark in remarks if plain(remark) not in map(plain, taken_back)]


def _settled(
    brief: Brief, earlier: Sequence[Constraint], kinds: Mapping[str, str]
) -> list[Constraint]:
    known = {constraint.name.casefold(): constraint for constraint in brief.constraints}
    settled = {constraint.name.casefold(): constraint for constraint in earlier}
    for name, written in kinds.items():
        key, kind = name.strip().casefold(), str(written).strip().lower()
        if (constraint := known.get(key)) is None:
            hint = did_you_mean(name, list(known))
            raise InputError(f"The Brief has no physics or habit named {name!r:.120}.{hint}")
        if kind not in ("physics", "habit"):
            raise InputError(f"'{constraint.name}' can be physics or habit, not {written!r:.40}.")
        # One that is flipped back is the Physicist's again, with its own reason.
        if kind != constraint.kind and settled.pop(key, None) is None:
            settled[key] = _flipped(constraint)
    return list(settled.values())


def _flipped(constraint: Constraint) -> Constraint:
    if constraint.kind == "habit":
        kind, marked, instead = "physics", "physics", []
    else:
        # The rules break a habit only if they know what to do instead.
        kind, marked = "habit", "a habit"
        instead = constraint.alternatives or [f"Do without: {constraint.name}"]
    was = f" It was given this reason: {constraint.reason}" if constraint.reason else ""
    reason = f"You marked it as {marked}.{was}"
    return constraint.model_copy(update={"kind": kind, "reason": reason, "alternatives": instead})
