"""Supplies a returning goal's Brief from its template, with no call to a model."""

import asyncio
from pathlib import Path

from runs.journal.thread import in_database
from runs.learning.identity import playbook_edition, stack_of
from runs.runner.context import RunContext
from runs.runner.guidance import guidance_of, step_roles
from runs.runner.thinking.given import recalled_for, with_suite_and_warnings
from runs.runner.thinking.thinkers import Thinking
from thinking.recalling import with_physics
from xyglue_apps.learning.library.matching import TemplateMatch, is_known, offers_for
from xyglue_apps.learning.template_specs.files import suits
from xyglue_apps.learning.template_specs.spec import TemplateSpec
from xyglue_core.brief.model import AGENT_TOOL, PATH_IDS, Brief
from xyglue_core.errors import InputError
from xyglue_core.tools.in_briefs import check_tools


async def may_be_recalled(context: RunContext) -> bool:
    goal = context.run.goal
    # What a follow-up's goal means depends on the run before it.
    if (
        context.history.rethink
        or context.run.follows
        or context.journal.redactor.holds_marker(goal)
    ):
        return False
    return await in_database(is_known, goal)


async def recall(context: RunContext, thinking: Thinking) -> tuple[Brief | None, list[str]]:
    """The Brief, or else a note on any template that memory or a pattern kept from serving."""
    if not await may_be_recalled(context):
        return None, []
    stack = await asyncio.to_thread(stack_of, context.workspace.start_folder)
    memory = sorted(each.entry.text for each in recalled_for(thinking.request)[0])
    offers = await in_database(offers_for, context.run.goal, stack, context.options.path, memory)
    notes = []
    for offer in offers:
        if fix := await in_database(_withdrawn_fix, offer):
            notes.append(f"Template {offer.use.id} is not used: it holds {fix}.")
        elif brief := await _brief_from(offer, context, thinking):
            advice = {"recommended_path": offer.use.path, "recommendation": _reason(offer)}
            return brief.model_copy(update={"template": offer.use, **advice}), []
    others = [] if offers else await in_database(offers_for, context.run.goal, stack)
    return None, notes + [
        f"Template {other.use.id} is not used: it worked under other memory than this run recalls."
        for other in others[:1]
    ]


def _withdrawn_fix(offer: TemplateMatch) -> str:
    if not offer.patterns:
        return ""
    # A run in which nothing fails should not pay for loading the fixes.
    from healing.library.curation import withdrawn_fix

    return withdrawn_fix(offer.patterns)


async def _brief_from(
    offer: TemplateMatch, context: RunContext, thinking: Thinking
) -> Brief | None:
    if offer.spec.playbook:
        return _if_the_same_path(offer, await thinking.by_rules(), context.workspace.start_folder)
    spec = offer.spec.filled(context.run.goal)
    if spec is None or not _honours_the_request(spec, context):
        return None
    # An earlier run that did without the suite does not decide that for this one.
    brief = _with_memory(spec.brief, thinking).model_copy(update={"suite": None})
    if not await asyncio.to_thread(suits, brief, offer.files, context.workspace.start_folder):
        return None
    brief = await _with_fall_through(brief, context, thinking)
    if context.options.path not in (None, *(path.id for path in brief.paths)):
        return None
    return with_suite_and_warnings(
        thinking.request, brief, replayed=offer.use.path if offer.use.promoted else None
    )


def _with_memory(brief: Brief, thinking: Thinking) -> Brief:
    recalled, notes = recalled_for(thinking.request)
    entries, constraints = [e.entry for e in recalled], with_physics(recalled, brief.constraints)
    return brief.model_copy(
        update={"recalled": entries, "constraints": constraints, "notes": notes}
    )


def _if_the_same_path(offer: TemplateMatch, written: Brief, folder: Path) -> Brief | None:
    """A playbook writes each goal's files anew. It is the template if the outline is the same."""
    letter = offer.use.path
    if all(path.id != letter for path in written.paths):
        return None
    spec = TemplateSpec(
        written, letter, offer.spec.stack, playbook_edition(written, letter, folder)
    )
    return written if spec.fingerprint == offer.fingerprint else None


def _honours_the_request(spec: TemplateSpec, context: RunContext) -> bool:
    """A check, a protected file or a tool that the template lacks makes this another job."""
    brief, options = spec.brief, context.options
    anonymous = {"name", "source"}
    checks = [check.model_dump(exclude=anonymous) for check in brief.checks]
    called = {step.tool for step in spec.path.steps}
    offered = {AGENT_TOOL, *(tool.name for tool in context.offered_tools())}
    try:
        check_tools(brief, context.runtime.toolbox)
        step_roles(guidance_of(context), brief)
    except InputError:
        return False
    return (
        all(check.model_dump(exclude=anonymous) in checks for check in options.checks)
        and set(options.protect) <= set(brief.protect)
        and called <= offered
        and (AGENT_TOOL in called or set(options.tools or ()) <= called)
    )


async def _with_fall_through(brief: Brief, context: RunContext, thinking: Thinking) -> Brief:
    """A template from a Brief file may have one path. The rules add others for a model to try."""
    missing = set(PATH_IDS) - {path.id for path in brief.paths}
    if not missing or not context.models.specs:
        return brief
    more = [p for p in (await thinking.by_rules()).paths if p.id in missing and p.needs_model]
    return brief.model_copy(update={"paths": sorted([*brief.paths, *more], key=lambda p: p.id)})


def _reason(offer: TemplateMatch) -> str:
    if offer.use.promoted:
        return "This path is proven for this goal. Its checks run afresh all the same."
    if not offer.use.streak:
        return "This path is a template's, and unproven: it has no verified run to its credit now."
    return "This path has worked for this goal before, and each verified run adds to its proof."
