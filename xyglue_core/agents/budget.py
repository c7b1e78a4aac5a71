"""One allowance of turns, money and time for everything that a run asks of a model."""

import math
import time

from xyglue_core.errors import InputError, XyglueError
from xyglue_core.limits import DEFAULT_MAX_DOLLARS, DEFAULT_MAX_SECONDS, DEFAULT_MAX_TURNS
from xyglue_core.models.messages import Usage


class BudgetSpent(XyglueError):
    """The allowance is used up. The message names the limit."""


class Budget:
    """The clock runs from construction, on top of `seconds_spent`.

    A reply's cost is known only once it has come, so the last one can pass `max_dollars`.
    Where it is unknown, the reply counts as its `assumed_usd`.
    What a budget spends is also charged to the one that it is `part_of`.
    """

    def __init__(
        self,
        max_turns: int = DEFAULT_MAX_TURNS,
        max_dollars: float = DEFAULT_MAX_DOLLARS,
        max_seconds: float = DEFAULT_MAX_SECONDS,
        spent: Usage | None = None,
        seconds_spent: float = 0.0,
        *,
        part_of: "Budget | None" = None,
        kept_for: str = "",
    ) -> None:
        limits = {"max_turns": max_turns, "max_dollars": max_dollars, "max_seconds": max_seconds}
        for name, limit in limits.items():
            if not (isinstance(limit, int | float) and math.isfinite(limit) and limit >= 0):
                raise InputError(f"{name} should be a finite number, 0 or more, not {limit!r}.")
        self.max_turns = max_turns
        self.max_dollars = max_dollars
        self.max_seconds = max_seconds
        self.spent = spent or Usage()
        self._started = time.monotonic() - seconds_spent
        self._parent = part_of
        self._kept_for = kept_for

    @property
    def seconds_spent(self) -> float:
        return time.monotonic() - self._started

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.max_seconds - self.seconds_spent)

    @property
    def dollars_left(self) -> float:
        return max(0.0, self.max_dollars - self.spent.counted_usd)

    def charge(self, usage: Usage) -> None:
        self.spent += usage
        if self._parent:
            self._parent.charge(usage)

    def check(self) -> None:
        """Raise BudgetSpent unless a model may be asked once more."""
        if self._parent:
            self._parent.check()
        if self.spent.model_calls >= self.max_turns:
            turns = f"{self.max_turns} model turn{'s' if self.max_turns != 1 else ''}"
            raise self._spent(turns, " --max-turns raises it.")
        if self.spent.counted_usd >= self.max_dollars:
            remedy = " --budget raises it."
            if assumed := self.spent.assumed_usd:
                remedy += (
                    f" Replies of unknown cost were counted as ${assumed:,.2f}. If their model has"
                    " no known price, give it one under `prices` in config.toml."
                )
            raise self._spent(f"${round(self.max_dollars, 6):g}", remedy)
        self.check_time()

    def check_time(self) -> None:
        if not self.seconds_left:
            raise self.out_of_time()

    def out_of_time(self) -> BudgetSpent:
        return self._spent(f"{round(self.max_seconds, 2):g} seconds")

    def _spent(self, limit: str, remedy: str = "") -> BudgetSpent:
        if self._kept_for:
            rest = f"The rest of the budget is kept for {self._kept_for}."
            return BudgetSpent(f"Its share of {limit} is spent. {rest}{remedy}")
        return BudgetSpent(f"The budget of {limit} is spent.{remedy}")

    def share(self, fraction: float) -> "Budget":
        """A part of what is left, for a subagent. What it spends is charged here too."""
        if not 0 < fraction <= 1:
            raise InputError(f"A share is above 0 and at most 1, not {fraction!r}.")
        return Budget(
            math.ceil(max(0, self.max_turns - self.spent.model_calls) * fraction),
            self.dollars_left * fraction,
            self.seconds_left * fraction,
            part_of=self,
        )
