"""Reads output line by line, and says how much each line may count."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from itertools import pairwise

from healing.detector.excerpt import OMISSION
from healing.detector.phrases import Phrase, fold, index
from healing.detector.shapes import Shape, shapes_of


class LineRole(IntEnum):
    NOISE = 0
    """Source code, stack frames, commands and test names, which never decide."""
    ASIDE = 1
    """Warnings, advice and retries, which speak only when nothing else does."""
    PLAIN = 2
    ERROR = 3


# What CI systems, Docker, Compose and task runners put before each line of another program.
PREFIX = re.compile(
    r"""(?:
        \[?(?:\d{4}[-/]\d\d[-/]\d\d[T\ ])?\d\d:\d\d:\d\d[.,\d]{0,10}Z?\]?
      | \#\d{1,4}\ \d{1,5}\.\d{1,3}
      | [a-z][\w.-]{0,40}\ {1,20}\|
      | \[(?!(?i:warn|info|debug|trace|notice|err|fatal|cause|ssl|winerr))[\w.:/@-]{1,60}\]:?
      | \ {0,8}\[(?:exec|java|javac|junit)\]
      | remote:
      | │
    )(?:\ |$)""",
    re.VERBOSE,
)
ERROR_PREFIX = re.compile(r"(?:npm (?:ERR!|error)|gyp ERR!(?: stack)?|\[ERROR\]|E(?=  |$))(?: |$)")
PYTEST_SUMMARY = re.compile(r"(?:FAILED|ERROR) \S{1,300}\.py(?:::.{1,300}?)? - ")
MOST_PREFIXES = 3
GROUP_MARGIN = re.compile(r"^ {2,40}\| ", re.MULTILINE)
WRAPPED = re.compile(r"[a-z]{2,20} ")
WRAP_WIDTHS = range(50, 400)

NEVER_DECIDE = frozenset(
    {
        Shape.PYTHON_FRAME,
        Shape.FRAME,
        Shape.SOURCE,
        Shape.CARET,
        Shape.COMMAND,
        Shape.PROGRESS,
        Shape.TEST_PASSED,
        Shape.TEST_FAILED,
        Shape.PYTEST_SECTION,
    }
)
TEST_REPORT = frozenset({Shape.TEST_FAILED, Shape.TEST_TOTALS})


@dataclass
class OutputLine:
    text: str
    """Without prefixes and indentation."""
    indent: int
    shapes: frozenset[Shape]
    role: LineRole
    from_pytest: bool


def _role(shapes: frozenset[Shape], marked_as_error: bool) -> LineRole:
    if Shape.LABEL in shapes:
        return LineRole.PLAIN
    if shapes & NEVER_DECIDE:
        return LineRole.NOISE
    if Shape.LAST_RETRY in shapes or Shape.EXCEPTION in shapes:
        return LineRole.ERROR
    if Shape.ASIDE in shapes or Shape.RETRY in shapes:
        return LineRole.ASIDE
    return LineRole.ERROR if marked_as_error or Shape.ERROR in shapes else LineRole.PLAIN


def _parse(raw: str) -> tuple[str, int, frozenset[Shape], LineRole, bool]:
    for _ in range(MOST_PREFIXES):
        if not (prefix := PREFIX.match(raw)):
            break
        raw = raw[prefix.end() :]
    indent = len(raw) - len(raw.lstrip())
    text = raw.strip().removesuffix("│").rstrip()
    if mark := ERROR_PREFIX.match(text) or PYTEST_SUMMARY.match(text):
        text = text[mark.end() :].lstrip()
    shapes = shapes_of(text)
    return text, indent, shapes, _role(shapes, bool(mark)), bool(mark and mark[0][0] in "EF")


def _silence_source(lines: list[OutputLine]) -> None:
    """Source is quoted under a Python frame, above a caret, and under npm's script banner."""
    frame: OutputLine | None = None
    for before, line in pairwise(lines):
        if Shape.PYTHON_FRAME in before.shapes:
            frame = before
        if frame and line.indent > frame.indent and Shape.EXCEPTION not in line.shapes:
            line.role = LineRole.NOISE
        else:
            frame = None
        if Shape.CARET in line.shapes and (before.role is not LineRole.ERROR or before.indent):
            before.role = LineRole.NOISE
        if Shape.COMMAND in before.shapes and line.text.startswith("> "):
            line.role = LineRole.NOISE


def _silence_pytest_listings(lines: list[OutputLine]) -> None:
    """In pytest's account of a failure only the E lines count; the rest is source and logs."""
    if not any(line.from_pytest for line in lines):
        return
    listing = False
    for line in lines:
        if line.shapes & {Shape.PYTEST_SECTION, Shape.PYTEST_CAPTURE}:
            listing = True
        elif Shape.PYTEST_RULE in line.shapes or line.text == OMISSION:
            listing = False
        if (listing or line.text.startswith(">  ")) and not line.from_pytest:
            line.role = LineRole.NOISE


def _extend_roles(lines: list[OutputLine]) -> None:
    """The indented lines under an error or a warning belong to it."""
    head: OutputLine | None = None
    for line in lines:
        if head and line.indent > head.indent:
            if line.role is LineRole.PLAIN and head.role is not LineRole.NOISE:
                line.role = head.role
        else:
            head = line


def _candidates(text: str) -> list[Phrase]:
    return index().candidates(fold(text))


def _unwrap(lines: list[OutputLine]) -> list[OutputLine]:
    """Rejoins a sentence that a terminal broke, since a phrase may span the break."""
    joined = lines[:1]
    for line in lines[1:]:
        before = joined[-1]
        if (
            len(before.text) in WRAP_WIDTHS
            and before.text[-1].isalpha()
            and WRAPPED.match(line.text)
            and before.role > LineRole.NOISE
            and line.role is LineRole.PLAIN
            and not line.shapes
            and _candidates(f"{before.text} {line.text}") != _candidates(before.text)
        ):
            before.text += " " + line.text
        else:
            joined.append(line)
    return joined


def is_test_report(lines: list[OutputLine]) -> bool:
    return any(line.from_pytest or line.shapes & TEST_REPORT for line in lines)


def read_lines(text: str) -> list[OutputLine]:
    if "ExceptionGroup" in text:
        text = GROUP_MARGIN.sub("", text)
    parse = cache(_parse)
    lines = [line for raw in text.split("\n") if (line := OutputLine(*parse(raw))).text]
    _silence_source(lines)
    _silence_pytest_listings(lines)
    if is_test_report(lines):
        # Elsewhere the same bullets introduce errors.
        for line in lines:
            if Shape.TEST_TITLE in line.shapes:
                line.role = LineRole.NOISE
    lines = _unwrap(lines)
    _extend_roles(lines)
    return lines
