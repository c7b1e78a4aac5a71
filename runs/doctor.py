"""What this machine has for XYGLUE, and how to fix what is missing. No model is called."""

from dataclasses import dataclass
from typing import Any

from thinking.warnings import how_to_connect
from xyglue_core.agents.acp.status import lacks_only_its_adapter, last_call_of, status_of
from xyglue_core.config import EngineConfig
from xyglue_core.environment.sandbox import probe_sandbox, why_no_overlays
from xyglue_core.environment.settings import FILES_WORTH_SHARING
from xyglue_core.errors import InputError, SetupError
from xyglue_core.home import data_folder
from xyglue_core.models.access import ModelStatus, describe_models
from xyglue_core.models.installed_agents import InstalledAgent, installed_agents
from xyglue_core.models.selection import resolve_models
from xyglue_core.redaction import Redactor
from xyglue_core.workspace.git import git_version


@dataclass(frozen=True)
class Finding:
    name: str
    ok: bool
    detail: str
    remedy: str = ""
    # Without this, runs fail; otherwise they only do less.
    essential: bool = False
    # It was asked, and did not answer.
    failed: bool = False
    # The model or agent that runs use, if the finding is about one.
    model: str | None = None

    @property
    def is_red(self) -> bool:
        return self.failed or (self.essential and not self.ok)


def examine(config: EngineConfig) -> list[Finding]:
    return [*_workers(config), _sandbox(config), _copies(config), _git()]


def shown_settings(config: EngineConfig) -> dict[str, Any]:
    """A dump leaves the key out, but one may have been pasted into another setting."""
    shown: dict[str, Any] = Redactor.for_run(None, ()).value(config.model_dump(mode="json"))
    return shown


def _workers(config: EngineConfig) -> list[Finding]:
    try:
        chosen = resolve_models(config.model, api_key=config.api_key)
        statuses = describe_models(config.model, config.api_key)
        agents = list(installed_agents().values())
    except InputError as error:
        return [Finding("Model", False, str(error), "Correct XYGLUE_MODEL or config.toml.", True)]
    findings = [_model(status) for status in statuses]
    if not chosen:
        detail = "No model is connected. Playbooks and Brief files work without one."
        findings.append(Finding("Model", False, detail, how_to_connect()))
    shown = [a for a in agents if a.spec in chosen or a.program or lacks_only_its_adapter(a)]
    findings += (_agent(agent, is_chosen=agent.spec in chosen) for agent in shown)
    if not (chosen or shown):
        detail = "None was found. One that you are signed in to needs no API key."
        ways = "\n".join(f"{agent.title}: {agent.how_to_install}" for agent in agents)
        findings.append(Finding("Installed agents", False, detail, ways))
    return findings


def _model(status: ModelStatus) -> Finding:
    spec = status.spec
    if not status.ready:
        return Finding("Model", False, f"{spec} cannot be called.", status.detail, True, model=spec)
    if status.failure:
        return Finding("Model", False, status.failure, failed=True, model=spec)
    return Finding("Model", True, f"{spec}. {status.detail}", model=spec)


def _agent(agent: InstalledAgent, *, is_chosen: bool) -> Finding:
    ready, detail, remedy = status_of(agent)
    if is_chosen:
        detail = f"Runs use it, as {agent.spec}. {detail}"
    elif ready:
        remedy = f"To use it: --model {agent.spec}, or connect it in Settings."
    # It may have a way to sign in that cannot be seen from outside.
    name = f"Agent {agent.name}" if agent.title == agent.spec else agent.title
    model = agent.spec if is_chosen else None
    if agent.program and (failure := last_call_of(agent).failure):
        return Finding(name, False, f"When it was last tested: {failure}", failed=True, model=model)
    return Finding(name, ready, detail, remedy, is_chosen and not agent.program, model=model)


def _sandbox(config: EngineConfig) -> Finding:
    if config.sandbox == "off":
        remedy = 'Remove sandbox = "off" from config.toml.'
        return Finding("Sandbox", False, "Turned off. Commands run with your own rights.", remedy)
    sandbox = probe_sandbox()
    if sandbox.available:
        return Finding("Sandbox", True, sandbox.reason)
    return Finding("Sandbox", False, sandbox.reason, sandbox.remedy, config.sandbox == "required")


def _copies(config: EngineConfig) -> Finding:
    """Plain copies give the same results, so nothing here is a fault."""
    sandbox = None if config.sandbox == "off" else probe_sandbox().sandbox
    if config.copies == "plain":
        return Finding("Copies", True, "Plain copies, as the setting `copies` says.")
    if sandbox is None:
        return Finding("Copies", True, "Plain copies. Sharing files between them needs a sandbox.")
    nearest = next(place for place in (data_folder(), *data_folder().parents) if place.exists())
    if problem := why_no_overlays(sandbox, nearest):
        remedy = "Large projects are quicker with bubblewrap 0.11 and Linux 5.11, or later ones."
        detail = f"Plain copies. Overlay mounts do not work here: {problem.rstrip('.')}."
        return Finding("Copies", True, detail, remedy)
    large = f" of {FILES_WORTH_SHARING:,} files or more" if config.copies == "auto" else ""
    return Finding("Copies", True, f"Overlay mounts. Copies share dependency folders{large}.")


def _git() -> Finding:
    try:
        return Finding("git", True, git_version())
    except SetupError as error:
        remedy = "Install a current git with your system's package manager."
        return Finding("git", False, str(error), remedy, True)
