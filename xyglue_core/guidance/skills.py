"""Skills: a model is told what each is for, and reads one only when it needs it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from xyglue_core.errors import InputError, ToolError, did_you_mean
from xyglue_core.guidance.documents import Documents
from xyglue_core.tools.base import Tool
from xyglue_core.tools.function import tool

MOST_SKILLS = 100
_PLACE = ".agents/skills"
_MOST_DESCRIPTION_CHARACTERS = 1_024


@dataclass(frozen=True)
class Skill:
    name: str
    file: str
    description: str
    instructions: str


def find_skills(documents: Documents) -> tuple[dict[str, Skill], list[str]]:
    """The skills by name, and what is wrong with each one that is left out."""
    skills: dict[str, Skill] = {}
    problems = []
    try:
        names = documents.names_in(_PLACE)
    except InputError as error:
        return {}, [str(error)]
    for name in names:
        if len(skills) == MOST_SKILLS:
            problems.append(f"{_PLACE} has more than {MOST_SKILLS} skills, from '{name}' on.")
            break
        try:
            if file := documents.find(f"{_PLACE}/{name}", "SKILL.md"):
                skills[name] = _read(documents, name, file)
            elif name.lower().endswith(".md") and name.lower() != "readme.md":
                problems.append(f"{_PLACE}/{name} should be {_PLACE}/NAME/SKILL.md.")
        except InputError as error:
            problems.append(str(error))
    return skills, problems


def _read(documents: Documents, name: str, file: str) -> Skill:
    document = documents.document(file, ("description",))
    if not document.body:
        raise InputError(f"{file} holds no instructions.")
    description = document.fields.get("description") or document.body.splitlines()[0].lstrip("# ")
    return Skill(name, file, description[:_MOST_DESCRIPTION_CHARACTERS], document.body)


def loading_tool(documents: Documents, skills: Mapping[str, Skill]) -> Tool:
    @tool(writes_files=False, idempotent=True)
    def load_skill(name: str, file: str = "") -> str:
        """Read a skill's instructions, or with `file`, a file of the skill that they mention."""
        skill = next((s for s in skills.values() if s.name.lower() == name.strip().lower()), None)
        if skill is None:
            raise ToolError(f"There is no skill {name!r:.80}.{did_you_mean(name, list(skills))}")
        if not file:
            return skill.instructions
        own = Documents(documents.folder / PurePosixPath(skill.file).parent, documents.redact)
        try:
            return own.text(file)
        except InputError as error:
            raise ToolError(str(error)) from None

    return load_skill
