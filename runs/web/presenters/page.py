"""Everything that a run's page can show. A region computes only what its template asks for."""

from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from runs.actions.housekeeping import PRUNING_RULE
from runs.actions.lineage import applies_of, root_of
from runs.actions.results import attempt_of, changes_of, diff_of, step_changes, step_diff
from runs.events import Applied
from runs.journal.history import RunHistory
from runs.journal.reading import brief_of
from runs.lifecycle import Status
from runs.models import Run
from runs.result import as_taken, result_of
from runs.revisions import revision_events
from runs.run_object import AttemptResult, CheckResult, RunResult, UsageTotal
from runs.warnings import has_a_model, with_present_warnings
from runs.web.presenters.badge import badge_of
from runs.web.presenters.brief import BriefView
from runs.web.presenters.calls import CallView
from runs.web.presenters.diff import Diff
from runs.web.presenters.regions import versions_of
from runs.web.presenters.revisions import stories_of
from runs.web.presenters.timeline.reader import Timeline
from xyglue_apps.learning.library.storage import recording_for
from xyglue_apps.learning.template_specs.goals import read_goal
from xyglue_core.agents.acp.status import agents_found
from xyglue_core.brief.model import Brief, Check
from xyglue_core.brief.model import Path as BriefPath
from xyglue_core.brief.outline import BriefOutline
from xyglue_core.delivery.branch import is_under_git
from xyglue_core.delivery.lineage import Lineage
from xyglue_core.models.specs import is_installed_agent
from xyglue_core.proof.model import Proof
from xyglue_core.proof.outline import UNNEEDED, Section, sections_of


class Compared(NamedTuple):
    path: BriefPath
    attempt: AttemptResult | None


class RunPage:
    pruning_rule = PRUNING_RULE
    unneeded_means = UNNEEDED

    def __init__(self, run: Run) -> None:
        self.run = run
        self.badge = badge_of(run)
        self.versions = versions_of(run, self.badge)
        self.usage = UsageTotal.model_validate(run.usage)

    @cached_property
    def result(self) -> RunResult:
        return result_of(self.taken)

    @cached_property
    def taken(self) -> Run:
        return as_taken(self.run)

    @cached_property
    def brief(self) -> BriefView | None:
        brief = brief_of(self.run)
        # A Brief from a file is stored before it has been checked against the folder.
        is_ready = self.run.first_path or self.run.waiting_for or self.run.is_finished
        if brief is None or not is_ready or self.run.is_proof:
            return None
        has_model = has_a_model(self.run)
        brief = with_present_warnings(self.run, brief)
        recorded, workers = self._recorded_steps(brief), self.run.options.get("workers", {})
        return BriefView(brief, recorded=recorded, has_model=has_model, workers=workers)

    @property
    def blind_checks(self) -> BriefOutline:
        return BriefOutline(self.result.brief)

    @cached_property
    def remarks(self) -> list[str]:
        asked = RunHistory(revision_events(self.run)).rethink
        return asked.remarks if asked else []

    @cached_property
    def earlier_revisions(self) -> list[tuple[int, str]]:
        stories = stories_of(revision_events(self.run))
        return [told for told in reversed(stories.items()) if told[0] != self.run.revision]

    def _recorded_steps(self, brief: Brief) -> set[str]:
        if brief.template is None or not brief.template.promoted:
            return set()
        values = read_goal(self.run.goal).values
        return set(recording_for(brief.template.id, self.run.folder, values)[1])

    @cached_property
    def timeline(self) -> Timeline:
        timeline = Timeline(self.run)
        timeline.read_to(self.run.last_seq)
        return timeline

    @property
    def seconds(self) -> float:
        return self.timeline.clock.now(self.badge.status)

    @property
    def findings(self) -> list[Section]:
        return sections_of(self.result.proof) if self.result.proof else []

    @property
    def shown_attempt(self) -> AttemptResult | None:
        """The one that the user took, else the one that won, else the last."""
        attempts = reversed(self.result.attempts)
        return next((a for a in attempts if self.run.path_taken in ("", a.path)), None)

    @property
    def check_rows(self) -> list[tuple[CheckResult, str]]:
        """Each check, with what it did after the change."""
        proven = (
            {check.name: check.after for check in self.result.proof.checks}
            if self.result.proof
            else {}
        )
        checks = self.result.checks
        return [(c, proven.get(c.name) or ("passed" if c.passed else "failed")) for c in checks]

    @property
    def question(self) -> CallView:
        asked = self.run.waiting_for or {}
        return CallView(asked.get("tool", ""), asked.get("params") or {})

    @property
    def step_that_asks(self) -> str:
        """By the name that the timeline gives it."""
        asked, brief = self.run.waiting_for or {}, brief_of(self.run)
        steps = brief.path(asked["path"]).steps if brief and asked.get("path") else []
        labels = (step.label for step in steps if step.id == asked.get("step"))
        return next(labels, "") or asked.get("step") or ""

    @cached_property
    def failed_paths(self) -> list[str]:
        """Those that changed something first."""
        failed = self.run.attempts.filter(status=Status.FAILED, files_changed__gt=0)
        return list(failed.values_list("path", flat=True))

    @cached_property
    def attempts(self) -> list[Compared]:
        """Every path of a comparison and its attempt, once there is an outcome to show."""
        made = {attempt.path: attempt for attempt in self.result.attempts}
        if not self.result.compare or all(a.status == Status.RUNNING for a in made.values()):
            return []
        paths = sorted(self.result.brief.paths, key=lambda path: path.id)
        return [Compared(path, made.get(path.id)) for path in paths]

    @property
    def has_workers(self) -> bool:
        return any(attempt.worker for attempt in self.result.attempts)

    @property
    def compared_checks(self) -> list[tuple[Check, list[bool | None]]]:
        outcomes = [
            {check.name: check.passed for check in attempt.checks} if attempt else {}
            for _, attempt in self.attempts
        ]
        checks = self.result.brief.checks
        return [(check, [passed.get(check.name) for passed in outcomes]) for check in checks]

    @cached_property
    def applied(self) -> Applied | None:
        return next(reversed(applies_of(self.run)), None)

    @cached_property
    def root(self) -> str:
        return root_of(self.run)

    @property
    def is_under_git(self) -> bool:
        return bool(self.root) and is_under_git(Path(self.root))

    @property
    def continues_a_pull_request(self) -> bool:
        lineage = Lineage.load(self.run.workspace) if self.run.follows else None
        earlier = Run.objects.filter(pk__in=[e.run for e in lineage.earlier] if lineage else [])
        return any(run.delivery and run.delivery["pull_request"] for run in earlier)

    @property
    def paths_to_take(self) -> list[str]:
        return sorted(a.path for a in self.result.attempts if a.status == Status.SUCCESS)

    @cached_property
    def amended_by(self) -> list[Run]:
        later = Run.objects.filter(follows=self.run.pk, created_at__gt=self.run.created_at)
        return [run for run in later.order_by("created_at") if run.options.get("amends")]

    @property
    def model(self) -> str:
        return ", ".join(self.run.options.get("config", {}).get("model", []))

    @cached_property
    def known_models(self) -> list[str]:
        """The installed agents that were found, and the models of the latest runs."""
        latest = Run.objects.order_by("-created_at").values_list(
            "options__config__model", flat=True
        )
        used = (spec for specs in latest[:50] for spec in specs or ())
        models = (spec for spec in used if not is_installed_agent(spec))
        return list(dict.fromkeys([*(agent.spec for agent in agents_found()), *models]))

    @property
    def other_workers(self) -> list[str]:
        return [spec for spec in self.known_models if spec != self.model]

    @property
    def server_folder(self) -> Path:
        return Path.cwd()


def diff_for(run: Run, path: str | None = None, step: str | None = None) -> Diff:
    """Of one step, or else of the whole path: by default the one that won."""
    return _diff_at(run, run.last_seq, path, step)


@lru_cache(maxsize=3)
def _diff_at(run: Run, seq: int, path: str | None, step: str | None) -> Diff:
    """Kept, because a page asks for its files one by one."""
    if step is None:
        proof = attempt_of(run, path).proof
        unneeded = Proof.model_validate(proof).unneeded if proof else []
        return Diff(changes_of(run, path), diff_of(run, path), unneeded)
    return Diff(step_changes(run, path or "", step), step_diff(run, path or "", step))
