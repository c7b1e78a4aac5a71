"""Asks the three agents in turn. What one has already answered comes from the journal."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from runs.events import ThinkingFinished, ThinkingStarted
from runs.runner.context import RunContext
from runs.runner.output import OutputStream
from runs.runner.pause import pausing_for_the_provider
from runs.runner.setup import set_up
from runs.runner.thinking.request import less_what_was_removed, request_of, settled_in
from thinking.agents import (
    Analysis,
    Answer,
    Design,
    Request,
    Survey,
    Thinkers,
    assemble,
)
from thinking.user_constraints import analysis_with, design_with
from xyglue_core.brief.model import Brief, Role

A = TypeVar("A", bound=Answer)
Think = Callable[[Thinkers, Request], Awaitable[A]]


class Thinking:
    def __init__(self, context: RunContext, request: Request) -> None:
        self._context, self.request = context, request
        self._by_rules: Brief | None = None

    @classmethod
    async def of(cls, context: RunContext) -> "Thinking":
        return cls(context, await request_of(context))

    async def survey(self) -> Survey:
        return await self._ask("scout", Survey, lambda t, request: t.scout.survey(request))

    async def brief(self) -> Brief:
        if self._by_rules and not self._context.models.specs:
            return self._by_rules
        survey = await self.survey()
        analysis = await self._ask(
            "physicist", Analysis, lambda t, request: t.physicist.analyse(request, survey)
        )
        settled = settled_in(self._context)
        analysis = less_what_was_removed(self._context, analysis_with(settled, analysis))
        design = await self._ask(
            "architect", Design, lambda t, request: t.architect.design(request, survey, analysis)
        )
        return assemble(self.request, survey, analysis, design_with(settled, design))

    async def blind_analysis(self) -> Analysis:
        """The Physicist alone, for a change that needs no path."""
        survey = await _rule_thinkers().scout.survey(self.request)
        survey = survey.model_copy(update={"playbook": None})
        return await self._ask(
            "physicist", Analysis, lambda t, request: t.physicist.analyse(request, survey)
        )

    async def by_rules(self) -> Brief:
        """What the rule-based agents say, which costs no call to a model."""
        if self._by_rules is None and not self._context.models.specs:
            self._by_rules = await self.brief()
        elif self._by_rules is None:
            request, rules = self.request, _rule_thinkers()
            survey = await rules.scout.survey(request)
            analysis = await rules.physicist.analyse(request, survey)
            design = await rules.architect.design(request, survey, analysis)
            self._by_rules = assemble(request, survey, analysis, design)
        return self._by_rules

    async def _answer(self, role: Role, think: Think[A], emit: Callable[[str], None]) -> A:
        if not self._context.models.specs:
            return await think(_rule_thinkers(), self.request)
        from runs.runner.thinking.by_model import answer_by_model

        return await answer_by_model(self._context, self.request, role, think, emit)

    async def _ask(self, role: Role, kind: type[A], think: Think[A]) -> A:
        journal = self._context.journal
        if role in journal.history.findings:
            return kind.model_validate(journal.history.findings[role])
        if self._context.models.specs:
            # A model is told what is installed, and runs commands.
            expected = () if self.request.is_blind else (await self.by_rules()).checks
            await set_up(self._context, expected, preapproved=None)
        journal.note(ThinkingStarted(role=role, name=self.request.names[role]))
        with OutputStream(journal, "thinking", role) as emit, pausing_for_the_provider():
            answer = await self._answer(role, think, emit)
        findings = None if role == "architect" else answer.model_dump(mode="json")
        journal.note(ThinkingFinished(role=role, findings=findings))
        return answer


def _rule_thinkers() -> Thinkers:
    """A proof and a Brief from a file need none, and so load no playbook."""
    from thinking.rules import rule_thinkers

    return rule_thinkers()
