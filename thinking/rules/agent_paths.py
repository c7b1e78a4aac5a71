"""Three paths of `agent` steps, for a goal that no playbook takes."""

from collections.abc import Sequence
from dataclasses import dataclass

from thinking.agents import Analysis, Request, Survey
from thinking.domains import GENERAL, domain_named
from thinking.rules.specifics import listing, subject_of
from xyglue_core.brief.model import AGENT_TOOL, Constraint, Level, Path, PathId, Step

NEAREST, BOLDEST = 0, -1


@dataclass(frozen=True)
class _Approach:
    id: PathId
    label: str
    risk: Level
    # Each habit to break, and what to do instead.
    instead: dict[str, str]
    also: str = ""

    def lines(self) -> list[str]:
        swaps = [f"{new.rstrip('.')}." for new in self.instead.values()]
        return [*swaps, self.also] if self.also else swaps


def agent_paths(request: Request, survey: Survey, analysis: Analysis) -> list[Path]:
    return [
        Path(
            id=approach.id,
            label=approach.label,
            summary=" ".join(approach.lines()),
            risk=approach.risk,
            breaks=list(approach.instead),
            source="playbook",
            steps=_steps(approach, request, survey),
        )
        for approach in _approaches(request.divergence, survey, analysis)
    ]


def _approaches(divergence: Level, survey: Survey, analysis: Analysis) -> list[_Approach]:
    habits = [c for c in analysis.constraints if c.kind == "habit" and c.alternatives]
    # Another form of the Physicist may have left too few to tell three paths apart.
    if len(habits) < 2:
        habits += [e for e in domain_named(GENERAL).elements if e.kind == "habit"]
    elements = (e for name in (survey.domain, GENERAL) for e in domain_named(name).elements)
    known = {element.name for element in elements if element.pays}
    paying = [habit for habit in habits if habit.name in known] or habits
    paying = paying[: 1 if divergence == "low" else len(habits) - 1]

    def swap(broken: Sequence[Constraint], reach: int) -> dict[str, str]:
        return {habit.name: habit.alternatives[reach] for habit in broken}

    ideas = survey.benchmark.ideas if divergence == "high" else []
    usual = " ".join(f"{step.rstrip('.')}." for step in survey.benchmark.sequence)
    return [
        _Approach(
            "A",
            "Break every habit",
            "medium" if divergence == "low" else "high",
            swap(habits, NEAREST if divergence == "low" else BOLDEST),
            f"Borrow an idea where it fits. {ideas[0]}" if ideas else "",
        ),
        _Approach(
            "B",
            "Break the habits that pay",
            "low" if divergence == "low" else "medium",
            swap(paying, BOLDEST if divergence == "high" else NEAREST),
            "Otherwise keep to convention.",
        ),
        _Approach(
            "C",
            "The standard way, done well",
            "low",
            {},
            usual or "Follow convention, with care.",
        ),
    ]


def _steps(approach: _Approach, request: Request, survey: Survey) -> list[Step]:
    """The runner tells the model the goal, physics, checks and summary, so these do not."""
    subject = subject_of(request.own_words)
    lint = listing([f"`{command}`" for command in survey.project.lint_commands])

    def step(name: str, label: str, *sentences: str) -> Step:
        instruction = " ".join(filter(None, sentences))
        return Step(id=name, label=label, tool=AGENT_TOOL, params={"instruction": instruction})

    where = f"Start from {listing(survey.files)}." if survey.files else ""
    build = step(
        "build",
        next(iter(approach.instead.values()), "Do the job the usual way"),
        where
        or (
            f"Find what the folder holds on {subject}." if subject and survey.project.stacks else ""
        ),
        "Apply this plan's approach as far as the goal reaches, and no further."
        if approach.instead
        else "Follow those parts of the usual order that the goal needs, in the project's style.",
        f"Use {listing(request.requested_tools)}." if request.requested_tools else "",
        f"Add no findings to {lint}." if lint else "",
    )
    if approach.id != "A":
        return [build]
    challenge = step(
        "challenge",
        "Test the unusual choices against the physics",
        "Try the work against each thing that cannot change, and fix what does not hold.",
        "Then remove whatever the goal does not need.",
    )
    return [build, challenge]
