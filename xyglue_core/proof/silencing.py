"""Finds the edits that may silence a check in place of satisfying it.

Each can also be the right fix, so it is not of the test side. It is taken back, and a check that
then fails is for a person to judge.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher

from xyglue_core.proof.checkers import checking_words, commands_of_task, starts_a_checker
from xyglue_core.proof.harness import Harness
from xyglue_core.proof.shared_files import SECTIONS, split
from xyglue_core.proof.tasks import TASK_FILE, tasks_in
from xyglue_core.workspace.patch import Edits, Patch

_IN_A_COMMENT = (
    r"(?i:noqa|nosec|nolint)|(?:type|pyright|ty|pyrefly): *(?:ignore|basic|report)"
    r"|(?:mypy|ruff|flake8|isort): |(?:pylint|rubocop|shellcheck|yamllint)[: ]+disable"
    r"|pragma:? *no |(?:fmt|yapf): *(?:off|skip|disable)|@ts-(?:ignore|nocheck|expect-error)"
    r"|[\w-]*(?:lint|prettier|biome|fmt|istanbul|[cv]8|coverage)[ :-](?:disable|ignore)"
)
_SUPPRESSION = re.compile(
    rf"(?<![ \t])[ \t]*(?<![^\s{{;)])(?:(?:#|//) *(?:{_IN_A_COMMENT})[^\r\n]*"
    rf"|/\* *(?:{_IN_A_COMMENT}).*?\*/|<!-- *(?:{_IN_A_COMMENT}).*?-->"
    r"|#!?\[(?:(?:allow|expect)\(.*\)|rustfmt::skip)\]|@Suppress(?:Warnings)?\(.*?\))"
)
_ASSERTION = re.compile(r"(assert\w*[ (.!]|expect\()")
_ASSERTION_FAILED = re.compile(r"(?i)Assertion ?Error|assertion.*failed")
_FAILS = re.compile(r"(?i)exit[ (]+[1-9]|exitCode = [1-9]|raise AssertionError")
_DOES_NOTHING = re.compile(
    r"""(?:- |\w+ = )?[@'"]*(?:(?:echo|print|console\.log)\b[^|>]*|(?:true|pass)['"]?|#.*|//.*"""
    r"|(?:\w+\.)?exit[ (]0\)?;?|)"
)
_IGNORES_A_FAILURE = re.compile(
    r"(?m)\|\| *(?:true\b|:|echo\b)|\bexit 0\b|; *true\b|(?<!\\\n)^[\t ]+@?-[\w$.]"
    r"|ignore_(?:error|fail)|\bset \+e|-DNDEBUG|-Wno-"
)
_STOPS_AT_A_FAILURE = re.compile(r"\bset -\w*e|pipefail|-Werror|\b(?:diff|cmp|grep) ")
_COMPARES = re.compile(r"(?<!git )\b(?:diff|cmp) ")
_STRICTNESS = re.compile(
    r'"(strict\w*|no[A-Z]\w+|checkJs|skipLibCheck|include|exclude|files)"\s*:\s*(\[[^\]]*\]|\w+)'
)
_TOOLS_FOLDER = re.compile(r"(^|/)(scripts?|tools|hack|\.?ci|\.github)/")
_RUNS_COMMANDS = re.compile(
    r"\.(ba)?sh$|(^|/)(Rakefile|tasks\.py|dodo\.py|magefile\.go|deno\.jsonc?|composer\.json)$"
)


def unsilenced(patch: Patch, paths: Sequence[str], harness: Harness, failure: str) -> Edits:
    """Those of these files that have such edits, as they are without them.

    `failure` is what the checks printed on the old code.
    """
    texts = {path: (patch.before(path) or "", patch.after(path) or "") for path in paths}
    asserted = bool(_ASSERTION_FAILED.search(failure))
    # One that only moves, even to another file, silences nothing new.
    added = _suppressions([new for _, new in texts.values()])
    added -= _suppressions([old for old, _ in texts.values()])
    found = {}
    for path, (old, new) in texts.items():
        text = _unsilenced(path, old, new, added, harness, asserted) if patch.edits[path] else new
        if text != new:
            found[path] = text
    return dict(zip(found, patch.stored(found.items()), strict=True))


def _suppressions(texts: list[str]) -> Counter[str]:
    return Counter(found.strip() for text in texts for found in _SUPPRESSION.findall(text))


def _unsilenced(
    path: str, old: str, new: str, added: Counter[str], harness: Harness, asserted: bool
) -> str:
    name = posixpath.basename(path)
    if name in SECTIONS or TASK_FILE.fullmatch(name):
        before, after = tasks_in(path, old), tasks_in(path, new)
        tasks = {task for task in before if _is_weakened(before[task], after.get(task, ""))}
        # In a file that is new, the test side was not told from the rest.
        tasks |= {task for task in (*before, *after) if task in harness}
        empty = '{"name": ""}' if name == "package.json" else ""
        both = split(path, old or empty, new, tasks)
        return both.new_code_old_tests if both else new
    if name.startswith(("tsconfig", "jsconfig")):
        return old if old and _STRICTNESS.findall(old) != _STRICTNESS.findall(new) else new
    is_a_tool, stem = _TOOLS_FOLDER.search(path), posixpath.splitext(name)[0]
    if old and is_a_tool and checking_words(name) and harness.mentions(stem):
        return old
    runs_commands = is_a_tool or _RUNS_COMMANDS.search(path) or re.match(r"#!.*sh\b", old)
    if runs_commands and (_checkers(old) or _COMPARES.search(old)) and _is_weakened(old, new):
        return old
    lost = _ways_to_fail(old) - _ways_to_fail(new)
    if lost and not (asserted or harness.mentions(name)):
        lost = set()
    if lost or added & _suppressions([new]):
        return "".join(_line_by_line(old, new, added, lost))
    return new


def _checkers(text: str) -> set[str]:
    return set(filter(starts_a_checker, commands_of_task(text)))


def _is_weakened(old: str, new: str) -> bool:
    def guards(text: str) -> Counter[str]:
        return Counter([*checking_words(text), *_STOPS_AT_A_FAILURE.findall(text)])

    ignores_more = len(_IGNORES_A_FAILURE.findall(new)) > len(_IGNORES_A_FAILURE.findall(old))
    before, after = set(commands_of_task(old)), set(commands_of_task(new))
    is_stubbed = before - after and after - before and _do_nothing(after - before)
    return ignores_more or bool(
        is_stubbed or _checkers(old) - _checkers(new) or guards(old) - guards(new)
    )


def _do_nothing(commands: Iterable[str]) -> bool:
    return all(_DOES_NOTHING.fullmatch(command.strip()) for command in commands)


def _ways_to_fail(text: str) -> set[str]:
    lines = map(str.strip, text.splitlines())
    return {line for line in lines if _ASSERTION.match(line) or _FAILS.search(line)}


def _line_by_line(old: str, new: str, added: Counter[str], lost: set[str]) -> Iterator[str]:
    """A way to fail comes back only where no other work was done in its place."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    for tag, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
        gone, text = {line.strip() for line in before[a:b]} - {""}, "".join(after[c:d])
        if tag == "equal":
            yield text
        elif gone & lost and (_do_nothing(after[c:d]) or all(map(_ASSERTION.match, gone))):
            yield from before[a:b]
        else:
            yield _SUPPRESSION.sub(lambda found: "" if added[found[0].strip()] else found[0], text)
