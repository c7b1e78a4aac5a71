"""Sets the capture up for the project's tests, before anything else runs in a copy of it."""

import asyncio
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from django.conf import settings

from runs.events import BASELINE, ProofProgressed
from runs.runner import permissions
from runs.runner.context import RunContext
from runs.runner.unattended import why_not_unattended
from xyglue_core.brief.model import Check
from xyglue_core.environment.environment import Environment
from xyglue_core.environment.toolchains import find_toolchains
from xyglue_core.known_secrets import index_secrets
from xyglue_core.project.folder import Folder
from xyglue_core.project.paths import seen_from
from xyglue_core.project.requirements import ecosystem_of
from xyglue_core.project.setup_plan import Install, plan_setup
from xyglue_core.project.task_runners import RECIPE_FILES
from xyglue_core.project.workspace_tests import run_in
from xyglue_core.proof.baselines import digest, given_to_commands, installed_packages
from xyglue_core.proof.dependencies import INSTALL_SECONDS
from xyglue_core.proof.suite import as_commands
from xyglue_core.proof.wording import error_in
from xyglue_core.trust.settings import FILE
from xyglue_core.workspace.install_cache import like_those_read
from xyglue_core.workspace.installed import Installed
from xyglue_core.workspace.origin import Layout
from xyglue_core.workspace.patch import Patch

_COPY = "setup"
_ALSO_DECIDE = (
    *("pom.xml", ".gradle", ".gradle.kts", ".versions.toml", "go.work", "tox.ini", "noxfile.py"),
    *(".npmrc", ".yarnrc.yml", ".python-version", ".nvmrc", ".patch"),
)


class _NotYet(Exception):
    """It has to wait for approval."""


class _Failed(Exception):
    pass


async def set_up(context: RunContext, checks: Sequence[Check], *, preapproved: bool | None) -> bool:
    """False if it must wait for approval, before which `preapproved` is None. May raise Pause."""
    await asyncio.to_thread(
        context.workspace.make_room_for, context.project.original.passthrough.files
    )
    # Where making the tests run is the goal, the old code must be seen as it is.
    if context.attempts or any(check.proves_setup for check in checks):
        return True
    if preapproved is None and context.setup_waits:
        return False
    installs = await asyncio.to_thread(installs_of, context)
    commands = [install.command for install in installs]
    if commands == context.project.origin.set_up_with:
        return True
    notes, failures = [], []
    for install in installs:
        try:
            notes.append(await _carry_out(context, install, preapproved))
        except _NotYet:
            context.setup_waits = True
            return False
        except _Failed as failure:
            failures.append(context.journal.redactor.text(str(failure)))
    done = {"setup_notes": [*filter(None, notes)], "setup_failures": failures}
    origin = context.project.origin.model_copy(update={"set_up_with": commands, **done})
    await asyncio.to_thread(Layout(context.workspace.root).save_origin, origin)
    return True


def installs_of(context: RunContext) -> list[Install]:
    origin, found = context.project.origin, context.project.original.found
    if found.settings.setup is not None:
        commands = (
            run_in(found.place, origin.package, c) for c in as_commands(found.settings.setup)
        )
        command = " && ".join(f"({command}\n)" for command in commands)
        return [Install(command, f"the `setup` of {FILE}", runs_scripts=True)] if command else []
    if not context.config.setup or not origin.file_count:
        return []
    present = {folder.path for folder in origin.dependency_folders} - set(origin.provided)
    present |= {".venv"} if origin.python else set()
    users = context.project.original.root
    return plan_setup(Folder(context.workspace.origin_path), origin.package, present, users)


def rebuilds(context: RunContext, patch: Patch) -> list[Check]:
    """For changed code, each install again whose scripts made something from the old."""
    origin, own = context.project.origin, context.project.settings
    # A changed manifest has an install of its own.
    code = {path for path in patch.files if not ecosystem_of(path)}
    outdated = {command for command, built in origin.built.items() if built}
    for command, read in origin.read_by_setup.items():
        if not code.isdisjoint(read) or like_those_read(filter(patch.is_new, code), read):
            outdated.add(command)
    checks = []
    for install in installs_of(context) if outdated else ():
        if install.runs_scripts and install.command in outdated:
            built = origin.built[install.command]
            stale = [seen_from(origin.package, path) for path in built if path in origin.provided]
            check = Check(
                name=f"setup of {FILE}" if own.setup else f"build by {install.title}",
                run=f"{shlex.join(['rm', '-rf', '--', *stale])} && {install.command}",
                network=(own.setup and own.network) or "packages",
                timeout=INSTALL_SECONDS,
                source="project",
            )
            checks.append(check)
    return checks


def setup_notes(context: RunContext, is_done: bool) -> list[str]:
    origin = context.project.origin
    waiting = [] if is_done else installs_of(context)
    return [
        *context.project.original.notes,
        *filter(None, [origin.python]),
        *origin.setup_failures,
        *origin.setup_notes,
        *(
            f"Once you approve, the copy is set up with {install.title} unless it has what it "
            "needs. Until then no check or test is run."
            for install in waiting
        ),
    ]


async def _carry_out(context: RunContext, install: Install, preapproved: bool | None) -> str:
    """What the Brief says of it, unless it had nothing to do."""
    workspace, is_the_users = context.workspace, context.project.settings.setup is not None
    installed = await asyncio.to_thread(_installed, context, install, is_the_users)
    add_to_capture = partial(
        installed.add_to_capture, install.command, link=context.environments.spares is not None
    )
    if installed.exists():
        await asyncio.to_thread(add_to_capture)
        return f"The copy has what {install.title} installed on an earlier run, from the same lock."
    copy = workspace.copy(_COPY)
    offline = context.environments.of(copy).allowing(False, INSTALL_SECONDS)
    own_network = context.project.settings.network if is_the_users else False
    online = replace(offline.allowing(own_network or "packages"), fetches=True)
    tries = [(install.offline, offline)] if install.offline else []
    try:
        for command, environment in (*tries, (install.command, online)):
            if refusal := _why_refused(context, command, environment, preapproved, is_the_users):
                raise (
                    _NotYet
                    if preapproved is None
                    else _Failed(f"The copy was not set up. {refusal}")
                )
            if environment is online:
                text = f"Setting the copy up with {install.title}."
                context.journal.note(ProofProgressed(path=BASELINE, text=text))
            await asyncio.to_thread(copy.clone)
            if environment is online or install.runs_scripts:
                await asyncio.to_thread(installed.watch, copy)
            result = await environment.run(command)
            if result.ok:
                await asyncio.to_thread(
                    installed.keep,
                    copy,
                    with_the_captured=is_the_users,
                    builds=install.runs_scripts,
                )
                await asyncio.to_thread(add_to_capture)
                was_needed = environment is online or installed.exists()
                return f"The copy was set up with {install.title}." if was_needed else ""
    finally:
        await asyncio.to_thread(copy.remove)
    refused = [
        line.strip("[]") for line in result.output.splitlines() if line.startswith("[XYGLUE")
    ]
    why = "It timed out." if result.timed_out else " ".join([error_in(result.output), *refused[:1]])
    raise _Failed(
        f"The copy could not be set up with {install.title}: {why.rstrip('.')}. Install the "
        f"project yourself, or name the command as `setup` in {FILE}."
    )


def _why_refused(
    context: RunContext,
    command: str,
    environment: Environment,
    preapproved: bool | None,
    is_the_users: bool,
) -> str | None:
    """In a sandbox, installing what a project declares needs no question, as with a heal."""
    params = {"command": command}
    if preapproved is not None:
        preapproved = preapproved or is_the_users or environment.sandbox is not None
        tool = context.runtime.toolbox.get("shell_exec")
        return permissions.why_refused(
            context, permissions.PendingCall("setup", tool, params, preapproved, environment)
        )
    # An install runs the project's scripts, which must not get the user's tokens unapproved.
    may_fetch = is_the_users or not any(index_secrets())
    return why_not_unattended(
        context, "shell_exec", params, environment, preapproved=True, with_network=may_fetch
    )


def _installed(context: RunContext, install: Install, is_the_users: bool) -> Installed:
    workspace, origin = context.workspace, context.project.origin
    entries = Layout(workspace.root).store.entries(origin.start_tree)
    blobs = {path: entry.blob for path, entry in entries.items() if entry.kind != "folder"}
    named: set[str] = set()
    starts_from: list[object] = [
        origin.set_up_with,
        sorted(folder.path for folder in origin.dependency_folders),
        origin.secrets,
        # Any install's scripts may write down what they are given.
        given_to_commands(context.environments.of(workspace.copy(_COPY))),
    ]
    if is_the_users:
        # It may run a script, and add to the user's own packages.
        named = {*re.findall(r"[\w.-]+", install.command), *RECIPE_FILES}
        starts_from.append(installed_packages(origin, workspace.origin_path))
    deciding = {
        path: blob
        for path, blob in blobs.items()
        if ecosystem_of(path) or path.endswith(_ALSO_DECIDE) or path.rpartition("/")[2] in named
    }
    toolchains = find_toolchains()
    programs = [(place, place.stat().st_mtime_ns) for place in toolchains.search_path]
    key = digest(
        context.run.folder, install.command, deciding, starts_from, toolchains.variables, programs
    )
    return Installed(Path(settings.XYGLUE_HOME), key, workspace, blobs)
