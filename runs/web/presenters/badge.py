"""Where a run stands, in the words of its badge."""

from dataclasses import dataclass

from runs.journal.lease import status_of
from runs.lifecycle import State, Status
from runs.models import Run
from runs.result import as_taken

_WAITS = {"brief": "Brief ready", "permission": "Asking permission", "provider": "Paused"}
_THINKING = (State.CREATED, State.INITIALIZED, State.OBSERVING, State.PLANNING)


@dataclass(frozen=True)
class Badge:
    status: str
    label: str
    mark: str
    waits_for: str = ""

    @property
    def needs_you(self) -> bool:
        return self.mark == "needs-you"


def badge_of(run: Run) -> Badge:
    run = as_taken(run)
    match status := status_of(run):
        case Status.PENDING:
            kind = (run.waiting_for or {}).get("kind", "")
            return Badge(status, _WAITS.get(kind, "Waiting"), "needs-you", kind)
        case Status.INTERRUPTED:
            return Badge(status, "Interrupted", "needs-you", "resume")
        case Status.QUEUED if run.requires and run.for_server:
            # The server has only the built-in tools and the usual policy.
            return Badge(status, "Queued for its program", "needs-you", "program")
        case Status.QUEUED:
            return Badge(status, "Queued", "waiting", "" if run.for_server else "process")
        case Status.RUNNING:
            if run.is_proof:
                return Badge(status, "Proving", "running")
            return Badge(status, "Thinking" if run.state in _THINKING else "Running", "running")
        case Status.SUCCESS if run.verified:
            return Badge(status, "Verified", "passed")
        case Status.SUCCESS:
            return Badge(status, run.grade.capitalize() or "Unverified", "unverified")
        case Status.FAILED if run.is_proof and run.grade:
            return Badge(status, "Broken", "failed")
        case Status.FAILED:
            return Badge(status, "Failed", "failed")
        case _:
            return Badge(status, "Cancelled", "skipped")
