"""Where a run stands, in the words of its badge."""

from dataclasses import dataclass

from runs.journal.lease import status_of
from runs.lifecycle import State, Status
from runs.models import Run
from runs.result import as_taken

_WAITS = {"brief": "Brief ready", "permission": "Asking permission", "provider": "Paused"}
_THINKING = (State.CREATED, State.INITIALIZED, State.OBSERVING, State.PLANNING)


@dataclass(frozen=True)
class Standing:
    status: str
    label: str
    mark: str
    waits_for: str = ""

    @property
    def needs_you(self) -> bool:
        return self.mark == "needs-you"


def standing_of(run: Run) -> Standing:
    run = as_taken(run)
    match status := status_of(run):
        case Status.PENDING:
            kind = (run.waiting_for or {}).get("kind", "")
            return Standing(status, _WAITS.get(kind, "Waiting"), "needs-you", kind)
        case Status.INTERRUPTED:
            return Standing(status, "Interrupted", "needs-you", "resume")
        case Status.QUEUED if run.requires and run.for_server:
            # The server has only the built-in tools and the usual policy.
            return Standing(status, "Queued for its program", "needs-you", "program")
        case Status.QUEUED:
            return Standing(status, "Queued", "waiting", "" if run.for_server else "process")
        case Status.RUNNING:
            if run.is_proof:
                return Standing(status, "Proving", "running")
            return Standing(status, "Thinking" if run.state in _THINKING else "Running", "running")
        case Status.SUCCESS if run.verified:
            return Standing(status, "Verified", "passed")
        case Status.SUCCESS:
            return Standing(status, run.grade.capitalize() or "Unverified", "unverified")
        case Status.FAILED if run.is_proof and run.grade:
            return Standing(status, "Broken", "failed")
        case Status.FAILED:
            return Standing(status, "Failed", "failed")
        case _:
            return Standing(status, "Cancelled", "skipped")
