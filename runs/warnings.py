"""Keeps a stored Brief's warnings true, though its steps, its checks or the model have changed."""

from runs.models import Run
from runs.runtime import Runtime
from thinking.warnings import warnings, with_warnings
from xyglue_core.brief.model import Brief
from xyglue_core.errors import XyglueError
from xyglue_core.models.selection import resolve_models


def with_present_warnings(run: Run, brief: Brief) -> Brief:
    if run.is_proof or not (run.first_path or run.waiting_for or run.is_finished):
        return brief
    covered = set(run.options.get("workers", {}))
    if brief.template and brief.template.promoted:
        covered.add(brief.template.path)
    paths = [path for path in brief.paths if path.needs_model and path.id not in covered]
    if paths and has_a_model(run):
        paths = []
    notes = with_warnings(brief.notes, list(warnings(paths, brief.checks, brief.suite)))
    return brief if notes == brief.notes else brief.model_copy(update={"notes": notes})


def has_a_model(run: Run) -> bool:
    """A run that began with none takes that of the process which carries it on."""
    if run.options.get("config", {}).get("model"):
        return True
    return bool(run.usage.get("model_calls")) if run.is_finished else is_a_model_connected()


def is_a_model_connected() -> bool:
    try:
        config = Runtime().config
        return bool(resolve_models(config.model, api_key=config.api_key))
    except XyglueError:
        return False
