"""XYGLUE thinks first: three paths to a goal, run on a private copy and proven by checks.

This package is the whole public interface. Importing it touches no file and no database.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from xyglue import _shadowing  # noqa: F401

if TYPE_CHECKING:
    from healing.detector.detect import diagnose
    from runs.run_object import RunResult
    from xyglue.agent import Agent
    from xyglue.cli.agent_options import agent_options
    from xyglue.engine import Engine
    from xyglue_core.agents.budget import BudgetSpent
    from xyglue_core.agents.sessions.events import SessionEvent
    from xyglue_core.agents.sessions.permissions import Question
    from xyglue_core.agents.sessions.session import Reply, Session
    from xyglue_core.agents.structured import NoAnswer
    from xyglue_core.brief.model import Brief, Check
    from xyglue_core.config import EngineConfig
    from xyglue_core.errors import (
        ConflictError,
        InputError,
        NotFoundError,
        SetupError,
        StateError,
        ToolError,
        XyglueError,
    )
    from xyglue_core.mcp.client import mcp_tools
    from xyglue_core.models.provider import ProviderError
    from xyglue_core.models.registry import register_provider
    from xyglue_core.models.scripted import ScriptedProvider, tool_call
    from xyglue_core.permissions import (
        Allow,
        Ask,
        DefaultPolicy,
        Deny,
        PermissionPolicy,
        ProposedCall,
    )
    from xyglue_core.proof.model import Proof
    from xyglue_core.tools.base import Tool, ToolResult
    from xyglue_core.tools.context import tool_context
    from xyglue_core.tools.function import tool
    from xyglue_core.tools.mock import MockTool

# Loaded on first use, so that a program or a command pays only for what it needs.
_NAMES = {
    "healing.detector.detect": ["diagnose"],
    "runs.run_object": ["RunResult"],
    "xyglue.agent": ["Agent"],
    "xyglue.cli.agent_options": ["agent_options"],
    "xyglue.engine": ["Engine"],
    "xyglue_core.agents.budget": ["BudgetSpent"],
    "xyglue_core.agents.structured": ["NoAnswer"],
    "xyglue_core.brief.model": ["Brief", "Check"],
    "xyglue_core.config": ["EngineConfig"],
    "xyglue_core.errors": [
        "ConflictError",
        "InputError",
        "NotFoundError",
        "SetupError",
        "StateError",
        "ToolError",
        "XyglueError",
    ],
    "xyglue_core.mcp.client": ["mcp_tools"],
    "xyglue_core.models.provider": ["ProviderError"],
    "xyglue_core.models.registry": ["register_provider"],
    "xyglue_core.models.scripted": ["ScriptedProvider", "tool_call"],
    "xyglue_core.permissions": [
        "Allow",
        "Ask",
        "DefaultPolicy",
        "Deny",
        "PermissionPolicy",
        "ProposedCall",
    ],
    "xyglue_core.proof.model": ["Proof"],
    "xyglue_core.agents.sessions.events": ["SessionEvent"],
    "xyglue_core.agents.sessions.permissions": ["Question"],
    "xyglue_core.agents.sessions.session": ["Reply", "Session"],
    "xyglue_core.tools.base": ["Tool", "ToolResult"],
    "xyglue_core.tools.context": ["tool_context"],
    "xyglue_core.tools.function": ["tool"],
    "xyglue_core.tools.mock": ["MockTool"],
}

__all__ = [
    "Agent",
    "Allow",
    "Ask",
    "Brief",
    "BudgetSpent",
    "Check",
    "ConflictError",
    "DefaultPolicy",
    "Deny",
    "Engine",
    "EngineConfig",
    "InputError",
    "MockTool",
    "NoAnswer",
    "NotFoundError",
    "PermissionPolicy",
    "Proof",
    "ProposedCall",
    "ProviderError",
    "Question",
    "Reply",
    "RunResult",
    "ScriptedProvider",
    "Session",
    "SessionEvent",
    "SetupError",
    "StateError",
    "Tool",
    "ToolError",
    "ToolResult",
    "XyglueError",
    "agent_options",
    "diagnose",
    "mcp_tools",
    "register_provider",
    "tool",
    "tool_call",
    "tool_context",
]

# Hidden from type checkers, which would otherwise accept any name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _NAMES.items():
            if name in names:
                return getattr(import_module(module), name)
        raise AttributeError(f"module 'xyglue' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
