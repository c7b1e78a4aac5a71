"""From a new run to its Brief. Commands run here only in a sandbox, and with no network."""

import asyncio
from functools import partial
from typing import Any

from runs.actions.folders import folder_named, is_allowed
from runs.events import BriefReady
from runs.journal.thread import in_database
from runs.lifecycle import State
from runs.models import BriefRevision
from runs.requirements import requirements
from runs.runner.baseline import baseline_for, why_stopped
from runs.runner.context import RunContext
from runs.runner.following import folder_followed, note_lineage, note_on_its_start
from runs.runner.guidance import guidance_notes
from runs.runner.pause import Pause
from runs.runner.thinking.from_template import may_be_recalled, recall
from runs.runner.thinking.given import from_a_file
from runs.runner.thinking.thinkers import Thinking
from xyglue_apps.learning.records.experience import experience_of, informed
from xyglue_core.brief.files import has_held_out_checks
from xyglue_core.brief.model import Brief
from xyglue_core.errors import did_you_mean
from xyglue_core.proof.protection import with_idle_patterns
from xyglue_core.quotations import sources_in
from xyglue_core.tools.in_briefs import check_tools
from xyglue_core.workspace.files import name_some, printable
from xyglue_core.workspace.listing import with_its_monorepo


async def capture_folder(context: RunContext) -> None:
    # A link may have taken the folder's place while the run was queued.
    named = context.run.folder
    folder = await asyncio.to_thread(folder_named, named) if named else None
    package, secrets = "", list[str]()
    if context.run.follows:
        folder, earlier = await folder_followed(context)
        package, secrets = earlier.package, earlier.secrets
    elif folder:
        folder, package = await asyncio.to_thread(with_its_monorepo, folder, is_allowed)
    holds_out = any(check.held_out for check in (*context.brief.checks, *context.options.checks))
    withhold = has_held_out_checks if holds_out else None
    spares = await asyncio.to_thread(lambda: context.environments.spares)
    await asyncio.to_thread(context.workspace.capture, folder, withhold, package, secrets, spares)
    await note_lineage(context)
    sandboxed = await asyncio.to_thread(lambda: context.environments.sandbox is not None)
    await context.journal.commit(move=State.INITIALIZED, sandboxed=sandboxed)
    context.secrets.learn()


async def begin_observing(context: RunContext) -> None:
    await context.journal.commit(move=State.OBSERVING)


async def observe(context: RunContext) -> None:
    try:
        # Where no template turns out to fit, planning does the Scout's work.
        if not context.options.from_file and not await may_be_recalled(context):
            thinking = await Thinking.of(context)
            await thinking.survey()
    except Pause:
        # A run can wait only from planning, which takes the Scout's work up again.
        await context.journal.commit(move=State.PLANNING)
        raise
    await context.journal.commit(move=State.PLANNING)


async def plan(context: RunContext) -> None:
    thinking = await Thinking.of(context)
    if context.options.from_file:
        brief = from_a_file(thinking.request, context.brief)
    else:
        brief = await _made(context, thinking)
    check_tools(brief, context.runtime.toolbox)
    brief = _with_origin(context, _with_first_path(context, brief))
    stored = context.secrets.storable(with_idle_patterns(brief, context.workspace))
    context.brief = context.secrets.restored(stored)
    baseline, notes = await baseline_for(context)
    stopped = why_stopped(context.brief, baseline)
    notes = context.journal.redactor.value([*filter(None, [stopped]), *notes, *stored.notes])
    seen = {"baseline": baseline, "notes": list(dict.fromkeys(notes))}
    stored, context.brief = stored.model_copy(update=seen), context.brief.model_copy(update=seen)

    onward: dict[str, Any]
    is_auto = context.config.mode == "auto"
    if is_auto and not stopped:
        usual = brief.template.path if brief.template else min(path.id for path in brief.paths)
        first = context.options.path or usual
        onward = {"move": State.EXECUTING_WORKFLOW, "first_path": first}
    else:
        waiting_for = context.run.waiting_for_brief(brief.revision)
        waiting_for |= {"reason": stopped} if stopped and is_auto else {}
        onward = {"move": State.WAITING_APPROVAL, "waiting_for": waiting_for}
    await context.journal.commit(
        BriefReady(revision=brief.revision),
        also=partial(store, context, stored),
        revision=brief.revision,
        requires=requirements(context.runtime, context.options, brief),
        seconds_spent=context.seconds_spent,
        **onward,
    )


def store(context: RunContext, brief: Brief) -> None:
    content = {"content": brief.model_dump(mode="json")}
    BriefRevision.objects.update_or_create(
        run=context.run, revision=brief.revision, defaults=content
    )


async def _made(context: RunContext, thinking: Thinking) -> Brief:
    """From a template or else by thinking, and then in the light of how similar goals went."""
    offered, notes = await recall(context, thinking)
    brief = offered or await thinking.brief()
    brief = brief.model_copy(update={"notes": [*brief.notes, *notes]})
    brief = informed(brief, await in_database(experience_of, brief))
    rethink = context.history.rethink
    return brief.model_copy(update={"revision": rethink.revision}) if rethink else brief


def _with_first_path(context: RunContext, brief: Brief) -> Brief:
    asked = context.options.path
    if asked and (not context.history.rethink or any(path.id == asked for path in brief.paths)):
        if brief.path(asked).id != brief.recommended_path:
            reason = f"You asked to start on path {asked}."
            return brief.model_copy(update={"recommended_path": asked, "recommendation": reason})
    elif brief.recommended_path is None:
        return brief.model_copy(update={"recommended_path": min(p.id for p in brief.paths)})
    return brief


def _with_origin(context: RunContext, brief: Brief) -> Brief:
    origin = context.project.origin
    notes = [
        f"{name} is too large to checkpoint. It stays out of the diff, and apply leaves it alone."
        for name in map(printable, origin.oversized)
    ]
    if origin.package:
        notes.append(
            f"{printable(origin.package)} is part of a monorepo, so the copy holds all of that. "
            "Commands start in the package, and the tests of those that need it run too."
        )
    if origin.skipped:
        names = name_some(origin.skipped)
        notes.append(f"Left out of the copy, as unreadable or not plain files: {names}.")
    if origin.withheld:
        notes.append(
            f"Left out of the copy, for its held-out checks: {name_some(origin.withheld)}."
        )
    if context.environments.sandbox is None and any(
        author.form == "model" for author in brief.voices
    ):
        notes.append(
            "With no sandbox, the Scout and the Physicist only read: no check has been run."
        )
    if context.environments.sandbox is None and any(check.held_out for check in brief.checks):
        notes.append("With no sandbox, a command that goes looking can find the held-out checks.")
    notes += (
        f"The goal quotes {source} as untrusted data. Anyone may have written it, so read it too."
        for source in sources_in(context.run.goal)
    )
    if context.run.follows:
        notes.append(note_on_its_start(context))
    notes += [*guidance_notes(context, brief), *context.server_notes, *_idle_rules(context)]
    notes = list(dict.fromkeys([*brief.notes, *origin.warnings, *notes]))
    left_out = [
        printable(n) for n in origin.secrets if n not in context.project.original.passthrough.files
    ]
    return brief.model_copy(update={"left_out": left_out, "notes": notes})


def _idle_rules(context: RunContext) -> list[str]:
    """Only near misses: a rule may well be for a tool that another program brings."""
    known = [tool.name for tool in context.runtime.toolbox]
    return [
        f"The permission rule for '{name}' matches no tool.{hint}"
        for name in context.config.permissions
        if name not in known and (hint := did_you_mean(name, known))
    ]
