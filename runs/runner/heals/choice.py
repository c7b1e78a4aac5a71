"""Decides on the next heal, within the run's bounds. Nothing is changed or stored here."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from healing.choosing import FixChoice, KnownPattern, choose, is_for_a_model
from healing.library.curation import known_patterns
from runs.events import HealStarted
from runs.journal.history import Heal
from runs.journal.thread import in_database
from runs.runner.criteria import protected_in
from runs.runner.failures import NOT_REPEATED, FailedStep, site_of
from runs.runner.path_run import PathRun
from xyglue_core.agents.budget import BudgetSpent


async def next_heal(path_run: PathRun, failures: Sequence[FailedStep]) -> HealStarted | str | None:
    """The heal to start; else why there is none, where that is worth telling."""
    config = path_run.context.config
    if not (config.max_heals_per_step and config.max_heals_per_run):
        return None
    earlier = path_run.history.heals_of(failures[0].target)
    if any(heal.finished and heal.finished.detail.startswith(NOT_REPEATED) for heal in earlier):
        return None
    library = await in_database(known_patterns)
    started = await asyncio.to_thread(_Chooser(path_run, failures).choose, library)
    if started is None:
        return _why_not(path_run, failures[0])
    if started.number > config.max_heals_per_run:
        return f"Healing stops: the run has had its {config.max_heals_per_run} heals."
    if len(earlier) >= config.max_heals_per_step:
        return f"Healing stops: '{started.name}' has had its {config.max_heals_per_step} heals."
    return started


def _why_not(path_run: PathRun, failed: FailedStep) -> str | None:
    wait, longest = failed.failure.retry_after or 0, path_run.context.config.longest_heal_wait
    if wait > longest and not failed.failure.advice:
        return (
            f"'{failed.step.id}' was told to wait {wait:.0f} s, and longest_heal_wait is "
            f"{longest:g} s, so it was not tried again."
        )
    return None


class _Chooser:
    def __init__(self, path_run: PathRun, failures: Sequence[FailedStep]) -> None:
        self._path_run, self._context, self._failures = path_run, path_run.context, failures
        self._earlier = path_run.history.heals_of(failures[0].target)
        self._failing = [failed.failure.signature for failed in failures]
        self._undoes = self._useless_heal()
        self._tree = self._undoes.started.checkpoint if self._undoes else self._last_good_tree()

    def choose(self, library: Sequence[KnownPattern]) -> HealStarted | None:
        is_last = len(self._earlier) + 1 == self._context.config.max_heals_per_step
        sites = [site_of(self._path_run, t, self._tree, self._earlier) for t in self._failures]
        if self._failures[0].is_disputed:
            return self._for_held_out_checks(self._failures[0])
        for failed, site in zip(self._failures, sites, strict=True):
            tried = {
                heal.started.fix_id
                for heal in self._earlier
                if heal.started.signature == failed.failure.signature
            }
            if choice := choose(failed.failure, site, library, tried, last_chance=is_last):
                return self._by_fix(failed, choice)
        for failed, site in zip(self._failures, sites, strict=True):
            is_repairable = failed.is_for_a_model and is_for_a_model(failed.failure, site)
            if is_repairable and self._may_ask_the_model():
                summary = "Give the model the evidence, and let it repair the cause."
                return self._started(failed, self._tree, by="model", summary=summary)
        return None

    def _for_held_out_checks(self, failed: FailedStep) -> HealStarted | None:
        """One repair, since with more a model could find the inputs by trial."""
        had_one = any(heal.started.name == failed.step.id for heal in self._earlier)
        if had_one or not self._may_ask_the_model():
            return None
        summary = "Tell the model which physics it missed, and let it repair that once."
        return self._started(failed, self._tree, by="model", summary=summary)

    def _useless_heal(self) -> Heal | None:
        """The last fix, if the failure outlived it: what it did has no place in the result."""
        last = self._earlier[-1] if self._earlier else None
        if last is None or last.applied is None or last.started.signature not in self._failing:
            return None
        # A model's repair may be half of the answer, and the next one builds on it.
        is_plain = last.started.by != "model" and not last.change.get("fallback")
        changed = last.change or last.applied.checkpoint != last.started.checkpoint
        return last if is_plain and changed and not self._failures[0].step.is_for_an_agent else None

    def _last_good_tree(self) -> str:
        path_run, failed = self._path_run, self._failures[0]
        if failed.check:
            return path_run.attempt.tree
        if not path_run.writes_files(failed.step):
            return path_run.copy.checkpoint()
        return path_run.history.checkpoint or self._context.workspace.start_tree

    def _may_ask_the_model(self) -> bool:
        context = self._context
        repairs = [heal for heal in self._earlier if heal.started.by == "model"]
        # One that gave up would do no better a second time, and a refusal binds the model too.
        ended_badly = any(heal.finished for heal in repairs) or any(
            heal.finished and heal.finished.outcome == "declined" for heal in self._earlier
        )
        has_worker = context.models.specs_for(self._path_run.path.id)
        if not has_worker or ended_badly or len(repairs) >= context.config.max_repairs:
            return False
        try:
            context.models.budget.check()
        except BudgetSpent:
            return False
        return not protected_in(context, self._tree)

    def _by_fix(self, failed: FailedStep, choice: FixChoice) -> HealStarted:
        remedy, tree = choice.remedy, self._tree
        if failed.step.is_for_an_agent and remedy.change.starts_afresh:
            # Its calls made checkpoints of their own, which a new conversation knows nothing of.
            began_at = self._path_run.history.began_at[failed.step.id]
            tree = began_at or self._context.workspace.start_tree
        started = partial(
            self._started,
            failed,
            tree,
            fix=choice.fix.model_dump(mode="json", exclude_defaults=True)
            | {"kind": choice.fix.kind},
            fix_id=choice.fix_id,
            summary=remedy.summary,
            remedy=remedy.model_dump(mode="json", exclude_defaults=True),
            not_before=time.time() + remedy.wait if remedy.wait else 0,
        )
        if choice.pattern is None:
            return started(by="rule")
        entry, preapproved = choice.pattern.entry, choice.pattern.preapproved
        return started(
            by="pattern", pattern=entry.key, pattern_name=entry.name, vouched=preapproved
        )

    def _started(self, failed: FailedStep, tree: str, **how: Any) -> HealStarted:
        return HealStarted(
            path=self._path_run.path.id,
            number=len(self._context.history.heals) + 1,
            of="check" if failed.check else "step",
            name=failed.step.id,
            error=failed.failure.evidence,
            category=failed.failure.category.value,
            signature=failed.failure.signature,
            failing=self._failing,
            checkpoint=tree,
            undoes=self._undoes.started.number if self._undoes else None,
            **how,
        )
