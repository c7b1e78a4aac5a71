"""Where a goal points in the project, so that the Scout need not spend calls to get there."""

import re
from pathlib import PurePosixPath

from thinking.agents import Request, Survey
from xyglue_core.agents.calls import CallTool
from xyglue_core.models.messages import ToolCall
from xyglue_core.project.folder import Folder
from xyglue_core.project.stacks import ASIDES
from xyglue_core.proof.sides import SOURCE_FILE, is_named_as_a_test

# Called, quoted as code, snake_case or camelCase; and failing those, any long word.
_CODE = re.compile(r"(\w{3,})\(|`(?:\w+\.)*(\w{3,})`|\b([^\W_]+_\w+|[A-Za-z]+[a-z][A-Z]\w+)\b")
_LONG_WORD = re.compile(r"\b[A-Za-z]{6,}\b")
_DEFINES = (
    r"\b(?:def|class|function|func(?: \([^)]*\))?|fn|struct|type)\s+(?:{0})\b"
    r"|\b(?:{0})\s*=\s*(?:async\s+)?(?:function\b|\([^()]*\)\s*=>)"
)
_MOST_NAMES = 30
_MOST_FILES = 2
_LINES_OF_A_SHORT_FILE = 200
_LINES_OF_A_DEFINITION = 80
_FILES_OF_A_TINY_PROJECT = 6


async def places_for(request: Request, survey: Survey, call_tool: CallTool) -> list[str]:
    """The files that define what the goal names, or that are named like it, and their tests."""
    folder = Folder(request.folder)
    sources = [name for name in folder.files if SOURCE_FILE.search(name)]
    if len(sources) <= _FILES_OF_A_TINY_PROJECT:
        return [*survey.files, *sources]
    lines = await _definitions(request.goal, call_tool)
    files = [name for name in dict.fromkeys([*lines, *survey.files]) if _is_the_product(name)]
    places = []
    for name in files[:_MOST_FILES]:
        line = lines.get(name, 1)
        is_short = folder.read(name).count("\n") <= _LINES_OF_A_SHORT_FILE
        places.append(name if is_short else f"{name}:{line}-{line + _LINES_OF_A_DEFINITION}")
    stems = {PurePosixPath(name).stem for name in files[:1]}
    tests = [name for name in sources if is_named_as_a_test(name) and _subject_of(name) in stems]
    return [*places, *tests[:1]]


async def _definitions(goal: str, call_tool: CallTool) -> dict[str, int]:
    """Each file's first definition, by line number."""
    for names in (["".join(groups) for groups in _CODE.findall(goal)], _LONG_WORD.findall(goal)):
        if not names:
            continue
        pattern = _DEFINES.format("|".join(list(dict.fromkeys(names))[:_MOST_NAMES]))
        found = await call_tool(ToolCall(id="leads", name="grep", params={"pattern": pattern}))
        lines: dict[str, int] = {}
        for path, line in re.findall(r"(?m)^(.+?):(\d+):", found.output):
            if SOURCE_FILE.search(path) and _is_the_product(path):
                lines.setdefault(path, int(line))
        if lines:
            return lines
    return {}


def _is_the_product(path: str) -> bool:
    return not (is_named_as_a_test(path) or any(map(ASIDES.fullmatch, path.split("/")[:-1])))


def _subject_of(test: str) -> str:
    return re.sub(r"^test_|[._-](?:test|spec)s?$", "", PurePosixPath(test).stem)
