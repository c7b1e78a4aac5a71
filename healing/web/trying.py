"""Tries patterns on some error text. Nothing is run or stored."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from healing.failure import Failure, failure_of
from healing.models import Pattern


@dataclass(frozen=True)
class PatternTrial:
    failure: Failure
    matches: list[tuple[Pattern, Mapping[str, str]]]


def try_on(text: str, patterns: Iterable[Pattern]) -> PatternTrial:
    failure, matches = failure_of(output=text.replace("\r\n", "\n")), []
    for pattern in patterns:
        if not pattern.fault and (slots := pattern.entry().slots_for(failure)) is not None:
            matches.append((pattern, slots))
    return PatternTrial(failure, matches)
