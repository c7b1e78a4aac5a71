"""The facts about a folder that agents and playbooks go by."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Stack(BaseModel):
    """One ecosystem found in the folder."""

    model_config = ConfigDict(frozen=True)

    language: str
    # Where it is, if not at the top. Its commands are run from the top, and `cd` there.
    directory: str = ""
    # The folders of a workspace's packages.
    members: list[str] = []
    frameworks: list[str] = []
    package_manager: str | None = None
    test_command: str | None = None
    lint_command: str | None = None
    # Gitignore patterns for the tests, and for the files that decide which of them run.
    test_files: list[str] = []


class Project(BaseModel):
    model_config = ConfigDict(frozen=True)

    stacks: list[Stack] = []

    @property
    def languages(self) -> list[str]:
        return list(dict.fromkeys(s.language for s in self.stacks if s.language != "Make"))

    @property
    def frameworks(self) -> list[str]:
        return list(dict.fromkeys(name for stack in self.stacks for name in stack.frameworks))

    @property
    def tested(self) -> list[Stack]:
        """The stacks whose tests speak for the project."""
        return _foremost([stack for stack in self.stacks if stack.test_command])

    @property
    def lint_commands(self) -> list[str]:
        linted = _foremost([stack for stack in self.stacks if stack.lint_command])
        return [stack.lint_command or "" for stack in linted]

    def as_data(self) -> dict[str, Any]:
        """Plain values, for a playbook's templates."""
        return self.model_dump() | {
            "languages": self.languages,
            "frameworks": self.frameworks,
            "test_commands": [stack.test_command for stack in self.tested],
            "lint_commands": self.lint_commands,
        }

    def describe(self) -> str:
        """Such as "Python (Django) and Node in web/", or nothing when no code was found."""
        return " and ".join(
            stack.language
            + (f" ({', '.join(stack.frameworks)})" if stack.frameworks else "")
            + (f" in {stack.directory}/" if stack.directory else "")
            for stack in self.stacks
            if stack.language != "Make"
        )


def _foremost(stacks: list[Stack]) -> list[Stack]:
    """Those at the top. Failing that a Makefile, which usually wraps the rest; then the rest."""
    top = [stack for stack in stacks if not stack.directory]
    return [stack for stack in top if stack.language != "Make"] or top or stacks
