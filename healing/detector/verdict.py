"""Chooses the line that decides."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from healing.detector.diagnosis import TRANSIENT, Category
from healing.detector.hits import best_hit
from healing.detector.lines import TEST_REPORT, LineRole, OutputLine, is_test_report
from healing.detector.phrases import Strength
from healing.detector.shapes import Shape

# How many lines apart one error's symptom and its cause may stand.
REACH = 25
# How many lines may follow a warning before the program has plainly moved on.
AFTERWORD = 3
# How many lines after an assertion may hold the values that it compared.
VALUES = 10


@dataclass(frozen=True)
class DecidingLine:
    category: Category
    strength: Strength
    role: LineRole
    number: int
    column: int = 0
    quoting: bool = False


def _last(flags: Iterable[bool]) -> int:
    return max((number for number, flag in enumerate(flags) if flag), default=-1)


def _read(lines: list[OutputLine]) -> Iterator[DecidingLine]:
    search = cache(best_hit)
    for number, line in enumerate(lines):
        if line.role is LineRole.NOISE or not (hit := search(line.text)):
            continue
        phrase = hit.phrase
        category = phrase.category
        if category is Category.NOT_FOUND and _raised_by_spawning(lines, number):
            category = Category.MISSING_DEPENDENCY
        yield DecidingLine(category, phrase.strength, line.role, number, hit.start, phrase.quoting)


def _raised_by_spawning(lines: list[OutputLine], number: int) -> bool:
    """Python reports an absent command as a missing file; only the last frame tells them apart."""
    frame = lines[max(0, number - 3) : number]
    return "/" not in lines[number].text and any(Shape.SPAWN_FRAME in f.shapes for f in frame)


def _may_be_a_value(finding: DecidingLine, line: OutputLine) -> bool:
    """Under an assertion, other errors' words are what it compared, unless they are raised."""
    if finding.category is Category.CHECK_FAILED or Shape.EXCEPTION in line.shapes:
        return False
    return finding.category in TRANSIENT or line.indent > 0


def _findings(lines: list[OutputLine]) -> list[DecidingLine]:
    """What the lines say, without chatter, quoted values and errors that the program got over."""
    last_failure = _last(map(_reports_failure, lines))
    recovery = _last(
        Shape.RECOVERY in line.shapes and line.role in (LineRole.ASIDE, LineRole.PLAIN)
        for line in lines
    )
    rejected = any(Shape.REJECTED in line.shapes for line in lines)
    findings = []
    values_end = 0
    for finding in _read(lines):
        number, line = finding.number, lines[finding.number]
        transient = finding.category in TRANSIENT
        weak = finding.strength <= Strength.LOOSE and not _reports_failure(line)
        chatter = weak and number < last_failure
        overcome = number <= recovery and (transient or line.role is LineRole.ASIDE)
        quoted = number < values_end and _may_be_a_value(finding, line)
        unproven = transient and finding.strength <= Strength.LOOSE and rejected
        if not (chatter or overcome or quoted or unproven):
            findings.append(finding)
        if finding.quoting and finding.category is Category.CHECK_FAILED:
            values_end = number + VALUES
    return findings


def _is_an_error_page(finding: DecidingLine) -> bool:
    return (
        finding.category is Category.SERVER
        and finding.strength >= Strength.GENERAL
        and finding.role is LineRole.ERROR
    )


def _strongest(findings: list[DecidingLine]) -> DecidingLine | None:
    """The last real error, or a better explanation of it close by."""
    if not findings:
        return None
    anchor = max(findings, key=lambda f: (f.strength > Strength.LOOSE, f.role, f.number))
    near = [f for f in findings if abs(f.number - anchor.number) <= REACH]
    if anchor.quoting:
        near = [f for f in near if f.category not in TRANSIENT or f.number > anchor.number]
    # An error page is no JSON: the status before it is the cause.
    answer = next((f for f in near if _is_an_error_page(f)), None)
    if answer:
        near = [
            f
            for f in near
            if f.category is not Category.MALFORMED_OUTPUT or f.number < answer.number
        ]
    return max(near, key=lambda f: (f.strength, f.role, f.number))


def _exception_starts(lines: list[OutputLine]) -> list[int]:
    """The lines on which exceptions are named, whatever their classes are called."""
    starts = []
    awaited = False
    for number, line in enumerate(lines):
        if Shape.TRACEBACK in line.shapes:
            awaited = True
        elif line.role is not LineRole.NOISE and (awaited or Shape.EXCEPTION in line.shapes):
            starts.append(number)
            awaited = False
    return starts


def _follow_exceptions(
    lines: list[OutputLine], findings: list[DecidingLine]
) -> DecidingLine | None:
    """The last exception decides, unless it merely wraps or reports what came before it."""
    starts = _exception_starts(lines)
    earlier = list(findings)
    best: DecidingLine | None = None
    while True:
        start = starts.pop() if starts else 0
        own = []
        while earlier and earlier[-1].number >= start:
            own.append(earlier.pop())
        found = _strongest(own)
        if found and (best is None or found.strength > best.strength):
            best = found
        if not earlier or (best and best.strength >= Strength.CLEAR):
            return best
        before = lines[starts[-1] if starts else 0 : start]
        chained = any(Shape.CHAIN in line.shapes for line in before)
        if not chained and Shape.VAGUE not in lines[start].shapes:
            return best


def _failed_test(lines: list[OutputLine], findings: list[DecidingLine]) -> DecidingLine | None:
    """An assertion outranks whatever the tests printed. A test that crashed is judged by why."""
    for finding in findings:
        if finding.category is Category.CHECK_FAILED and finding.quoting:
            return finding
    cause = _follow_exceptions(lines, findings)
    if cause and cause.strength > Strength.LOOSE:
        return cause
    number = next(
        number for number, line in enumerate(lines) if line.from_pytest or line.shapes & TEST_REPORT
    )
    return DecidingLine(Category.CHECK_FAILED, Strength.GENERAL, LineRole.ERROR, number)


def _last_word(lines: list[OutputLine], asides: list[DecidingLine]) -> DecidingLine | None:
    """A warning decides only if no error follows it, and a retry only if it was the end."""
    found = _strongest([aside for aside in asides if aside.strength > Strength.LOOSE])
    if found is None:
        return None
    later = [line for line in lines[found.number + 1 :] if line.role > LineRole.ASIDE]
    if any(Shape.GAVE_UP in line.shapes for line in later):
        return found
    if Shape.RETRY in lines[found.number].shapes:
        return None if later else found
    return None if len(later) > AFTERWORD or any(map(_reports_failure, later)) else found


def _reports_failure(line: OutputLine) -> bool:
    return line.role is LineRole.ERROR or (
        line.role is LineRole.PLAIN and Shape.VAGUE in line.shapes
    )


def decide(lines: list[OutputLine]) -> DecidingLine | None:
    findings = _findings(lines)
    spoken = [finding for finding in findings if finding.role > LineRole.ASIDE]
    if is_test_report(lines):
        return _failed_test(lines, spoken)
    found = _follow_exceptions(lines, spoken)
    if found and found.strength > Strength.HINT:
        return found
    return _last_word(lines, [f for f in findings if f.role is LineRole.ASIDE]) or found
