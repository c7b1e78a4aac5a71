"""A person's own changes to a Brief that waits for approval."""

from collections.abc import Sequence
from typing import Any, TypeVar

from django.db import transaction

from runs.actions.activity import note
from runs.actions.control import options_with_model, waiting_brief
from runs.events import BriefEdited, BriefReady, Notice
from runs.journal.store import write
from runs.models import BriefRevision, Run
from runs.options import RunOptions
from runs.redaction import redactor_for
from runs.requirements import requirements
from runs.revisions import revision_of
from runs.runtime import Runtime, Unredacted
from runs.servers import RunToolbox, read_listings, secrets_of
from xyglue_core.brief.files import brief_from_data
from xyglue_core.brief.model import Brief, Check, Path
from xyglue_core.proof.outlook import baseline_after_an_edit
from xyglue_core.proof.protection import Protection, with_idle_patterns
from xyglue_core.tools.in_briefs import check_tools
from xyglue_core.tools.toolbox import Toolbox

Edited = TypeVar("Edited", Path, Check)


@transaction.atomic
def edit_brief(
    run_id: str,
    runtime: Runtime,
    *,
    revision: int | None,
    by: str,
    checks: Sequence[Any] | None = None,
    paths: Sequence[Any] | None = None,
    protect: Sequence[str] | None = None,
) -> Run:
    """Replace these parts, given in the form of a Brief file. A change makes a new revision."""
    run, before = waiting_brief(run_id, revision)
    parts = {"checks": checks, "paths": paths, "protect": protect}
    given = {name: part for name, part in parts.items() if part is not None}
    edited = brief_from_data(before.model_dump(mode="json") | given | {"recommended_path": None})
    if (edited.checks, edited.paths, edited.protect) == (
        before.checks,
        before.paths,
        before.protect,
    ):
        return run
    options = RunOptions.model_validate(run.options)
    _check(
        edited,
        before,
        RunToolbox(runtime.toolbox, options.mcp_servers, read_listings(run.workspace)),
    )
    brief = with_idle_patterns(_as_the_users(edited, before), run.workspace)
    return _revise(run, runtime, brief, BriefEdited(revision=brief.revision, by=by))


@transaction.atomic
def restore_brief(run_id: str, runtime: Runtime, *, to: int, revision: int | None, by: str) -> Run:
    """Make the next revision a copy of revision `to`. What was asked since then holds no more."""
    run, current = waiting_brief(run_id, revision)
    earlier, number = revision_of(run, to), current.revision + 1
    if to == current.revision:
        return run
    kept = runtime.unredacted.get(run.pk)
    if kept and kept.brief and kept.brief.revision == to:
        earlier = earlier.model_copy(
            update={"checks": kept.brief.checks, "paths": kept.brief.paths}
        )
    brief = earlier.model_copy(update={"revision": number})
    return _revise(run, runtime, brief, BriefEdited(revision=number, by=by, restores=to))


def _revise(run: Run, runtime: Runtime, brief: Brief, edited: BriefEdited) -> Run:
    options = RunOptions.model_validate(run.options)
    content = brief.model_dump(mode="json")
    stored = redactor_for(
        run.folder, runtime.config, secrets=secrets_of(run, options, runtime)
    ).value(content)
    if stored != content:
        kept = runtime.unredacted.get(run.pk) or Unredacted(run.goal, run.options["checks"], None)
        runtime.unredacted[run.pk] = Unredacted(kept.goal, kept.checks, brief)
    BriefRevision.objects.create(run=run, revision=brief.revision, content=stored)
    write(
        run,
        [edited, BriefReady(revision=brief.revision)],
        revision=brief.revision,
        waiting_for=run.waiting_for_brief(brief.revision),
        requires=sorted({*run.requires, *requirements(runtime, options, brief)}),
    )
    what = f"Went back to revision {edited.restores}" if edited.restores else "Edited the Brief"
    note(edited.by, what, run, f"as revision {brief.revision}")
    return run


@transaction.atomic
def choose_model(run_id: str, model: str, *, by: str, revision: int | None = None) -> Run:
    """Set the model that the Brief's `agent` steps will use, without thinking again."""
    run, _ = waiting_brief(run_id, revision)
    options = options_with_model(run, model)
    chosen = ", ".join(options["config"]["model"])
    write(run, [Notice(text=f"{by} chose the model {chosen}.")], options=options)
    note(by, "Chose the model", run, chosen)
    return run


def _check(edited: Brief, before: Brief, toolbox: Toolbox) -> None:
    """Only new steps are held to this process's tools; the others may be a script's own."""
    Protection(edited.protect)
    known = [step for path in before.paths for step in path.steps]
    new = [
        path.model_copy(update={"steps": [step for step in path.steps if step not in known]})
        for path in edited.paths
    ]
    check_tools(edited.model_copy(update={"paths": new}), toolbox)


def _as_the_users(edited: Brief, before: Brief) -> Brief:
    """What was changed is no longer a template's or a playbook's, and earns neither any credit."""

    def owned(part: Edited, originals: Sequence[Edited]) -> Edited:
        return part if part in originals else part.model_copy(update={"source": "user"})

    paths = [
        path if path in before.paths else owned(path, before.paths).without_its_record()
        for path in edited.paths
    ]
    letters = [path.id for path in edited.paths]
    still_there = before.recommended_path in letters
    # The reason for it was given of other steps.
    is_as_advised = any(p.id == before.recommended_path and p in before.paths for p in paths)
    return edited.model_copy(
        update={
            "revision": before.revision + 1,
            "template": None,
            "playbook": None,
            "baseline": baseline_after_an_edit(edited, before),
            "paths": paths,
            "checks": [owned(check, before.checks) for check in edited.checks],
            "recommended_path": before.recommended_path if still_there else min(letters),
            "recommendation": before.recommendation if is_as_advised else "",
        }
    )
