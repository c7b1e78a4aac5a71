"""What was asked of a run, as it is stored with it."""

from xyglue_core.brief.model import Check, PathId, Suite
from xyglue_core.config import EngineConfig
from xyglue_core.hand_written import HandWritten, Names
from xyglue_core.mcp.sources import ServerSource


class GivenChange(HandWritten):
    """Someone's change, captured as a checkpoint, which a run only proves."""

    tree: str
    # False for another agent's request, whose commands then meet the policy as a model's do.
    vouched: bool = True
    # The run's goal is what the change should do, and the Physicist writes checks for it.
    has_goal: bool = False


class RunOptions(HandWritten):
    config: EngineConfig = EngineConfig()
    checks: list[Check] = []
    protect: Names = []
    suite: Suite | None = None
    path: PathId | None = None
    # The registered tools that `tools=` named; None offers them all.
    tools: Names | None = None
    allow: Names = []
    from_file: bool = False
    change: GivenChange | None = None
    # Which path of the earlier run a follow-up starts from.
    follows_path: PathId | None = None
    # It then has that run's own start, and its paths begin with that path's diff, less `dropped`.
    amends: bool = False
    dropped: list[str] = []
    compare: bool = False
    fall_through: bool = True
    # The paths that do not use the run's own models.
    workers: dict[PathId, list[str]] = {}
    mcp_servers: dict[str, ServerSource] = {}
    # Why the project's own servers are not among them.
    mcp_notes: list[str] = []
