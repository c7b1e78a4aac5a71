"""What the agents are asked: the goal, with all that a person has said and edited since."""

from runs.playbooks import playbook_folders, project_trust
from runs.revisions import check_digest
from runs.runner.context import RunContext
from runs.runner.following import earlier_work
from runs.runner.guidance import remembered
from thinking.agents import Analysis, Request
from xyglue_core.brief.model import Check, Constraint


async def request_of(context: RunContext) -> Request:
    memory, earlier = await remembered(context), await earlier_work(context)
    options, kept, rethink = context.options, context.secrets.kept, context.history.rethink
    # A person who marks a recalled entry as a habit waives it for this run.
    waived = {c.name.casefold() for c in settled_in(context) if c.kind == "habit"}
    goal = kept.goal if kept else context.run.goal
    checks = [Check.model_validate(c) for c in kept.checks] if kept else options.checks
    given = context.brief if context.run.is_proof else options
    protect = given.protect
    if rethink and (own := rethink.own):
        checks = [c for c in context.brief.checks if _digest(context, c) in own.checks]
        protect = own.protect
    return Request(
        goal="\n".join([goal, *(rethink.remarks if rethink else ())]),
        folder=context.workspace.start_folder,
        divergence=context.config.divergence,
        names=dict(context.config.agents),  # type: ignore[arg-type]
        checks=given.checks if context.run.is_proof else checks,
        protect=protect,
        suite=given.suite,
        suite_found=context.project.suite_found,
        tools={tool.name: tool for tool in context.offered_tools()},
        requested_tools=options.tools or (),
        has_model=context.models.has_a_worker,
        playbook_folders=playbook_folders(),
        trust=project_trust(context.run.folder),
        memory=[entry for entry in memory if entry.text.casefold() not in waived],
        earlier=earlier,
        needs_every_path=options.compare or options.path in ("A", "B") or bool(waived),
        is_blind=context.run.is_proof,
    )


def settled_in(context: RunContext) -> list[Constraint]:
    """The constraints that a person has made physics or habit."""
    return context.history.rethink.settled if context.history.rethink else []


def less_what_was_removed(context: RunContext, analysis: Analysis) -> Analysis:
    own = context.history.rethink.own if context.history.rethink else None
    if own is None:
        return analysis
    notes = list(analysis.notes)
    if own.had_steps:
        notes.append(
            "The paths are new, so the steps that you edited are only in revision "
            f"{context.brief.revision}."
        )
    checks = [c for c in analysis.checks if _digest(context, c) not in own.removed_checks]
    protect = [line for line in analysis.protect if line not in own.removed_protect]
    return analysis.model_copy(update={"checks": checks, "protect": protect, "notes": notes})


def _digest(context: RunContext, check: Check) -> str:
    """As it is stored, which is without its secrets."""
    stored = context.journal.redactor.value(check.model_dump(mode="json"))
    return check_digest(Check.model_validate(stored))
