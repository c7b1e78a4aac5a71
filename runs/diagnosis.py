"""What this machine has for XYGLUE, and how to mend what is missing. No model is called."""

import shutil
import subprocess
from dataclasses import dataclass
from typing import Any

from thinking.agents import HOW_TO_CONNECT
from xyglue_core.config import EngineConfig
from xyglue_core.environment.sandbox import probe_sandbox
from xyglue_core.errors import InputError
from xyglue_core.models.registry import describe_models
from xyglue_core.redaction import Redactor


@dataclass(frozen=True)
class Finding:
    name: str
    ok: bool
    detail: str
    remedy: str = ""
    # Without this, runs fail; otherwise they only do less.
    essential: bool = False


def examine(config: EngineConfig) -> list[Finding]:
    return [*_models(config), _sandbox(config), _git()]


def shown_settings(config: EngineConfig) -> dict[str, Any]:
    """A dump leaves the key out, but one may have been pasted into another setting."""
    shown: dict[str, Any] = Redactor.for_run(None, ()).value(config.model_dump(mode="json"))
    return shown


def _models(config: EngineConfig) -> list[Finding]:
    try:
        statuses = describe_models(config.model, config.api_key)
    except InputError as error:
        return [Finding("Model", False, str(error), "Correct XYGLUE_MODEL or config.toml.", True)]
    if not statuses:
        detail = "No model is connected. Playbooks and Brief files work without one."
        return [Finding("Model", False, detail, HOW_TO_CONNECT)]
    return [
        Finding("Model", True, f"{model.spec}. {model.detail}")
        if model.ready
        else Finding("Model", False, f"{model.spec} cannot be called.", model.detail, True)
        for model in statuses
    ]


def _sandbox(config: EngineConfig) -> Finding:
    if config.sandbox == "off":
        remedy = 'Remove sandbox = "off" from config.toml.'
        return Finding("Sandbox", False, "Turned off. Commands run with your own rights.", remedy)
    sandbox = probe_sandbox()
    if sandbox.available:
        return Finding("Sandbox", True, sandbox.reason)
    return Finding("Sandbox", False, sandbox.reason, sandbox.remedy, config.sandbox == "required")


def _git() -> Finding:
    if git := shutil.which("git"):
        version = subprocess.run([git, "--version"], capture_output=True, text=True, check=False)
        if version.returncode == 0:
            return Finding("git", True, version.stdout.strip())
    detail = "git does not run here, and checkpoints and diffs need it."
    return Finding("git", False, detail, "Install it with your system's package manager.", True)
