"""Finding the projects in a folder: at its top, or else a little way down."""

import re
import shlex
from collections.abc import Callable, Iterator

from xyglue_core.project import python
from xyglue_core.project.compiled_languages import GRADLE_FILES, read_go, read_java, read_rust
from xyglue_core.project.facts import Project, Stack
from xyglue_core.project.folder import Folder
from xyglue_core.project.node import read_node
from xyglue_core.project.task_runners import read_recipes

MOST_NESTED = 8
_Reader = Callable[[Folder], Stack]
_MANIFESTS: dict[_Reader, tuple[str, ...]] = {
    python.read_python: python.MANIFESTS,
    read_node: ("package.json", "pnpm-workspace.yaml"),
    read_go: ("go.mod", "go.work"),
    read_rust: ("Cargo.toml",),
    read_java: ("pom.xml", *GRADLE_FILES),
}
# Folders whose children are projects, and folders whose manifests are not the project's own.
_SHELVES = {"apps", "packages", "services", "libs", "crates", "modules", "projects", "src"}
ASIDES = re.compile(
    r"docs?|examples?|samples?|demos?|tests?|e2e|fixtures?|testdata|bench(es|marks?)?|fuzz"
    r"|build|dist|out|third[_-]?party|templates?"
)


def read_project(folder: Folder) -> Project:
    stacks = []
    for read, manifests in _MANIFESTS.items():
        at_top = read(folder) if folder.has(*manifests) else None
        # A manifest that only holds the tools of a repository leaves the real ones below it.
        is_a_shell = at_top and not (at_top.test_command or at_top.members or at_top.frameworks)
        places = list(_places(folder, manifests)) if not at_top or is_a_shell else []
        stacks += [at_top] if at_top else []
        stacks += [_seen_from_the_top(folder, place, read) for place in places[:MOST_NESTED]]
    if not any(stack.language == "Python" for stack in stacks) and _is_loose_python(folder, stacks):
        stacks.insert(0, python.read_python(folder))
    return Project(stacks=[*stacks, *filter(None, [read_recipes(folder)])])


def _places(folder: Folder, manifests: tuple[str, ...]) -> Iterator[str]:
    found: set[str] = set()
    for path in folder.find(*manifests):
        *parts, _ = path.split("/")
        place = "/".join(parts)
        near = len(parts) == 1 or (len(parts) == 2 and parts[0] in _SHELVES)
        aside = any(ASIDES.fullmatch(part.lower()) for part in parts)
        if near and not aside and place.isprintable() and found.isdisjoint([parts[0], place]):
            found.add(place)
            yield place


def _is_loose_python(folder: Folder, others: list[Stack]) -> bool:
    """Python with no manifest. Beside another language, a stray test deep down does not count."""
    tests = folder.find(*python.TESTS)
    if others:
        tests = [path for path in tests if path.partition("/")[0] in ("tests", "test", path)]
    return bool(tests) or any(name.endswith(".py") for name in folder.entries)


def _seen_from_the_top(folder: Folder, place: str, read: _Reader) -> Stack:
    inner = folder.within(place)
    stack = read(inner)
    argument = f"./{place}" if place.startswith("-") else place
    enter = f"cd {shlex.quote(argument)} && "
    literal = re.sub(r"([\\*?\[])", r"\\\1", place)
    # Only an environment at the top is put on PATH.
    own = next((name for name in (".venv", "venv") if inner.has(name)), None)

    def command(text: str | None) -> str | None:
        if text and own and text.startswith("python3 "):
            text = f"{own}/bin/python{text.removeprefix('python3')}"
        return text and enter + text

    return stack.model_copy(
        update={
            "directory": place,
            "members": [f"{place}/{member}" for member in stack.members],
            "test_command": command(stack.test_command),
            "lint_command": command(stack.lint_command),
            "test_files": [
                f"/{literal}{name}" if name[0] == "/" else name for name in stack.test_files
            ],
        }
    )
