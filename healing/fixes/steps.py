"""Fixes that change when or how a step runs, whatever its tool."""

import random
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from healing.context import FailureContext
from healing.detector.diagnosis import Category
from healing.failure import Failure
from healing.fixes.base import BaseFix, Slots
from healing.remedy import Remedy, StepEdit
from xyglue_core.hand_written import Name


class Backoff(BaseFix):
    kind: Literal["backoff"] = "backoff"
    turn: ClassVar[int] = 1

    def describe(self) -> str:
        return "Wait, longer each time, and try again"

    def plan(self, failure: Failure, context: FailureContext, slots: Slots) -> Remedy | None:
        config, asked_for = context.config, failure.retry_after or 0
        # The step's own limit, and the sandbox's lack of a network, will be there next time too.
        own_limit = failure.timed_out and (context.command or context.step.is_for_an_agent)
        cut_off = context.offline and failure.category is Category.NETWORK
        if own_limit or cut_off or failure.outlasts_waiting or asked_for > config.longest_heal_wait:
            return None
        # The jitter keeps runs that failed together from coming back together.
        wait = config.first_heal_wait * 2 ** min(context.waits_so_far, 30) * random.uniform(1, 1.25)
        wait = max(min(wait, config.longest_heal_wait), asked_for)
        why = ", as the other side asked" if wait == asked_for else ""
        return Remedy(summary=f"Wait {round(wait, 2):g} s{why}.", wait=wait)


class LongerTimeout(BaseFix):
    kind: Literal["longer_timeout"] = "longer_timeout"
    factor: Annotated[float, Field(gt=1, le=20)] = 4

    def describe(self) -> str:
        return f"Allow {self.factor:g} times as long"

    def plan(self, failure: Failure, context: FailureContext, slots: Slots) -> Remedy | None:
        if not failure.timed_out:
            return None
        longer = context.timeout * self.factor
        summary = f"Raise the timeout from {context.timeout:g} s to {longer:g} s."
        return Remedy(summary=summary, change=StepEdit(timeout=longer))


class NewConversation(BaseFix):
    kind: Literal["new_conversation"] = "new_conversation"
    advice: Name

    def describe(self) -> str:
        return "Begin the model's step again, with advice"

    def plan(self, failure: Failure, context: FailureContext, slots: Slots) -> Remedy | None:
        if not context.step.is_for_an_agent:
            return None
        summary = f"Begin a new conversation, and tell the model: {self.advice}"
        return Remedy(summary=summary, change=StepEdit(advice=self.advice))


class UseFallback(BaseFix):
    kind: Literal["fallback"] = "fallback"
    turn: ClassVar[int] = 2

    def describe(self) -> str:
        return "Use the step's fallback"

    def plan(self, failure: Failure, context: FailureContext, slots: Slots) -> Remedy | None:
        if context.step.fallback is None:
            return None
        summary = f"Use the step's fallback, {context.step.fallback.tool}."
        return Remedy(summary=summary, change=StepEdit(fallback=True))
