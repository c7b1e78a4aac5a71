"""How a loop ended."""

from dataclasses import dataclass, field
from typing import Literal

Stopped = Literal["gave_up", "repeating", "refused", "unusable", "context_full", "turn_limit"]


@dataclass(frozen=True)
class LoopOutcome:
    """`finished` is only the model's word: checks decide whether the work is done."""

    # The model's last words, as the transcript stored them.
    text: str = ""
    stopped: Stopped | None = None
    # A sentence for the user, when it stopped.
    reason: str = ""
    # The same words before any redaction, where they are still known. Never store these.
    as_written: str = field(default="", repr=False, compare=False)

    @property
    def finished(self) -> bool:
        return self.stopped is None
