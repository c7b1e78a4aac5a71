"""From the output of a failed call to a diagnosis."""

from healing.detector.diagnosis import TRANSIENT, Category, Diagnosis
from healing.detector.evidence import ending, quote
from healing.detector.excerpt import excerpt
from healing.detector.hits import best_hit
from healing.detector.lines import OutputLine, read_lines
from healing.detector.phrases import Strength
from healing.detector.shapes import Shape
from healing.detector.verdict import REACH, DecidingLine, decide
from healing.detector.waiting import retry_after

STATUSES = {
    401: Category.AUTH,
    402: Category.QUOTA,
    403: Category.AUTH,
    404: Category.NOT_FOUND,
    407: Category.AUTH,
    408: Category.TIMEOUT,
    410: Category.NOT_FOUND,
    423: Category.LOCKED,
    429: Category.RATE_LIMIT,
} | dict.fromkeys(range(500, 600), Category.SERVER)

# The server lacks the method or the protocol, and will lack it after any wait.
NEVER_SERVED = {501, 505}

# Services reuse statuses, so a body may name one of these causes instead.
BEHIND_A_STATUS = {
    Category.AUTH: {Category.RATE_LIMIT, Category.QUOTA},
    Category.RATE_LIMIT: {Category.QUOTA, Category.CONTEXT_OVERFLOW},
    Category.SERVER: {Category.QUOTA, Category.CONTEXT_OVERFLOW, Category.RESOURCE},
}

# A request that was answered and rejected did not time out, whatever the answer mentions.
REJECTIONS = range(400, 500)
TRANSPORT_FAILURES = {Category.TIMEOUT, Category.NETWORK, Category.SERVER}

# Only the codes of the shell, of timeout(1) and of signals mean the same for every program.
# Each has the strength that the text must exceed to overrule it.
EXIT_CODES = {
    124: (Category.TIMEOUT, Strength.CERTAIN),
    126: (Category.PERMISSION, Strength.LOOSE),
    127: (Category.MISSING_DEPENDENCY, Strength.LOOSE),
    137: (Category.RESOURCE, Strength.GENERAL),
    -9: (Category.RESOURCE, Strength.GENERAL),
}


def diagnose(
    text: str,
    exit_code: int | None = None,
    *,
    exception: str | None = None,
    status: int | None = None,
    timed_out: bool = False,
) -> Diagnosis:
    """Classify a failure by rules alone, in time linear in `text`.

    The keywords are facts that the caller holds: the class name of an exception, an HTTP status,
    and whether its own time limit ended the call. They outrank the text, which can only refine
    them: a 429 that says the credit is spent is `quota`.
    """
    lines = read_lines(excerpt(text))
    found = decide(lines)
    category, fact = found.category if found else Category.UNKNOWN, ""
    if timed_out:
        category, fact = Category.TIMEOUT, "Timed out"
    elif status in STATUSES:
        category, fact = _by_status(STATUSES[status], found), f"HTTP {status}"
    elif status in REJECTIONS and category in TRANSPORT_FAILURES:
        category, fact = Category.UNKNOWN, f"HTTP {status}"
    elif exception and (named := _by_exception(exception, found)):
        category, fact = named, exception
    elif exit_code in EXIT_CODES and (not found or found.strength <= EXIT_CODES[exit_code][1]):
        category, fact = EXIT_CODES[exit_code][0], f"Exit code {exit_code}"

    if found and found.category is category:
        evidence = quote(lines, found)
    else:
        evidence = "\n".join(filter(None, [fact, ending(lines)]))
    transient = category in TRANSIENT and not _never_served(status, lines, found)
    wait = retry_after(_surroundings(lines, found)) if transient else None
    return Diagnosis(category, transient, evidence, wait)


def _never_served(status: int | None, lines: list[OutputLine], found: DecidingLine | None) -> bool:
    if status is not None:
        return status in NEVER_SERVED
    if found is None or found.category is not Category.SERVER:
        return False
    return Shape.NEVER_SERVED in lines[found.number].shapes


def _by_status(category: Category, found: DecidingLine | None) -> Category:
    if found and found.strength > Strength.LOOSE:
        return found.category if found.category in BEHIND_A_STATUS.get(category, ()) else category
    return category


def _by_exception(name: str, found: DecidingLine | None) -> Category | None:
    hit = best_hit(name)
    if hit is None:
        return None
    if found and found.strength > hit.phrase.strength:
        quoted = hit.phrase.quoting and found.category in TRANSIENT
        return hit.phrase.category if quoted else None
    return hit.phrase.category


def _surroundings(lines: list[OutputLine], found: DecidingLine | None) -> str:
    """The deciding error's own response, and not a wait that was asked for long before."""
    start = max(0, found.number - REACH) if found else 0
    return "\n".join(line.text for line in lines[start:])
