"""What a process must have to carry a run on."""

from runs.models import Run
from runs.options import RunOptions
from runs.runtime import Runtime, server_requirement, tool_requirement
from runs.servers import tools_called
from xyglue_core.brief.model import AGENT_TOOL, Brief
from xyglue_core.errors import StateError
from xyglue_core.tools.mcp_names import server_of


def requirements(runtime: Runtime, options: RunOptions, brief: Brief | None) -> list[str]:
    """What a process must provide to carry the run on; less, once the Brief shows what is used."""
    needed = tools_called(brief) if brief else {AGENT_TOOL}
    needs_all = AGENT_TOOL in needed and options.tools is None
    if AGENT_TOOL in needed:
        needed |= set(options.tools or ())
    held = [name for name, source in options.mcp_servers.items() if source.holder]
    return [
        *(tool_requirement(name) for name in runtime.own_tools if needs_all or name in needed),
        *(server_requirement(name) for name in held if needs_all or name in map(server_of, needed)),
        *runtime.policy_requirement,
    ]


def require_capable(run: Run, runtime: Runtime) -> None:
    if missing := [need for need in run.requires if need not in runtime.provides]:
        raise StateError(
            f"Run {run} needs {' and '.join(missing)}, which this process does not have. "
            f"Carry it on from the program that started it, with `engine.resume({str(run)!r})`."
        )
