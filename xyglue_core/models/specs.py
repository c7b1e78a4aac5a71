"""An installed agent is named like a model."""

from collections.abc import Sequence
from itertools import groupby

PREFIX = "acp:"


def is_installed_agent(spec: str) -> bool:
    return spec.startswith(PREFIX)


def in_turn(specs: Sequence[str]) -> list[list[str]]:
    """Who is asked, in order: each installed agent alone, and models in a row as one failover."""
    return [
        list(group) for _, group in groupby(specs, lambda spec: is_installed_agent(spec) and spec)
    ]
