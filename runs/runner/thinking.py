"""Asks the three agents in turn. What one has already answered comes from the journal."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from runs.events import ThinkingFinished, ThinkingStarted
from runs.playbooks import playbook_folders, project_trust
from runs.revisions import check_digest
from runs.runner.baseline import run_before_approval
from runs.runner.context import RunContext
from runs.runner.following import earlier_work
from runs.runner.guidance import guidance_of, remembered, thinking_roles
from runs.runner.model import JournalTranscript
from runs.runner.output import OutputStream
from runs.runner.pause import pausing_for_the_provider
from runs.runner.setup import set_up
from runs.runner.unattended import call_unattended
from thinking.agents import (
    Analysis,
    Answer,
    Design,
    Request,
    Survey,
    Thinkers,
    assemble,
    suite_for,
)
from thinking.language.technologies import demands_in
from thinking.language.words import words_of
from thinking.recalling import Recalled, recall, with_physics
from thinking.rules import rule_thinkers
from thinking.user_constraints import analysis_with, design_with
from thinking.warnings import warnings, with_warnings
from xyglue_core.agents.check_feedback import suite_report
from xyglue_core.brief.model import Brief, Check, RecalledMemory, Role
from xyglue_core.environment.environment import Environment
from xyglue_core.models.messages import ToolCall
from xyglue_core.project.folder import Folder
from xyglue_core.project.stacks import read_project
from xyglue_core.proof.experiments import Runs
from xyglue_core.tools.base import ToolResult
from xyglue_core.workspace.files import remove

A = TypeVar("A", bound=Answer)
Think = Callable[[Thinkers, Request], Awaitable[A]]

_READING_SECONDS = 60.0
_COMMAND_SECONDS = 120.0
_THROWAWAY = "thinking"


class Thinking:
    """The model-driven agents also read, run and speak through it."""

    def __init__(self, context: RunContext, memory: Sequence[RecalledMemory], earlier: str) -> None:
        self._context = context
        self._throwaway: Environment | None = None
        self._emit: Callable[[str], None] = lambda text: None
        self._by_rules: Brief | None = None
        options, kept = context.options, context.runtime.unredacted.get(context.run.pk)
        rethink = context.history.rethink
        self._settled = rethink.settled if rethink else []
        # A person who marks a recalled entry as a habit waives it for this run.
        waived = {c.name.casefold() for c in self._settled if c.kind == "habit"}
        goal = kept.goal if kept else context.run.goal
        checks = [Check.model_validate(c) for c in kept.checks] if kept else options.checks
        given = context.brief if context.run.is_proof else options
        protect = given.protect
        self._own = rethink.own if rethink else None
        if self._own:
            checks = [c for c in context.brief.checks if self._digest(c) in self._own.checks]
            protect = self._own.protect
        self._request = Request(
            goal="\n".join([goal, *(rethink.remarks if rethink else ())]),
            folder=context.workspace.start_folder,
            divergence=context.config.divergence,
            names=dict(context.config.agents),  # type: ignore[arg-type]
            checks=given.checks if context.run.is_proof else checks,
            protect=protect,
            suite=given.suite,
            suite_found=context.suite_found,
            tools={tool.name: tool for tool in context.offered_tools()},
            requested_tools=options.tools or (),
            has_model=context.has_a_worker,
            playbook_folders=playbook_folders(),
            trust=project_trust(context.run.folder),
            memory=[entry for entry in memory if entry.text.casefold() not in waived],
            earlier=earlier,
            needs_every_path=options.compare or options.path in ("A", "B") or bool(waived),
            is_blind=context.run.is_proof,
        )

    @classmethod
    async def of(cls, context: RunContext) -> "Thinking":
        return cls(context, await remembered(context), await earlier_work(context))

    def recalled(self) -> tuple[list[Recalled], list[str]]:
        """What the Scout would recall, and its notes, for a Brief that it does not write."""
        return recall(self._request.memory, demands_in(words_of(self._request.own_words)))

    async def survey(self) -> Survey:
        return await self._ask("scout", Survey, lambda t, request: t.scout.survey(request))

    async def brief(self) -> Brief:
        if self._by_rules and not self._context.models:
            return self._by_rules
        survey = await self.survey()
        analysis = await self._ask(
            "physicist", Analysis, lambda t, request: t.physicist.analyse(request, survey)
        )
        analysis = self._less_what_was_removed(analysis_with(self._settled, analysis))
        design = await self._ask(
            "architect", Design, lambda t, request: t.architect.design(request, survey, analysis)
        )
        return assemble(self._request, survey, analysis, design_with(self._settled, design))

    def _less_what_was_removed(self, analysis: Analysis) -> Analysis:
        own = self._own
        if own is None:
            return analysis
        notes = list(analysis.notes)
        if own.had_steps:
            notes.append(
                "The paths are new, so the steps that you edited are only in revision "
                f"{self._context.brief.revision}."
            )
        checks = [c for c in analysis.checks if self._digest(c) not in own.removed_checks]
        protect = [line for line in analysis.protect if line not in own.removed_protect]
        return analysis.model_copy(update={"checks": checks, "protect": protect, "notes": notes})

    def _digest(self, check: Check) -> str:
        """As it is stored, which is without its secrets."""
        stored = self._context.journal.redactor.value(check.model_dump(mode="json"))
        return check_digest(Check.model_validate(stored))

    async def blind_analysis(self) -> Analysis:
        """The Physicist alone, for a change that needs no path."""
        survey = await rule_thinkers().scout.survey(self._request)
        survey = survey.model_copy(update={"playbook": None})
        return await self._ask(
            "physicist", Analysis, lambda t, request: t.physicist.analyse(request, survey)
        )

    async def by_rules(self) -> Brief:
        """What the rule-based agents say, which costs no call to a model."""
        if self._by_rules is None and not self._context.models:
            self._by_rules = await self.brief()
        elif self._by_rules is None:
            request, rules = self._request, rule_thinkers()
            survey = await rules.scout.survey(request)
            analysis = await rules.physicist.analyse(request, survey)
            design = await rules.architect.design(request, survey, analysis)
            self._by_rules = assemble(request, survey, analysis, design)
        return self._by_rules

    def given_brief(self) -> Brief:
        """The Brief from a file. Whichever template it names, none supplied it to this run."""
        brief = self._context.brief
        recalled, notes = self.recalled()
        kept = []
        for each in recalled:
            if broken := [path.id for path in brief.paths if each.is_broken_by(path)]:
                said = f'memory {each.entry.id}, "{each.entry.text}"'
                notes.append(f"The file's path {' and '.join(broken)} seems to break {said}")
            else:
                kept.append(each)
        # An exported Brief carries what its own run recalled, which may be none of this run's.
        stale = {entry.text for entry in brief.recalled}
        own = [constraint for constraint in brief.constraints if constraint.name not in stale]
        anew = {
            "template": None,
            "not_reproduced": None,
            "paths": [path.without_its_record() for path in brief.paths],
            "recalled": [each.entry for each in kept],
            "constraints": with_physics(kept, own),
            "notes": [*brief.notes, *notes],
        }
        return self.with_warnings(brief.model_copy(update=anew))

    def with_warnings(self, brief: Brief, replayed: str | None = None) -> Brief:
        """Adds those that a thought-out Brief would have. A replayed path needs no model."""
        paths = [] if self._request.has_model else [p for p in brief.paths if p.id != replayed]
        project = read_project(Folder(self._request.folder))
        suite = suite_for(self._request, brief.suite, project)
        notes = with_warnings(brief.notes, list(warnings(paths, brief.checks, suite)))
        return brief.model_copy(update={"suite": suite, "notes": notes})

    def transcript(self, name: str) -> JournalTranscript:
        rethink = self._context.history.rethink
        again = f"/{rethink.revision}" if rethink else ""
        return self._context.model.transcript(f"thinking/{name}{again}")

    async def call_tool(self, call: ToolCall) -> ToolResult:
        if call.name == "shell_exec" and self._context.sandbox:
            await self._own_copy()
        return await call_unattended(self._context, self._throwaway or self.environment, call)

    async def try_checks(self, checks: Sequence[Check]) -> Runs:
        context = self._context
        if context.sandbox:
            self._emit("Running the checks on the untouched code.\n")
        criteria = context.criteria(checks, False)
        return await run_before_approval(context, criteria)

    async def try_suite(self) -> str:
        context, request = self._context, self._request
        suite = context.suite_found if request.suite is None else request.suite
        criteria = context.criteria((), suite)
        is_known = context.experiments.kept_baseline((), criteria.suite)
        if criteria.suite and context.sandbox and not is_known:
            self._emit("Running the project's tests.\n")
        return suite_report(criteria.suite, await run_before_approval(context, criteria))

    async def _own_copy(self) -> Environment:
        self._throwaway = self._throwaway or await asyncio.to_thread(self._make_throwaway)
        return self._throwaway

    def _make_throwaway(self) -> Environment:
        copy = self._context.workspace.copy(_THROWAWAY)
        copy.clone()
        environment = self._context.environment_in(copy)
        timeout = min(environment.timeout, _COMMAND_SECONDS)
        if not self._request.is_blind:
            return replace(environment, timeout=timeout)
        # The change that is being proven is in the repository's history or index.
        for history in list(copy.path.rglob(".git")):
            remove(history)
        return replace(environment, timeout=timeout, start=None, read_only=())

    @property
    def environment(self) -> Environment:
        context = self._context
        folder, home = context.workspace.start_folder, context.workspace.root / "thinking"
        return Environment(
            folder,
            home,
            context.sandbox,
            timeout=_READING_SECONDS,
            package=context.origin.package,
            settings=context.config.for_commands,
        )

    def on_text(self, role: Role, text: str) -> None:
        self._emit(text)

    def redact(self, text: str) -> str:
        return self._context.journal.redactor.text(text)

    async def _answer(self, role: Role, think: Think[A]) -> A:
        context = self._context
        if not context.models:
            return await think(rule_thinkers(), self._request)
        from runs.runner.agents.thinker import provider_for_thinking
        from thinking.model import model_thinkers

        roles = thinking_roles(guidance_of(context))
        specs = roles[role].models(context.models) if role in roles else context.models
        ran: list[str] = []
        try:
            async with provider_for_thinking(
                context, specs, self._own_copy, lambda spec: self.transcript(f"{role} {spec}"), ran
            ) as provider:
                thinkers = model_thinkers(provider, context.model.budget, self, ran)
                return await think(thinkers, replace(self._request, roles=roles))
        finally:
            # What one agent left there must not mislead the next.
            self._throwaway = None
            await asyncio.to_thread(context.workspace.remove_copy, _THROWAWAY)

    async def _ask(self, role: Role, kind: type[A], think: Think[A]) -> A:
        journal = self._context.journal
        if role in journal.history.findings:
            return kind.model_validate(journal.history.findings[role])
        if self._context.models:
            # A model is told what is installed, and runs commands.
            expected = () if self._request.is_blind else (await self.by_rules()).checks
            await set_up(self._context, expected, vouched=None)
        journal.note(ThinkingStarted(role=role, name=self._request.names[role]))
        with OutputStream(journal, "thinking", role) as self._emit, pausing_for_the_provider():
            answer = await self._answer(role, think)
        findings = None if role == "architect" else answer.model_dump(mode="json")
        journal.note(ThinkingFinished(role=role, findings=findings))
        return answer
