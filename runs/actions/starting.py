"""Creates a run. Bad input is refused before anything is stored."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from django.db import transaction
from pydantic import ValidationError

from runs.actions.activity import note
from runs.actions.folders import folder_named
from runs.actions.results import attempt_of
from runs.actions.workers import Workers, checked_workers
from runs.events import StateChanged
from runs.host import Host, Unredacted, server_requirement, tool_requirement
from runs.journal.reading import brief_of, find_run
from runs.journal.store import write
from runs.lifecycle import State, Status
from runs.models import Attempt, BriefRevision, Run, new_run_id
from runs.options import RunOptions
from runs.servers import RunToolbox, servers_for, tools_called
from thinking.agents import merge_checks
from thinking.goal import clean_goal
from xyglue_core.brief.model import AGENT_TOOL, Brief, Check
from xyglue_core.brief.tools import check_tools
from xyglue_core.config import EngineConfig
from xyglue_core.errors import InputError, StateError, describe_invalid
from xyglue_core.mcp.config import McpConfig
from xyglue_core.mcp.names import server_of
from xyglue_core.models.registry import resolve_models
from xyglue_core.project.paths import seen_from
from xyglue_core.proof.protection import protect_spec
from xyglue_core.redaction import Redactor
from xyglue_core.secret_files import is_secret_file
from xyglue_core.workspace.workspace import Origin, inspect_folder

CheckInput = str | Mapping[str, Any] | Check


def start_run(
    host: Host,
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
    """Store a new run, ready for `advance`. `settings` override the host's configuration.

    With `dropped`, even empty, it amends the result that it follows. So it does if that failed.
    `by` is whoever asked for it, unless the caller records that in words of its own.
    """
    goal = clean_goal(goal)
    config = host.config.changed(**settings)
    config = config.changed(model=resolve_models(config.model, api_key=config.api_key))
    followed = _result_to_follow(follows, follows_path, folder)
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
            options = _keeping_from(earlier, options, brief)
        if brief:
            brief = _with_options(brief, goal, options)
    except ValidationError as error:
        raise InputError(describe_invalid(error)) from None
    if options.compare and options.path:
        raise InputError("Comparing runs every path, so it takes no path letter.")
    protect_spec([*options.protect, *(brief.protect if brief else ())])
    source = earlier.folder if earlier else _checked_folder(folder)
    run_id = new_run_id()
    servers, notes = servers_for(host, run_id, source, mcp_config)
    sources = {name: where for name, (where, _) in servers.items()}
    options = options.model_copy(update={"mcp_servers": sources, "mcp_notes": notes})
    _check_tool_names(host, options, brief)
    secrets = [secret for _, server in servers.values() for secret in server.secrets()]
    redactor = redactor_for(source, config, secrets=secrets)
    if held := {name: both for name, both in servers.items() if both[0].holder == run_id}:
        host.held_servers[run_id] = held
    run = Run(
        id=run_id,
        goal=redactor.text(goal),
        folder=source,
        follows=earlier.pk if earlier else "",
        options=options.model_dump(mode="json"),
        requires=requirements(host, options, brief),
        revision=brief.revision if brief else None,
        for_server=for_server,
    )
    given = Unredacted(goal, run.options["checks"], brief)
    run.options["checks"] = redactor.value(given.checks)
    run.options["suite"] = redactor.value(run.options["suite"])
    content = brief.model_dump(mode="json") if brief else None
    stored = redactor.value(content)
    if (run.goal, run.options["checks"], stored) != (goal, given.checks, content):
        host.unredacted[run.id] = given
    with transaction.atomic():
        run.save(force_insert=True)
        if brief:
            BriefRevision.objects.create(run=run, revision=brief.revision, content=stored)
        write(run, [StateChanged(previous=None, state=State.CREATED)])
        if by:
            note(by, "Started", run, f"as a follow-up of run {earlier}" if earlier else "")
    return run


def requirements(host: Host, options: RunOptions, brief: Brief | None) -> list[str]:
    """What a process must provide to carry the run on; less, once the Brief shows what is used."""
    needed = tools_called(brief) if brief else {AGENT_TOOL}
    needs_all = AGENT_TOOL in needed and options.tools is None
    if AGENT_TOOL in needed:
        needed |= set(options.tools or ())
    held = [name for name, source in options.mcp_servers.items() if source.holder]
    return [
        *(tool_requirement(name) for name in host.own_tools if needs_all or name in needed),
        *(server_requirement(name) for name in held if needs_all or name in map(server_of, needed)),
        *host.policy_requirement,
    ]


def _check_tool_names(host: Host, options: RunOptions, brief: Brief | None) -> None:
    """A server's own tools are known only once it has started, and are checked in planning."""
    toolbox = RunToolbox(host.toolbox, options.mcp_servers)
    try:
        for name in [*(options.tools or ()), *options.allow]:
            if name != AGENT_TOOL:
                toolbox.get(name)
        if brief:
            check_tools(brief, toolbox)
    except InputError as error:
        raise InputError(" ".join([str(error), *options.mcp_notes])) from None


def named_checks(given: Any, others: Iterable[Check]) -> Any:
    """A bare command becomes a check named after it."""
    if isinstance(given, str | Mapping | Check):
        given = [given]
    if not isinstance(given, Sequence):
        return given
    taken = {check.name for check in others}
    checks = []
    for check in given:
        if isinstance(check, str):
            check = {"run": check}
        if isinstance(check, Mapping) and "name" not in check:
            name = stem = " ".join(str(check.get("run", "")).split())[:200] or "check"
            for number in range(2, len(taken) + 3):
                name = f"{stem} ({number})" if name in taken else name
            check = {**check, "name": name}
            taken.add(name)
        checks.append(check)
    return checks


def _keeping_from(earlier: Run, options: RunOptions, brief: Brief | None) -> RunOptions:
    """A follow-up must not undo the work that it follows, so it faces that work's checks too."""
    before = brief_of(earlier) or Brief()
    own = [*(brief.checks if brief else ()), *options.checks]
    # These judge one run's answer, or compare with where it began.
    bound = "XYGLUE_ANSWER" if options.amends else "XYGLUE_(ANSWER|START)"
    kept = [
        check
        for check in before.checks
        if all((check.run, check.files) != (other.run, other.files) for other in own)
        and not Redactor.holds_marker([check.run, check.files])
        and not re.search(bound, " ".join([check.run, *check.files.values()]))
    ]
    named = merge_checks(own, kept)[len(own) :]
    suite = before.suite if options.amends else earlier.options.get("suite")
    has_own_suite = options.suite is not None or (brief and brief.suite is not None)
    return options.model_copy(
        update={
            "checks": [*named, *options.checks],
            "protect": [*(p for p in before.protect if p not in options.protect), *options.protect],
            "suite": options.suite if has_own_suite else suite,
        }
    )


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


def redactor_for(
    folder: str, config: EngineConfig, found: Sequence[str] = (), secrets: Iterable[str] = ()
) -> Redactor:
    """Knows the secret files at the top of the folder, and those that a capture `found`."""
    top = [file.name for file in Path(folder).glob("*")] if folder else []
    secret_files = sorted({*filter(is_secret_file, top), *found})
    return Redactor.for_run(
        Path(folder), secret_files, extra=filter(None, [config.api_key, *secrets])
    )


def secret_files_of(origin: Origin) -> list[str]:
    """As seen from the run's own folder, which in a monorepo is not the captured one."""
    return [seen_from(origin.package, name) for name in origin.secrets]


def _checked_folder(folder: str | os.PathLike[str] | None) -> str:
    if folder is None:
        return ""
    source = folder_named(folder)
    inspect_folder(source)
    return str(source)


def _result_to_follow(reference: str | None, path: str | None, folder: object) -> Attempt | None:
    if reference is None:
        if path is not None:
            raise InputError("A path to start from goes with a run to follow.")
        return None
    if folder is not None:
        raise InputError("A follow-up starts from a run's result, so it takes no folder.")
    return attempt_to_follow(find_run(reference), path)


def attempt_to_follow(earlier: Run, path: str | None) -> Attempt:
    """By default the one that the user has taken."""
    if earlier.is_proof:
        raise StateError(f"{earlier} is a proof, and has no result of its own to start from.")
    if not earlier.has_a_result:
        raise StateError(f"Run {earlier} has no result to start from: it is {earlier.status}.")
    if earlier.pruned:
        raise StateError(
            f"The working copy of run {earlier} was removed. Apply its result, and start from "
            "that folder."
        )
    if earlier.folder:
        # The folders that runs may use can have changed since.
        folder_named(earlier.folder)
    return attempt_of(earlier, path or earlier.path_taken)
