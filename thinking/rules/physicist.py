"""The rule-based Physicist: what cannot change, and the checks that hold a path to it."""

from collections.abc import Sequence

from thinking.agents import Analysis, Request, Survey
from thinking.domains import FEWEST_HABITS, GENERAL, domain_named
from thinking.language.intent import changes_tests, wants_tests_to_pass
from thinking.language.technologies import Demand
from thinking.language.words import words_of
from thinking.recalling import with_physics
from thinking.rules.memory_filter import filter_by_memory
from thinking.rules.playbook_choice import renderer_for
from thinking.rules.specifics import suited_domain
from xyglue_core.brief.model import Check, Constraint
from xyglue_core.project.facts import Project, Stack


class RulePhysicist:
    async def analyse(self, request: Request, survey: Survey) -> Analysis:
        renderer = renderer_for(request, survey)
        constraints = renderer.constraints() if renderer else []
        checks = renderer.checks() if renderer else []
        words = words_of(request.own_words)
        runs_suite = renderer is None or renderer.spec.project_tests
        if runs_suite and wants_tests_to_pass(words):
            checks += project_checks(survey.project)
        protect = released_tests(survey.project) if changes_tests(words) else []
        protect += renderer.protect() if renderer else []
        recalled = (
            filter_by_memory(renderer, survey.recalled).kept_to if renderer else survey.recalled
        )
        others = with_physics(recalled, constraints or _usual(request.own_words, survey))
        return Analysis(
            voice=request.author("physicist", "rules"),
            constraints=demanded(survey.demands) + others,
            checks=checks,
            protect=protect,
            suite=None if runs_suite else False,
        )


def project_checks(project: Project) -> list[Check]:
    several = len(project.tested) > 1
    return [
        Check(
            name=f"{stack.language} tests pass{_where(stack)}" if several else "tests pass",
            run=stack.test_command or "",
            source="project",
        )
        for stack in project.tested
    ]


def _where(stack: Stack) -> str:
    return f" in {stack.directory}" if stack.directory else ""


def released_tests(project: Project) -> list[str]:
    return list(dict.fromkeys(f"!{name}" for stack in project.tested for name in stack.test_files))


def demanded(demands: Sequence[Demand]) -> list[Constraint]:
    return [
        Constraint(name=demand.sentence, kind="physics", reason="The goal says so.")
        for demand in demands
    ]


def _usual(goal: str, survey: Survey) -> list[Constraint]:
    """The domain's elements that concern the goal, less the habits that are already decided."""
    settled = {word for demand in survey.decided for word in (demand.name, demand.kind)}
    # Nobody wants the framework of a working project replaced in passing.
    settled |= {"framework"} if survey.project.frameworks else set()
    words = words_of(goal)
    elements = suited_domain(survey.domain, survey.project, survey.decided).elements
    kept = [e for e in elements if settled.isdisjoint(e.settled_by) and e.concerns(words)]
    lacking = FEWEST_HABITS - sum(element.kind == "habit" for element in kept)
    if lacking > 0:
        kept += [e for e in domain_named(GENERAL).elements if e.kind == "habit"][:lacking]
    return [element.constraint() for element in kept]
