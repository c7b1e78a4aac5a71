"""Reads the tasks of make, just, Task, npm and the runners that keep theirs in TOML."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from xyglue_core.project.requirements import json_in

USUAL_TASK_FILES = """Makefile makefile GNUmakefile justfile Justfile .justfile package.json
    Taskfile.yml Taskfile.yaml pyproject.toml Pipfile hatch.toml pixi.toml mise.toml .mise.toml
    Makefile.toml""".split()  # noqa: SIM905
MAKEFILE = re.compile(r"(GNUm|[Mm])akefile|.*\.(mk|make|just)|\.?[Jj]ustfile")
TASK_FILE = re.compile(
    "|".join([MAKEFILE.pattern, r"[Tt]askfile.*\.ya?ml", *map(re.escape, USUAL_TASK_FILES)])
)

_RULE = re.compile(r"([^\s:=#][^:=#]*?)::?(?!=)")
_RECIPE_WITH_DEFAULTS = re.compile(r"([\w-]+) [^:#=]*=[^:#]*:(?!=)")
_VARIABLE = re.compile(r"(?:(?:export|override)\s+)*([\w.-]+)\s*[:+?!]*=")
_TABLE = re.compile(r"\[+([\w.:'\" -]+)\]+\s*(#.*)?$")
_KEY = re.compile(r"""( *)['"]?([\w.:-]+?)['"]?(?::\s|\s*=\s*['"\[{])""")
# A project's own `scripts` are the programs that it installs.
_TASK_KEY = re.compile(r"(?:^|\.)(?<!project\.)(?<!poetry\.)(?:tasks|scripts|vars)\.([^.]+)")


def tasks_in(path: str, text: str) -> dict[str, str]:
    """The text of each task and variable."""
    name = posixpath.basename(path)
    if name == "package.json":
        return scripts_of(json_in(text))
    tasks: dict[str, str] = defaultdict(str)
    lines = text.splitlines(keepends=True)
    for line, owners in zip(lines, owners_of(name, lines), strict=True):
        for owner in owners:
            tasks[owner] += line
    return tasks


def scripts_of(package: dict[str, Any]) -> dict[str, str]:
    scripts = package.get("scripts")
    return {name: str(text) for name, text in scripts.items()} if isinstance(scripts, dict) else {}


def owners_of(name: str, lines: Sequence[str]) -> Iterator[list[str]]:
    """For each line of the file of this name, the tasks or the variable that it defines."""
    return _in_a_makefile(lines) if MAKEFILE.fullmatch(name) else _by_keys(lines)


def _in_a_makefile(lines: Sequence[str]) -> Iterator[list[str]]:
    targets: list[str] = []
    owners: list[str] = []
    previous = ""
    for line in lines:
        start = line.lstrip("\ufeff@")
        if previous.rstrip("\r\n").endswith("\\"):
            pass
        elif line[:1] in "\t " and line.strip() and targets:
            owners = targets
        elif variable := _VARIABLE.match(start.lstrip(" ")):
            owners, targets = [variable[1]], []
        elif rule := _RULE.match(start) or _RECIPE_WITH_DEFAULTS.match(start):
            owners = targets = rule[1].split()
        else:
            owners = []
        previous = line
        yield owners


def _by_keys(lines: Sequence[str]) -> Iterator[list[str]]:
    """Of TOML or YAML. A parser would not say which lines a key has."""
    keys: dict[int, str] = {}
    for line in (line.lstrip("\ufeff") for line in lines):
        if table := _TABLE.match(line):
            keys = {-1: re.sub(r"['\" ]", "", table[1])}
        elif key := _KEY.match(line):
            depth = len(key[1])
            keys = {d: name for d, name in keys.items() if d < depth} | {depth: key[2]}
        yield _TASK_KEY.findall(".".join(keys.values()))[:1]
