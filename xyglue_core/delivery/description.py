"""The text of a pull request: the goal, the path and the proof of each result in it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from xyglue_core.markdown import code, prose, unlinked
from xyglue_core.proof.markdown import proof_as_markdown
from xyglue_core.proof.model import Proof
from xyglue_core.quotations import sources_in, without_quotations

# GitHub takes 65,536 characters. A byte count errs on the safe side, and leaves room for notes.
_MOST_BYTES = 64_000
_MOST_RESULTS = 8
_OPENING, _CLOSING = "<!-- xyglue -->", "<!-- /xyglue -->"
_OURS = re.compile(f"{_OPENING}.*{_CLOSING}", re.DOTALL)
# A squashed merge copies the text into a commit message, where backticks protect nothing.
_CLOSES = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)\b:?\s+\S+", re.IGNORECASE)


@dataclass(frozen=True)
class DescribedResult:
    run: str
    goal: str
    path: str
    label: str
    summary: str
    report: str
    error: str
    proof: Proof | None


def description(
    results: Sequence[DescribedResult], warnings: Sequence[str], existing: str = ""
) -> str:
    """What people have written around XYGLUE's own part of an `existing` one stays."""
    before, after = existing + "\n\n" if existing else "", ""
    if ours := _OURS.search(existing):
        before, after = existing[: ours.start()], existing[ours.end() :]
    # Only an issue that the user gave as the goal is closed, and not by a path that failed.
    solved = (source for r in results if not r.error for source in sources_in(r.goal))
    head = [f"> **Note:** {warning}" for warning in warnings]
    head += [f"Resolves {source}" for source in dict.fromkeys(solved)]
    shown = results[-_MOST_RESULTS:]
    room = max(_MOST_BYTES - len("\n\n".join([before, after, *head]).encode()), 0) // len(shown)
    parts = [_CLOSES.sub(lambda found: unlinked(found[0]), _section(r, room)) for r in shown]
    parts = [part.encode()[:room].decode(errors="ignore") for part in parts]
    return before + "\n\n".join([_OPENING, *head, *parts, _CLOSING]) + after


def _section(result: DescribedResult, room: int) -> str:
    told = "\n\n".join(_story(result, room // 8))
    if result.proof is None:
        return f"{told}\n\n## Unproven\n\nThis change has no proof."
    proof = proof_as_markdown(result.proof, "the proof")
    # Some room is kept for the marks that defuse it.
    left = max(room - len(told.encode()), 0) * 9 // 10
    if len(proof.encode()) > left:
        told += (
            f"\n\nThe proof is cut to fit. {code(f'xyglue show {result.run} --json')} has it all."
        )
        proof = proof_as_markdown(result.proof, "the proof", left)
    return f"{told}\n\n{proof}"


def _story(result: DescribedResult, most_bytes: int) -> Iterator[str]:
    yield "## Goal"
    issues = [f"Resolve {source}" for source in sources_in(result.goal)]
    yield _paragraphs("\n".join([*issues, without_quotations(result.goal)]), most_bytes)
    yield f"## Path {result.path}" + (f": {prose(result.label[:200])}" if result.label else "")
    failure = result.error and f"This path failed, and was taken all the same.\n{result.error}"
    for text in filter(None, [failure, result.summary, result.report]):
        yield _paragraphs(text, most_bytes)


def _paragraphs(text: str, most_bytes: int) -> str:
    """GitHub keeps the line breaks of a description."""
    most = len(text)
    while True:
        lines = [*text[:most].strip().split("\n"), *(["…"] if most < len(text) else [])]
        if len((shown := "\n".join(map(prose, lines))).encode()) <= most_bytes or not most:
            return shown
        most = min(most * 3 // 4, most_bytes)
