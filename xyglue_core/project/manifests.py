"""What the readers of every ecosystem share. A broken manifest reads as an empty one."""

import json
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from xyglue_core.project.folder import Folder


def parsed(folder: Folder, name: str) -> dict[str, Any]:
    text = folder.read(name)
    try:
        return table(json.loads(text) if name.endswith(".json") else tomllib.loads(text))
    except (ValueError, RecursionError):
        return {}


def table(data: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def texts(data: object) -> list[str]:
    return [item for item in data if isinstance(item, str)] if isinstance(data, list) else []


@cache
def known_frameworks() -> dict[str, dict[str, list[str]]]:
    from xyglue_core.yaml_files import read_shipped  # playbooks' scripts start without this

    return dict(read_shipped(Path(__file__).with_name("frameworks.yaml")))


def frameworks_among(language: str, dependencies: Iterable[str]) -> list[str]:
    used = set(dependencies)
    known = known_frameworks()[language] if used else {}
    return [name for name, signs in known.items() if not used.isdisjoint(signs)]
