"""What a run takes from its folder's guidance and from memory."""

from collections.abc import Iterator
from contextlib import suppress
from typing import get_args

from runs.journal.thread import in_database
from runs.runner.context import RunContext
from xyglue_apps.learning.memory.entries import SCOUT
from xyglue_apps.learning.memory.recall import MemoryView
from xyglue_core.brief.model import Brief, RecalledMemory, Role
from xyglue_core.errors import InputError
from xyglue_core.guidance.folder import Guidance
from xyglue_core.guidance.roles import ProjectRole


def guidance_of(context: RunContext) -> Guidance:
    """As it was when the run began, so that no step can rewrite what later ones are told."""
    workspace = context.workspace
    return Guidance(workspace.start_folder, context.journal.redactor.text, workspace.origin_path)


async def remembered(context: RunContext) -> list[RecalledMemory]:
    entries = await in_database(MemoryView(SCOUT, context.run.pk, context.run.folder).entries)
    redact = context.journal.redactor.text
    return [RecalledMemory(id=e.pk, scope=e.scope, text=redact(e.text)) for e in entries]


def thinking_roles(guidance: Guidance) -> dict[Role, ProjectRole]:
    """A faulty one is left out here, and named by `guidance_notes`."""
    roles = {}
    for name in get_args(Role):
        with suppress(InputError):
            if role := guidance.role_if_any(name):
                roles[name] = role
    return roles


def step_roles(guidance: Guidance, brief: Brief) -> list[ProjectRole]:
    """An InputError, naming the step, for a role that is missing or faulty."""
    roles = []
    for path in brief.paths:
        for step in path.steps:
            try:
                uses = filter(None, [step, step.fallback])
                roles += [guidance.role(use.role) for use in uses if use.role]
            except InputError as error:
                raise InputError(f"Path {path.id}, step '{step.id}': {error}") from None
    return roles


def guidance_notes(context: RunContext, brief: Brief) -> Iterator[str]:
    """Whatever the folder asked for and did not get."""
    guidance = guidance_of(context)
    yield from guidance.problems
    used = step_roles(guidance, brief)
    for author in [] if context.options.from_file else brief.voices:
        try:
            role = guidance.role_if_any(author.role)
        except InputError as error:
            yield f"Not used: {error}"
            continue
        if role and author.form == "rules":
            yield f"{role.file} had no effect: a role guides a model, and the rules answered."
        elif role and brief.template:
            yield f"{role.file} was not asked, since a template supplied this Brief."
        elif role:
            used.append(role)
    yield from filter(None, (role.refusal(context.models.specs) for role in used))
