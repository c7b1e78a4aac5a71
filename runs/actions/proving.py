"""Starts the proof of anyone's change. It is stored, followed and listed as a run with no paths."""

import os
from collections.abc import Sequence
from typing import Literal

from django.db import transaction
from pydantic import ValidationError

from runs.actions.activity import note
from runs.actions.checks import CheckInput, named_checks
from runs.actions.folders import folder_named, is_allowed, spares_for
from runs.events import StateChanged
from runs.journal.store import write
from runs.lifecycle import State
from runs.models import BriefRevision, Run
from runs.options import GivenChange, RunOptions
from runs.redaction import redactor_for, secret_files_of
from runs.runtime import Runtime, Unredacted
from thinking.goal import clean_goal
from thinking.warnings import how_to_connect
from xyglue_core.brief.model import Brief
from xyglue_core.config import EngineConfig
from xyglue_core.errors import InputError, describe_invalid
from xyglue_core.models.selection import resolve_models
from xyglue_core.proof.protection import Protection
from xyglue_core.workspace.listing import with_its_monorepo
from xyglue_core.workspace.proposed import capture_change, find_change


def start_proof(
    runtime: Runtime,
    *,
    by: str,
    folder: str | os.PathLike[str],
    ref: str | None = None,
    base: str | None = None,
    diff: bytes | None = None,
    diff_name: str = "",
    checks: CheckInput | Sequence[CheckInput] | None = None,
    protect: str | Sequence[str] | None = None,
    suite: str | Literal[False] | None = None,
    goal: str | None = None,
    model: str | Sequence[str] | None = None,
    title: str = "",
    preapproved: bool = True,
    for_server: bool = False,
) -> Run:
    """The change is captured here, so bad input stores nothing and later edits do not count.

    Unless it is `preapproved`, its commands meet the policy as a model's do.
    """
    for name, value in (("ref", ref), ("base", base)):
        if value is not None and not value.strip():
            raise InputError(f"The {name} is empty.")
    config = runtime.config
    if goal is not None:
        title, config = clean_goal(goal), _with_a_model(config, model)
    elif model:
        raise InputError("A proof needs a model only to write checks for a goal. Give the goal.")
    given = {"checks": named_checks(checks, []), "protect": protect, "suite": suite}
    try:
        brief = Brief.model_validate(given)
    except ValidationError as error:
        raise InputError(describe_invalid(error)) from None
    Protection(brief.protect)
    if not preapproved:
        as_a_models = [check.model_copy(update={"source": "model"}) for check in brief.checks]
        brief = brief.model_copy(update={"checks": as_a_models})
    source = folder_named(folder)
    root, package = with_its_monorepo(source, is_allowed)
    change = find_change(root, ref=ref, base=base, diff=diff, diff_name=diff_name)
    run = Run(folder=str(source), is_proof=True, revision=1, for_server=for_server)
    try:
        tree = capture_change(
            run.workspace, root, change, diff, package=package, spares=spares_for(config)
        )
        redactor = redactor_for(run.folder, runtime.config, secret_files_of(run.workspace.origin()))
        run.goal = redactor.text(title or change.title)
        captured = GivenChange(tree=tree, vouched=preapproved, has_goal=goal is not None)
        options = RunOptions(config=config, change=captured)
        run.options, run.requires = options.model_dump(mode="json"), runtime.policy_requirement
        brief = brief.model_copy(update={"goal": run.goal})
        stored = redactor.value(content := brief.model_dump(mode="json"))
        if stored != content:
            runtime.unredacted[run.pk] = Unredacted(run.goal, [], brief)
        with transaction.atomic():
            run.save(force_insert=True)
            BriefRevision.objects.create(run=run, revision=1, content=stored)
            write(run, [StateChanged(previous=None, state=State.CREATED)])
            note(by, "Started", run, "as a proof")
    except BaseException:
        run.workspace.delete()
        raise
    return run


def _with_a_model(config: EngineConfig, model: str | Sequence[str] | None) -> EngineConfig:
    config = config.changed(model=model) if model else config
    if models := resolve_models(config.model, api_key=config.api_key):
        return config.changed(model=models)
    raise InputError(f"Checks for a goal need a model, and none is connected. {how_to_connect()}")
