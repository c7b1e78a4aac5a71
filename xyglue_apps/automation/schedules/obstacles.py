"""Why a schedule's runs could not work if it fired now. No model is called, and nothing is run."""

import asyncio
import tempfile
from pathlib import Path

from runs.actions.folders import folder_named
from runs.learning.identity import stack_of
from runs.playbooks import playbook_folders, project_trust
from runs.warnings import is_a_model_connected
from thinking.agents import DECLINED, Request
from thinking.rules.scout import RuleScout
from thinking.warnings import how_to_connect
from xyglue_apps.automation.models import Schedule
from xyglue_apps.automation.schedules.managing import run_request
from xyglue_apps.learning.library.matching import offers_for
from xyglue_core.delivery.github import why_no_gh
from xyglue_core.errors import XyglueError
from xyglue_core.workspace.workspace import inspect_folder


def obstacles_of(schedule: Schedule) -> list[str]:
    try:
        request = run_request(schedule)
        goal, named = request["goal"], request.get("folder", "")
        if named:
            inspect_folder(folder := folder_named(named))
            needs_gh = schedule.options.get("ending") == "pull-request"
            return [*_in(folder, goal, named), *filter(None, [why_no_gh() if needs_gh else None])]
        with tempfile.TemporaryDirectory() as empty:
            return _in(Path(empty), goal, "")
    except XyglueError as error:
        return [f"Its runs cannot start. {error}"]


def _in(folder: Path, goal: str, named: str) -> list[str]:
    request = Request(goal, folder, playbook_folders=playbook_folders(), trust=project_trust(named))
    survey = asyncio.run(RuleScout().survey(request))
    if survey.playbook:
        return []
    declined = [note for note in survey.notes if DECLINED in note]
    found = []
    if declined and not named:
        found.append(" ".join(["It names no folder, so each run starts with no files.", *declined]))
        declined = []
    if not is_a_model_connected() and not _has_a_template(goal, folder):
        why = "Its runs will fail: no playbook takes this goal here, and no model is connected."
        found.append(" ".join([why, *declined, how_to_connect()]))
    return found


def _has_a_template(goal: str, folder: Path) -> bool:
    """One that can do without a model."""
    offers = (offer for offer in offers_for(goal, stack_of(folder)) if not offer.spec.playbook)
    return any(offer.use.promoted or not offer.spec.path.needs_model for offer in offers)
