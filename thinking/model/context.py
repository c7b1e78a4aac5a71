"""What the agents are told of the folder and of each other's answers, as titled sections."""

from collections.abc import Sequence

from thinking.agents import Survey
from xyglue_core.agents.step import describe_findings, listing
from xyglue_core.brief.model import Constraint
from xyglue_core.project.folder import Folder
from xyglue_core.prompt_text import bullets

Section = tuple[str, str]


def folder_section(folder: Folder, survey: Survey) -> Section:
    if not folder.entries:
        return "The folder", "It is empty: the work starts from nothing."
    stack = survey.project.describe()
    return "The folder", (f"It holds a {stack} project.\n" if stack else "") + listing(folder.files)


def memory_section(survey: Survey) -> Section:
    entries = bullets(each.entry.text for each in survey.recalled)
    return "What the user has asked to be remembered (physics, unless the goal differs)", entries


def survey_sections(survey: Survey) -> list[Section]:
    usual = survey.benchmark
    return [
        ("What the Scout found in the folder", describe_findings(survey.findings)),
        ("How the job is usually done", f"{usual.summary}\n{bullets(usual.sequence)}"),
        ("The usual tools", bullets(usual.tools)),
        ("The usual assumptions", bullets(usual.assumptions)),
        ("Ideas from other fields", bullets(usual.ideas)),
    ]


def constraint_sections(constraints: Sequence[Constraint]) -> list[Section]:
    def described(kind: str) -> str:
        return bullets(
            f'"{c.name}": {c.reason}\n{bullets(f"Instead: {other}" for other in c.alternatives)}'
            for c in constraints
            if c.kind == kind
        )

    return [("Physics", described("physics")), ("Habits", described("habit"))]
