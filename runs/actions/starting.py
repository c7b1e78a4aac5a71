"""Creates a run. Bad input is refused before anything is stored."""

import os
from collections.abc import Sequence
from typing import Any, Literal

from django.db import transaction
from pydantic import ValidationError

from runs.actions.activity import note
from runs.actions.checks import CheckInput, named_checks
from runs.actions.folders import folder_named
from runs.actions.following import result_to_follow, with_checks_of
from runs.actions.path_workers import Workers, checked_workers
from runs.events import StateChanged
from runs.journal.store import write
from runs.lifecycle import State, Status
from runs.models import BriefRevision, Run, new_run_id
from runs.options import RunOptions
from runs.redaction import redactor_for
from runs.requirements import requirements
from runs.runtime import Runtime, Unredacted
from runs.servers import RunToolbox, servers_for
from thinking.goal import clean_goal
from xyglue_core.brief.model import AGENT_TOOL, Brief
from xyglue_core.errors import InputError, describe_invalid
from xyglue_core.mcp.config import McpConfig
from xyglue_core.models.selection import resolve_models
from xyglue_core.proof.protection import Protection
from xyglue_core.tools.in_briefs import check_tools
from xyglue_core.workspace.workspace import inspect_folder


def start_run(
    runtime: Runtime,
    goal: str,
    *,
    folder: str | os.PathLike[str] | None = None,
    checks: CheckInput | Sequence[CheckInput] | None = None,
    protect: str | Sequence[str] | None = None,
    suite: str | Sequence[str] | Literal[False] | None = None,
    brief: Brief | None = None,
    path: str | None = None,
    tools: Sequence[str] | None = None,
    allow: str | Sequence[str] | None = None,
    compare: bool = False,
    workers: Workers | None = None,
    follows: str | None = None,
    follows_path: str | None = None,
    dropped: Sequence[str] | None = None,
    mcp_config: McpConfig | None = None,
    by: str = "",
    for_server: bool = False,
    **settings: Any,
) -> Run:
    """Store a new run, ready for `advance`. `settings` override the runtime's configuration.

    With `dropped`, even empty, it amends the result that it follows. So it does if that failed.
    `by` is whoever asked for it, unless the caller records that in words of its own.
    """
    goal = clean_goal(goal)
    config = runtime.config.changed(**settings)
    config = config.changed(model=resolve_models(config.model, api_key=config.api_key))
    followed = result_to_follow(follows, follows_path, folder)
    earlier = followed.run if followed else None
    has_failed = followed is not None and followed.status != Status.SUCCESS
    try:
        options = RunOptions.model_validate(
            {
                "config": config,
                "checks": named_checks(checks, brief.checks if brief else []),
                "protect": protect,
                "suite": suite,
                "path": path,
                "tools": tools,
                "allow": allow,
                "from_file": brief is not None,
                "follows_path": followed.path if followed else None,
                "amends": has_failed or dropped is not None,
                "dropped": dropped,
                "compare": compare,
                "workers": checked_workers(workers, brief),
            }
        )
        if earlier:
            options = with_checks_of(earlier, options, brief)
        if brief:
            brief = _with_options(brief, goal, options)
    except ValidationError as error:
        raise InputError(describe_invalid(error)) from None
    if options.compare and options.path:
        raise InputError("Comparing runs every path, so it takes no path letter.")
    Protection([*options.protect, *(brief.protect if brief else ())])
    source = earlier.folder if earlier else _checked_folder(folder)
    run_id = new_run_id()
    servers, notes = servers_for(runtime, run_id, source, mcp_config)
    sources = {name: where for name, (where, _) in servers.items()}
    options = options.model_copy(update={"mcp_servers": sources, "mcp_notes": notes})
    _check_tool_names(runtime, options, brief)
    secrets = [secret for _, server in servers.values() for secret in server.secrets()]
    redactor = redactor_for(source, config, secrets=secrets)
    if held := {name: both for name, both in servers.items() if both[0].holder == run_id}:
        runtime.held_servers[run_id] = held
    run = Run(
        id=run_id,
        goal=redactor.text(goal),
        folder=source,
        follows=earlier.pk if earlier else "",
        options=options.model_dump(mode="json"),
        requires=requirements(runtime, options, brief),
        revision=brief.revision if brief else None,
        for_server=for_server,
    )
    given = Unredacted(goal, run.options["checks"], brief)
    run.options["checks"] = redactor.value(given.checks)
    run.options["suite"] = redactor.value(run.options["suite"])
    content = brief.model_dump(mode="json") if brief else None
    stored = redactor.value(content)
    if (run.goal, run.options["checks"], stored) != (goal, given.checks, content):
        runtime.unredacted[run.id] = given
    with transaction.atomic():
        run.save(force_insert=True)
        if brief:
            BriefRevision.objects.create(run=run, revision=brief.revision, content=stored)
        write(run, [StateChanged(previous=None, state=State.CREATED)])
        if by:
            note(by, "Started", run, f"as a follow-up of run {earlier}" if earlier else "")
    return run


def _check_tool_names(runtime: Runtime, options: RunOptions, brief: Brief | None) -> None:
    """A server's own tools are known only once it has started, and are checked in planning."""
    toolbox = RunToolbox(runtime.toolbox, options.mcp_servers)
    try:
        for name in [*(options.tools or ()), *options.allow]:
            if name != AGENT_TOOL:
                toolbox.get(name)
        if brief:
            check_tools(brief, toolbox)
    except InputError as error:
        raise InputError(" ".join([str(error), *options.mcp_notes])) from None


def _with_options(brief: Brief, goal: str, options: RunOptions) -> Brief:
    if options.path:
        brief.path(options.path)
    return Brief.model_validate(
        dict(brief)
        | {
            "goal": goal,
            "checks": [*brief.checks, *options.checks],
            "protect": [*brief.protect, *(p for p in options.protect if p not in brief.protect)],
        }
    )


def _checked_folder(folder: str | os.PathLike[str] | None) -> str:
    if folder is None:
        return ""
    source = folder_named(folder)
    inspect_folder(source)
    return str(source)
