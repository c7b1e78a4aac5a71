"""The few lines that show a person, or a pattern, what went wrong."""

from healing.detector.hits import best_hit
from healing.detector.lines import LineRole, OutputLine
from healing.detector.phrases import Strength
from healing.detector.shapes import Shape
from healing.detector.verdict import DecidingLine

MOST_LINES = 4
WIDTH = 500
NEARBY = 8


def _clip(text: str, column: int = 0) -> str:
    start = max(0, min(column - WIDTH // 3, len(text) - WIDTH))
    end = start + WIDTH
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")


def _details(lines: list[OutputLine], number: int) -> list[int]:
    """The lines that a colon announces, or that are indented under this one."""
    head = lines[number]
    numbers = []
    for below, line in enumerate(lines[number + 1 : number + MOST_LINES], number + 1):
        if line.role is LineRole.NOISE or not (
            head.text.endswith(":") or line.indent > head.indent
        ):
            break
        numbers.append(below)
    return numbers


def quote(lines: list[OutputLine], found: DecidingLine) -> str:
    """The deciding line with its details and those nearby that agree: a code needs its message."""
    columns = {found.number: found.column} | dict.fromkeys(_details(lines, found.number), 0)
    nearby = range(max(0, found.number - NEARBY), min(len(lines), found.number + NEARBY + 1))
    for number in sorted(nearby, key=lambda number: abs(number - found.number)):
        hit = best_hit(lines[number].text) if lines[number].role > LineRole.ASIDE else None
        if hit and hit.phrase.category is found.category and hit.phrase.strength > Strength.HINT:
            columns.setdefault(number, hit.start)
    chosen = sorted(list(columns)[:MOST_LINES])
    return "\n".join(dict.fromkeys(_clip(lines[n].text, columns[n]) for n in chosen))


def ending(lines: list[OutputLine]) -> str:
    """With no deciding line, the last errors, or else the last words."""
    lines = [line for line in lines if Shape.TRACEBACK not in line.shapes] or lines
    errors = [line for line in lines if line.role is LineRole.ERROR]
    spoken = errors or [line for line in lines if line.role > LineRole.NOISE] or lines
    return "\n".join(dict.fromkeys(_clip(line.text) for line in spoken[-MOST_LINES:]))
