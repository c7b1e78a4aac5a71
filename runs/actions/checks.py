"""Reads the checks that a person gives with a goal or a change."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from xyglue_core.brief.model import Check

CheckInput = str | Mapping[str, Any] | Check


def named_checks(given: Any, others: Iterable[Check]) -> Any:
    """A bare command becomes a check named after it."""
    if isinstance(given, str | Mapping | Check):
        given = [given]
    if not isinstance(given, Sequence):
        return given
    taken = {check.name for check in others}
    checks = []
    for check in given:
        if isinstance(check, str):
            check = {"run": check}
        if isinstance(check, Mapping) and "name" not in check:
            name = stem = " ".join(str(check.get("run", "")).split())[:200] or "check"
            for number in range(2, len(taken) + 3):
                name = f"{stem} ({number})" if name in taken else name
            check = {**check, "name": name}
            taken.add(name)
        checks.append(check)
    return checks
