"""The commands of a path's heals that its proof repeats in each fresh copy."""

from healing.effects import is_repeatable
from healing.remedy import Remedy
from runs.runner.path_run import PathRun
from xyglue_core.brief.model import Check


def setup_for(path_run: PathRun) -> list[Check]:
    context, commands = path_run.context, dict[str, Check]()
    for heal in path_run.history.heals:
        if heal.undone or not heal.is_in_baseline:
            continue
        for number, action in enumerate(Remedy.model_validate(heal.started.remedy).actions, 1):
            tool = context.runtime.toolbox.get(action.tool)
            if tool.name == "shell_exec" and is_repeatable(tool, action.params, action.network):
                name = f"set-up {heal.started.number}.{number}"
                command, timeout = (
                    str(action.params.get("command", "")),
                    context.config.step_timeout,
                )
                check = Check(name=name, run=command, network=action.network, timeout=timeout)
                commands.setdefault(command, check)
    return list(commands.values())
