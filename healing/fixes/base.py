from collections.abc import Mapping
from typing import ClassVar

from healing.context import FailureContext
from healing.failure import Failure
from healing.remedy import Remedy
from xyglue_core.hand_written import HandWritten

# What the named groups of a pattern's expression captured.
Slots = Mapping[str, str]


class BaseFix(HandWritten):
    # Fixes that remove a cause go before waiting, and waiting before giving the step up.
    turn: ClassVar[int] = 0

    def describe(self) -> str:
        """What the fix does, in a few words."""
        raise NotImplementedError

    def plan(self, failure: Failure, context: FailureContext, slots: Slots) -> Remedy | None:
        """None when it would not help here. Nothing is changed."""
        raise NotImplementedError

    def slots_needed(self) -> set[str]:
        return set()
