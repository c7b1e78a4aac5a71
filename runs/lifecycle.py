"""The states of a run, and the one table of moves between them."""

from enum import StrEnum

from xyglue_core.errors import StateError


class State(StrEnum):
    CREATED = "created"
    INITIALIZED = "initialized"
    OBSERVING = "observing"
    PLANNING = "planning"
    WAITING_APPROVAL = "waiting_approval"
    EXECUTING_WORKFLOW = "executing_workflow"
    OBSERVING_RESULT = "observing_result"
    REFLECTING = "reflecting"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Status(StrEnum):
    """What a person wants to know: is it going, does it need me, how did it end."""

    QUEUED = "queued"
    RUNNING = "running"
    PENDING = "pending"
    INTERRUPTED = "interrupted"
    SUCCESS = "success"
    FAILED = "failed"
    CANCELLED = "cancelled"


_ONWARD = {
    State.CREATED: {State.INITIALIZED},
    State.INITIALIZED: {State.OBSERVING},
    State.OBSERVING: {State.PLANNING},
    State.PLANNING: {State.WAITING_APPROVAL, State.EXECUTING_WORKFLOW},
    State.WAITING_APPROVAL: {State.EXECUTING_WORKFLOW, State.PLANNING},
    State.EXECUTING_WORKFLOW: {State.OBSERVING_RESULT, State.WAITING_APPROVAL},
    State.OBSERVING_RESULT: {State.REFLECTING},
    State.REFLECTING: {State.COMPLETED, State.EXECUTING_WORKFLOW},
}
MOVES = {state: onward | {State.FAILED, State.CANCELLED} for state, onward in _ONWARD.items()}

# In these states the run waits or has ended, and no process owns it.
IDLE = {
    State.WAITING_APPROVAL: Status.PENDING,
    State.COMPLETED: Status.SUCCESS,
    State.FAILED: Status.FAILED,
    State.CANCELLED: Status.CANCELLED,
}
FINAL = frozenset(State) - MOVES.keys()


def check_move(current: State, target: State) -> None:
    if target not in MOVES.get(current, ()):
        raise StateError(f"A run cannot go from {current} to {target}.")
