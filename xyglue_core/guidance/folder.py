"""The guidance of one folder, as sessions and runs both use it."""

from collections.abc import Callable
from pathlib import Path

from xyglue_core.errors import InputError
from xyglue_core.guidance.documents import Documents
from xyglue_core.guidance.roles import ProjectRole, find_role, no_such_role
from xyglue_core.guidance.skills import find_skills, loading_tool
from xyglue_core.prompt_text import bullets, fenced
from xyglue_core.tools.base import Tool


class Guidance:
    """A faulty AGENTS.md or skill is left out, and `problems` says why."""

    def __init__(
        self, folder: Path, redact: Callable[[str], str] = str, root: Path | None = None
    ) -> None:
        """In a monorepo, the AGENTS.md of its `root` comes before the folder's own."""
        self._documents = Documents(folder, redact)
        self.skills, faults = find_skills(self._documents)
        texts = []
        for place in dict.fromkeys([root or folder, folder]):
            documents = Documents(place, redact)
            try:
                if file := documents.find("", "AGENTS.md"):
                    texts.append(documents.text(file))
            except InputError as error:
                faults.insert(0, str(error))
        self.agents_md = "\n\n".join(texts)
        self.problems = [f"Not used: {fault}" for fault in faults]

    def sections(self, *, read_with: str | None = "load_skill") -> list[tuple[str, str]]:
        """Titles and bodies for a prompt. `read_with` names the tool that opens a skill."""
        skills = bullets(f"{s.name} ({s.file}): {s.description}" for s in self.skills.values())
        how = f"Before work that one of these covers, read it with {read_with}, and follow it."
        if read_with is None:
            how = "The agent that does the work can read these. Name one where it applies."
        return [
            ("The project's AGENTS.md (the goal comes first)", fenced(self.agents_md)),
            ("The project's skills", skills and f"{how}\n\n{skills}"),
        ]

    def tools(self) -> list[Tool]:
        """`load_skill`, where there are skills."""
        return [loading_tool(self._documents, self.skills)] if self.skills else []

    def role(self, name: str) -> ProjectRole:
        """An InputError if it is missing or faulty."""
        if role := self.role_if_any(name):
            return role
        raise no_such_role(self._documents, name)

    def role_if_any(self, name: str) -> ProjectRole | None:
        return find_role(self._documents, name)
