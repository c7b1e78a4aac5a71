"""A path with its checks, and what makes two of them the same template."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from xyglue_apps.learning.template_specs.goals import GoalShape, read_goal
from xyglue_apps.learning.template_specs.slots import (
    forms_of,
    is_only_data,
    masked,
    mentions,
    swapped,
)
from xyglue_core.brief.model import AGENT_TOOL, Brief, Check, Path

# Words for people, and where a part came from, change nothing that runs.
_STEP_WORDS = {"label"}
_CHECK_WORDS = {"name", "source", "physics"}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class TemplateSpec:
    """`letter` is the template's own path in `brief`; the others are its fall-through."""

    brief: Brief
    letter: str
    stack: str = ""
    # The playbook, at its exact edition, that writes this Brief anew for each goal.
    playbook: str = ""

    @property
    def goal(self) -> GoalShape:
        return read_goal(self.brief.goal)

    @property
    def path(self) -> Path:
        return self.brief.path(self.letter)

    @property
    def memory(self) -> list[str]:
        """What was recalled when it was proven. Under other memory it is another job."""
        return sorted(entry.text for entry in self.brief.recalled)

    @cached_property
    def exact(self) -> str:
        """Equal for specs that run the very same things, for the very same goal."""
        return digest([self.goal.shape, self.goal.values, self.stack, self._work, *self.memory])

    @cached_property
    def fingerprint(self) -> str:
        """Equal for specs that differ only in the values of their slots."""
        values = dict(enumerate(self.goal.values))
        slots = {slot: values.pop(slot) for slot in self.possible_slots}
        work = self._outline if self.playbook else self._work
        return digest(
            [self.goal.shape, [*values.items()], self.stack, masked(work, slots), *self.memory]
        )

    @cached_property
    def possible_slots(self) -> list[int]:
        """The goal's values that another word could stand in for, by their place in the goal."""
        values = enumerate(self.goal.values)
        return [slot for slot, value in values if self.playbook or self._can_vary(value)]

    @property
    def evident_slots(self) -> list[int]:
        """Those that need no further proof, since nothing here was written for one value alone.

        A playbook writes everything anew, and an `agent` step does its work anew. But a file or a
        model's check about emails would pass for phones too, once the word was swapped.
        """
        worked_anew = all(step.is_for_an_agent for step in self.path.steps) and all(
            check.source != "model" for check in self.brief.checks
        )
        return self.possible_slots if self.playbook or worked_anew else []

    def filled(self, goal: str) -> "TemplateSpec | None":
        """This spec for a goal of the same shape. None if a new value does not go in cleanly."""
        swaps = self.swaps_for(read_goal(goal).values)
        content = self.brief.model_dump(mode="json")
        if swaps:
            content["paths"] = [
                path
                for path in content["paths"]
                if all(is_only_data(c, old) for c in _commands(path["steps"]) for old in swaps)
            ]
            for check in content["checks"]:
                check["files"] = {swapped(name, swaps): t for name, t in check["files"].items()}
        try:
            content = swapped(content, swaps) | {"goal": goal, "recommended_path": self.letter}
            content["recalled"] = self.brief.recalled
            brief = Brief.model_validate(content)
        except ValueError:
            return None
        spec = TemplateSpec(brief, self.letter, self.stack)
        return spec if spec.fingerprint == self.fingerprint else None

    def swaps_for(self, values: Sequence[str]) -> dict[str, str]:
        return {old: new for old, new in zip(self.goal.values, values, strict=True) if old != new}

    @cached_property
    def _work(self) -> dict[str, Any]:
        checks = [_as_run(check) for check in self.brief.checks]
        return {
            "steps": [step.model_dump(exclude=_STEP_WORDS) for step in self.path.steps],
            "checks": [c | {"files": [[*f] for f in sorted(c["files"].items())]} for c in checks],
            "protect": sorted(self.brief.protect),
            "approach": self._approach if self.path.needs_model else [],
        }

    @property
    def _approach(self) -> list[str]:
        """What a model is told besides its instruction, and follows just as closely."""
        physics = (c.name for c in self.brief.constraints if c.kind == "physics")
        return [self.path.summary, *(name for name in physics if name not in self.memory)]

    @property
    def _outline(self) -> list[Any]:
        """What a playbook's path keeps from goal to goal: everything but the text of its files."""
        steps = [[s.tool, s.params.get("command"), s.params.get("path")] for s in self.path.steps]
        checks = [[check.run, check.required, float(check.weight)] for check in self.brief.checks]
        return [self.playbook, self.letter, self.path.label, steps, checks]

    def _can_vary(self, value: str) -> bool:
        steps, checks = self._work["steps"], self._work["checks"]
        required = [check for check in checks if check["required"]]
        # Unless the checks follow the value, they would prove the old job and not the new one.
        checked = mentions(required, value) or (
            all(step["tool"] == AGENT_TOOL for step in steps)
            and all(check.source == "project" for check in self.brief.checks)
        )
        commands = [*_commands(steps), *(check["run"] for check in checks)]
        left_over = json.dumps([_texts(masked(part, {0: value})) for part in (steps, checks)])
        return (
            checked
            and mentions(steps, value)
            and all(is_only_data(command, value) for command in commands)
            and forms_of(value)[3].lower() not in left_over.lower()
        )


def _as_run(check: Check) -> dict[str, Any]:
    # The default weight is 1 until it has been through JSON, and 1.0 afterwards.
    run = check.model_dump(exclude={*_CHECK_WORDS, "held_out"}) | {"weight": float(check.weight)}
    # Only where it is set, since stored fingerprints depend on every key.
    return run | ({"held_out": True} if check.held_out else {})


def _commands(steps: Sequence[dict[str, Any]]) -> list[str]:
    calls = [*steps, *(step["fallback"] for step in steps if step["fallback"])]
    return [str(call["params"]["command"]) for call in calls if "command" in call["params"]]


def _texts(data: Any) -> Any:
    """The values alone, without the format's own keys."""
    if isinstance(data, dict):
        data = list(data.values())
    return [_texts(item) for item in data] if isinstance(data, list) else data
