"""Who does each path's `agent` steps, where that is not the run's own model."""

from collections.abc import Mapping, Sequence
from typing import Any

from xyglue_core.brief.model import PATH_IDS, Brief
from xyglue_core.errors import InputError, quoted
from xyglue_core.models.selection import resolve_models

Workers = Mapping[str, str | Sequence[str]]


def checked_workers(given: Workers | None, brief: Brief | None) -> dict[str, list[str]]:
    """By path letter, each one's models and agents in failover order."""
    if not isinstance(given, Mapping | None):
        raise InputError("workers should map path letters to models, as in {'A': 'acp:claude'}.")
    workers: dict[str, list[str]] = {}
    for written, specs in (given or {}).items():
        letter = brief.path(str(written)).id if brief else str(written).strip().upper()
        if letter not in PATH_IDS:
            raise InputError(f"A worker is chosen for path A, B or C, not {quoted(written)}.")
        if letter in workers:
            raise InputError(f"Path {letter} is given a worker twice.")
        listed: list[Any] = list(specs) if isinstance(specs, list | tuple) else [specs]
        if not all(isinstance(spec, str) for spec in listed) or not "".join(listed).strip(", "):
            raise InputError(f"Name the worker of path {letter}, as provider:model or acp:NAME.")
        workers[letter] = resolve_models(listed)
    return workers
