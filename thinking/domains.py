"""Domains: how a kind of job is usually done, and which parts of that are only habit."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Self

from pydantic import model_validator

from thinking.knowledge import KNOWLEDGE
from thinking.language.words import Words, stems_of, words_of
from xyglue_core.brief.model import Benchmark, Constraint
from xyglue_core.hand_written import HandWritten, Names
from xyglue_core.yaml_files import read_shipped

GENERAL = "general"
# With fewer, paths A and B could not be told apart at every divergence.
FEWEST_HABITS = 3
_ANY_STACK = "any"


class Element(Constraint):
    """A habit lists its alternatives from the nearest to the boldest."""

    # Whether breaking this habit usually pays, so that path B does.
    pays: bool = False
    # Technologies, or kinds of them, that take the choice away.
    settled_by: Names = []
    # Phrases of which the goal must have one, and must have none.
    only_for: Names = []
    not_for: Names = []

    @model_validator(mode="after")
    def _offers_a_way_out(self) -> Self:
        if self.kind == "habit" and not self.alternatives:
            raise ValueError(f"the habit '{self.name}' needs alternatives")
        return self

    def concerns(self, words: Words) -> bool:
        goal = f" {' '.join(stems_of(words))} "

        def has(phrases: Names) -> bool:
            return any(f" {' '.join(stems_of(words_of(p)))} " in goal for p in phrases)

        return (not self.only_for or has(self.only_for)) and not has(self.not_for)

    def constraint(self) -> Constraint:
        return Constraint(**self.model_dump(include=set(Constraint.model_fields)))


class Domain(HandWritten):
    name: str
    # What each `{placeholder}` of the texts stands for, by framework, database or language.
    kit: dict[str, dict[str, str]] = {}
    benchmark: Benchmark
    elements: list[Element]

    def suited_to(self, stack: Sequence[str], avoided: Sequence[str] = ()) -> "Domain":
        """In the terms of the first name in `stack` that each entry of the kit knows."""

        def pick(options: dict[str, str]) -> str:
            fitting = (options[name] for name in stack if name in options)
            allowed = (t for t in fitting if not any(a.lower() in t.lower() for a in avoided))
            return next(allowed, options[_ANY_STACK])

        chosen = {name: pick(options) for name, options in self.kit.items()}
        return Domain.model_validate(_filled(self.model_dump(exclude={"kit"}), chosen))


def _filled(data: Any, chosen: dict[str, str]) -> Any:
    if isinstance(data, dict):
        return {key: _filled(value, chosen) for key, value in data.items()}
    if isinstance(data, list):
        return [_filled(item, chosen) for item in data]
    return data.format_map(chosen) if isinstance(data, str) else data


def domain_named(name: str) -> Domain:
    """The general domain for a name that has no file, as a model's or a playbook's may not."""
    stem = "_".join(name.lower().replace("-", " ").split())
    return _load(stem if stem in _stems() else GENERAL)


def domains() -> dict[str, Domain]:
    return {domain.name: domain for domain in map(_load, _stems())}


@cache
def _stems() -> list[str]:
    return sorted(file.stem for file in (KNOWLEDGE / "domains").glob("*.yaml"))


@cache
def _load(stem: str) -> Domain:
    return Domain.model_validate(read_shipped(KNOWLEDGE / "domains" / f"{stem}.yaml"))
