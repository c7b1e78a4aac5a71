"""The regions of a run's page. Each has a template in runs/regions/, and a version here."""

from hashlib import sha256

from runs.models import Run
from runs.web.presenters.badge import Badge


def version_of(*shown: object) -> str:
    return sha256(ascii(shown).encode()).hexdigest()[:12]


def versions_of(run: Run, badge: Badge) -> dict[str, str]:
    """A region is drawn again only when what it shows changes, so typing in it is safe."""
    is_compared = run.options.get("compare") and run.first_path
    attempts = list(run.attempts.values_list("path", "status")) if is_compared else None
    model = run.options.get("config", {}).get("model")
    return {
        "header": version_of(badge, run.sandboxed, run.revision, run.applied_to, run.approved_by),
        "usage": version_of(sorted(run.usage.items())),
        "attention": version_of(badge.waits_for, run.waiting_for),
        "result": version_of(run.is_finished, run.applied_to, run.delivery),
        "compare": version_of(attempts, attempts and (run.is_finished, run.applied_to)),
        "brief": version_of(run.revision, badge.waits_for == "brief", run.first_path, model),
        "chart": version_of(run.first_path, run.is_finished),
        "changes": version_of(run.is_finished, run.path_taken),
    }
