"""Finds the scripts, make targets and package scripts that do the checking.

This only says which side of a patch they are on. What a change to them does is found by running
them, so the words of a command are enough here, and no shell is parsed.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from xyglue_core.brief.model import Check
from xyglue_core.project.outcomes.runners import TEST_RUNNERS
from xyglue_core.project.requirements import json_in
from xyglue_core.proof.shared_files import MAKEFILE, make_owners, scripts_of
from xyglue_core.workspace.patch import Patch

_CHECKING = re.compile(
    r"(pre|post|run|unit|self|py|smoke|type)?(tests?|specs?|checks?|lint)"
    r"|e2e|verify|validate|smoke|ci|acceptance|coverage|qa"
)
_RUNNERS = "|".join(map(re.escape, TEST_RUNNERS))
_STARTS_TESTS = re.compile(
    rf"(?m)^[^#\n]*?(?:(?<![\w./-])(?:\S*bin/)?(?:{_RUNNERS})(?![\w.-])"
    r"|\b(?:cargo|go|npm|pnpm|yarn|make|mvnw?|gradlew?|manage\.py) +(?:run +)?test\b| --test\b)"
)
_SCRIPT_ENDINGS = ("", ".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl")
_WORD = re.compile(r"[\w./:@-]+")
# A program that is given input, or whose output is read, is being tested.
_RUN_FOR_ITS_STATUS = re.compile(r"""["']?(?:\s+-\S+|\s*\d?>&?\s*\S+)*[ \t]*(?:$|[;&)\n]|\|\|)""")
_MOST_SCRIPTS = 200


@dataclass
class Harness:
    scripts: set[str] = field(default_factory=set)
    # Of make targets, make variables and package scripts.
    names: set[str] = field(default_factory=set)
    # Every command that was met.
    texts: list[str] = field(default_factory=list)


def is_named_for_checking(name: str) -> bool:
    words = re.findall(r"[a-z][a-z\d]*", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return any(map(_CHECKING.fullmatch, words))


def find_harness(checks: Iterable[Check], patch: Patch) -> Harness:
    harness, tasks = Harness(), _tasks(patch)
    waiting = [text for check in checks for text in (check.run, *_own_scripts(check))]
    for name, text in tasks.items():
        makes_a_file = "." in name or "/" in name
        if not makes_a_file and (is_named_for_checking(name) or _STARTS_TESTS.search(text)):
            harness.names.add(name)
            waiting.append(text)
    while waiting and len(harness.scripts) < _MOST_SCRIPTS:
        harness.texts.append(text := waiting.pop())
        for variable in re.findall(r"\$[({]([\w.-]+)", text):
            if variable in tasks and variable not in harness.names:
                harness.names.add(variable)
                waiting.append(tasks[variable])
        for path, is_run_for_its_status in _files_named(text, patch.package):
            source = (
                patch.before(path) or patch.after(path) if path not in harness.scripts else None
            )
            if source is None:
                continue
            is_shell = path.endswith("sh") or bool(re.match(r"#!.*sh\b", source))
            is_for_checking = is_run_for_its_status and is_named_for_checking(path)
            if is_for_checking or (is_shell and _STARTS_TESTS.search(source)):
                harness.scripts.add(path)
                waiting += [source] if is_shell else []
    return harness


def _own_scripts(check: Check) -> Iterator[str]:
    return (text for name, text in check.files.items() if not name.endswith((".py", ".json")))


def _tasks(patch: Patch) -> dict[str, str]:
    """The text of every make target, make variable and package script, old and new."""
    tasks: dict[str, str] = defaultdict(str)
    usual = ("Makefile", "makefile", "GNUmakefile", "package.json")
    own = (posixpath.join(patch.package, name) for name in usual)
    for path in dict.fromkeys([*usual, *own, *patch.files]):
        name = posixpath.basename(path)
        if name != "package.json" and not MAKEFILE.fullmatch(name):
            continue
        for text in dict.fromkeys(filter(None, [patch.before(path), patch.after(path)])):
            for script, command in scripts_of(json_in(text)).items():
                tasks[script] += f"{command}\n"
            lines = [] if name == "package.json" else text.splitlines(keepends=True)
            for line, owners in zip(lines, make_owners(lines), strict=True):
                for owner in owners:
                    tasks[owner] += line
    return tasks


def _files_named(text: str, start: str) -> Iterator[tuple[str, bool]]:
    folders = ["", *re.findall(r"\bcd +([\w./-]+)", text)]
    for found in _WORD.finditer(text):
        word = found[0].lstrip("/@-")
        if text[: found.start()].endswith("-m "):
            word = f"{word.replace('.', '/')}.py"
        if ("." in word or "/" in word) and posixpath.splitext(word)[1] in _SCRIPT_ENDINGS:
            for folder in folders:
                path = posixpath.normpath(posixpath.join(start, folder, word))
                yield path, bool(_RUN_FOR_ITS_STATUS.match(text, found.end()))
