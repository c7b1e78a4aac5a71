"""Sends a waiting Brief back to be thought about again."""

from collections.abc import Mapping

from django.db import transaction

from runs.actions.activity import note
from runs.actions.steering import options_with_model, waiting_brief
from runs.events import RethinkAsked
from runs.journal.reading import event_of
from runs.journal.store import move
from runs.lifecycle import State, Status
from runs.models import Run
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
    kinds: Mapping[str, str] | None = None,
    model: str | None = None,
    for_server: bool = False,
) -> Run:
    """Leave the run ready for `advance`, which writes the next revision with no template.

    A remark becomes part of the goal, and `kinds` makes constraints physics or habit by name.
    Both hold for every later revision too.
    """
    run, brief = waiting_brief(run_id, revision)
    if run.options["from_file"]:
        raise StateError(
            f"The Brief of run {run} came from a file. Run its goal without the file to think."
        )
    last = run.events.filter(type="rethink_asked").order_by("seq").last()
    earlier = event_of(last) if last else RethinkAsked(revision=0, by=by)
    assert isinstance(earlier, RethinkAsked)
    remarks = [*earlier.remarks, *filter(None, [Redactor.for_run(None, ()).text(remark).strip()])]
    clean_goal("\n".join([run.goal, *remarks]))
    settled = {c.name: c for c in [*earlier.settled, *_settled(brief, kinds or {})]}
    asked = RethinkAsked(
        revision=brief.revision + 1, by=by, remarks=remarks, settled=list(settled.values())
    )
    options = options_with_model(run, model) if model else run.options
    move(run, State.PLANNING, [asked], status=Status.QUEUED, options=options, for_server=for_server)
    note(by, "Asked for a new Brief", run)
    return run


def _settled(brief: Brief, kinds: Mapping[str, str]) -> list[Constraint]:
    known = {constraint.name.casefold(): constraint for constraint in brief.constraints}
    settled = []
    for name, written in kinds.items():
        constraint, kind = known.get(name.strip().casefold()), str(written).strip().lower()
        if constraint is None:
            hint = did_you_mean(name, list(known))
            raise InputError(f"The Brief has no physics or habit named {name!r:.120}.{hint}")
        if kind not in ("physics", "habit"):
            raise InputError(f"'{constraint.name}' can be physics or habit, not {written!r:.40}.")
        if kind != constraint.kind:
            reason = f"You marked it as {'physics' if kind == 'physics' else 'a habit'}."
            # The rules break a habit only if they know what to do instead.
            instead = constraint.alternatives or [f"Do without: {constraint.name}"]
            change = {"kind": kind, "reason": reason, "alternatives": instead * (kind == "habit")}
            settled.append(constraint.model_copy(update=change))
    return settled
