"""Finds the scripts and tasks that do the checking.

This only says which side of a patch they are on. Any word may name one, and the shell is parsed
only to clear a suspect. So what cannot be parsed counts as the harness.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from xyglue_core.brief.model import Check
from xyglue_core.project.outcomes.runners import LINTERS
from xyglue_core.proof.checkers import (
    checking_words,
    commands_of_task,
    ends_of_test_runners,
    is_only_for_checking,
    starts_a_checker,
)
from xyglue_core.proof.tasks import TASK_FILE, USUAL_TASK_FILES, tasks_in
from xyglue_core.shell import inside_quotes, parse
from xyglue_core.workspace.patch import Patch

_COMPILES = re.compile(r"(?m)^\t@?(?:\$[({](?:CC|CXX)[)}]|cc|gcc|[cg]\+\+|clang\S*) [^\n;&|]*")
_FOLDER = re.compile(r"(?:\bcd|-C|--prefix|--dir(?:ectory)?)[ =]+([\w./-]+)")
_SETTINGS_GIVEN = re.compile(
    r" (?:-c|--(?:[\w-]*(?:config|baseline)[\w-]*|rcfile|ignore-path))[ =]+(?:\./)?([\w./-]+)"
)
_INTERPRETER = re.compile(r"\b(?:(?:ba)?sh|python3?|node|tsx|ruby|perl|run)(?: -\S+)* $")
_COMMAND_START = re.compile(r"""(?:^|[\n;&|'"]|- )\s*@?$""")
_SCRIPT_ENDINGS = ("", ".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl")
_ASSERTION = re.compile(r"(?m)^(?:assert\b|expect\().*\S")
_WORD = re.compile(r"[\w./:@-]+")
_PROGRAM = re.compile(r"[\s@]*(?:(?:npx|\w+ (?:run|exec)|python3? -m) +)?([\w-]+) ")
_PLAIN_TO_THE_END = re.compile(r"(?m)[\w./:=@ \t-]*$")
# An option, the caller's own arguments, or what only keeps or shows the output.
_NO_INPUT_OR_READER = re.compile(r"""-\S|"?\$\{?[@*]|[\d&]?>|(\|&?\s*)?(tee|tail|head|cat)\b""")
_GIVES_OR_READS = ("command", "test_command", "redirected_statement", "pipeline")
_MOST_SCRIPTS = 200


@dataclass
class _Parts:
    scripts: set[str] = field(default_factory=set)
    # Of tasks and variables.
    names: set[str] = field(default_factory=set)
    # Every command that was met.
    texts: list[str] = field(default_factory=list)


class Harness:
    """Most proofs ask about no suspect, and so never load the parser."""

    def __init__(self, checks: Iterable[Check], patch: Patch) -> None:
        self._checks, self._patch = list(checks), patch

    def has_script(self, path: str) -> bool:
        suspects = self._suspects.scripts
        return (path in suspects or len(suspects) >= _MOST_SCRIPTS) and path in self._parts.scripts

    def __contains__(self, name: object) -> bool:
        """Whether a task or a variable is part of it."""
        return name in self._parts.names

    def mentions(self, word: str) -> bool:
        return any(word in text for text in self._parts.texts)

    def has_settings(self, path: str) -> bool:
        """Whether a linter or a test runner is told to read its settings there."""
        texts = (text for text in self._suspects.texts if posixpath.basename(path) in text)
        commands = filter(starts_a_checker, (c for text in texts for c in commands_of_task(text)))
        given = (name for command in commands for name in _SETTINGS_GIVEN.findall(command))
        return any(f"/{path}".endswith(f"/{name}") for name in given)

    @cached_property
    def _suspects(self) -> _Parts:
        return _find(self._checks, self._patch, parsing=False)

    @cached_property
    def _parts(self) -> _Parts:
        return _find(self._checks, self._patch, parsing=True)


def _loses_an_assertion(path: str, patch: Patch) -> bool:
    """Only those outside any function count: they are what running the script checks."""
    old, new = (set(_ASSERTION.findall(t or "")) for t in (patch.before(path), patch.after(path)))
    return not old <= new


def _find(checks: Iterable[Check], patch: Patch, *, parsing: bool) -> _Parts:
    def starts_tests(text: str) -> bool:
        ends = ends_of_test_runners(text)
        return any(not (parsing and _is_in_a_comment(text, end)) for end in ends)

    harness = _Parts()
    waiting = [text for check in checks for text in (check.run, *_own_scripts(check))]
    entered = list(dict.fromkeys(folder for text in waiting for folder in _FOLDER.findall(text)))
    tasks = _tasks(patch, entered)
    for name, text in tasks.items():
        makes_a_file = "." in name or "/" in name
        if not makes_a_file and (checking_words(name) or starts_tests(text)):
            harness.names.add(name)
            waiting.append(text)
    # These may only build, but a script that they run may check.
    called: set[str] = set()
    while waiting and len(harness.scripts) < _MOST_SCRIPTS:
        harness.texts.append(text := waiting.pop())
        used = "" if text in called else _COMPILES.sub("", text)
        for variable in re.findall(r"(?:\$[({]|\{\{ *\.?)([\w.-]+)", used):
            if variable in tasks and variable not in harness.names:
                harness.names.add(variable)
                waiting.append(tasks[variable])
        for name in sorted((tasks.keys() & _WORD.findall(text)) - harness.names):
            if tasks[name] not in called:
                called.add(tasks[name])
                waiting.append(tasks[name])
        for path, end in _files_named(text, patch.package, entered, only_run=text in called):
            source = (
                patch.before(path) or patch.after(path) if path not in harness.scripts else None
            )
            if source is None or _is_given_to_a_linter(text, end):
                continue
            is_shell = path.endswith("sh") or bool(re.match(r"#!.*sh\b", source))
            is_named = bool(checking_words(path))
            is_suspect = is_named or _loses_an_assertion(path, patch)
            if (
                is_only_for_checking(path)
                or ((is_shell or is_named) and starts_tests(source))
                or (is_suspect and not (parsing and _is_tested(text, end)))
            ):
                harness.scripts.add(path)
                waiting += [source] if is_shell else []
    return harness


def _own_scripts(check: Check) -> Iterator[str]:
    return (text for name, text in check.files.items() if not name.endswith((".py", ".json")))


def _tasks(patch: Patch, folders: list[str]) -> dict[str, str]:
    """The text of every task and variable, old and new."""
    tasks: dict[str, str] = defaultdict(str)
    places = ["", *(posixpath.join(patch.package, folder) for folder in ("", *folders))]
    usual = (posixpath.join(place, name) for place in places for name in USUAL_TASK_FILES)
    paths = list(dict.fromkeys(filter(_has_tasks, map(posixpath.normpath, (*usual, *patch.files)))))
    for path in islice(paths, _MOST_SCRIPTS):  # It grows by the files that these include.
        for text in dict.fromkeys(filter(None, [patch.before(path), patch.after(path)])):
            for name, task in tasks_in(path, text).items():
                tasks[name] += f"{task}\n"
            for word in filter(_has_tasks, _WORD.findall(text)):
                included = posixpath.join(posixpath.dirname(path), word.lstrip("/"))
                paths += {posixpath.normpath(included)}.difference(paths)
    return tasks


def _has_tasks(path: str) -> bool:
    return bool(TASK_FILE.fullmatch(posixpath.basename(path)))


def _files_named(
    text: str, start: str, entered: list[str], *, only_run: bool
) -> Iterator[tuple[str, int]]:
    """Each with the place where its name ends."""
    folders = dict.fromkeys(["", *entered, *_FOLDER.findall(text)])
    for found in _WORD.finditer(text):
        word = found[0].lstrip("/@-")
        if text.endswith("-m ", 0, found.start()):
            word = f"{word.replace('.', '/')}.py"
        before = text[max(0, found.start() - 40) : found.start()]
        may_run = not only_run or _COMMAND_START.search(before)
        is_a_path = _INTERPRETER.search(before) or (may_run and ("." in word or "/" in word))
        if is_a_path and posixpath.splitext(word)[1] in _SCRIPT_ENDINGS:
            for folder in folders:
                path = posixpath.normpath(posixpath.join(start, folder, word))
                yield path, found.end()


def _is_given_to_a_linter(text: str, end: int) -> bool:
    """Then it is only read, like `verify.js` in `eslint sign.js verify.js`."""
    start = max(text.rfind(separator, 0, end) for separator in "\n;&|(`") + 1
    program = _PROGRAM.match(text, start, end)
    return program is not None and program[1] in LINTERS - {"coverage"}


def _is_in_a_comment(text: str, end: int) -> bool:
    root = parse(text) if "#" in text[text.rfind("\n", 0, end) + 1 : end] else None
    node = root and root.descendant_for_byte_range(end - 1, end)
    return node is not None and node.type == "comment"


def _is_tested(text: str, end: int) -> bool:
    """Whether the program whose name ends here is given input, or has its output read."""
    if rest := _PLAIN_TO_THE_END.match(text, end):
        return not all(map(_NO_INPUT_OR_READER.match, rest[0].split()))
    root = parse(text)
    node = root and root.descendant_for_byte_range(end - 1, end)
    while node and (parent := node.parent):
        if node.type == "comment":
            return True
        if (inside := inside_quotes(node)) and end < inside.stop:
            return _is_tested(text[inside], end - inside.start)
        later = (n.start_byte for n in parent.children if n.start_byte >= node.end_byte)
        goes_on = any(not _NO_INPUT_OR_READER.match(text, start) for start in later)
        if goes_on and parent.type not in ("string", "concatenation", "heredoc_body"):
            return parent.type in _GIVES_OR_READS
        node = parent
    return False
