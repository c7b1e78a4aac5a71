"""A review as Markdown."""

from collections import defaultdict

from xyglue_apps.automation.review.findings import SEVERITIES, Review, fix_block_for
from xyglue_core.markdown import block, code, prose
from xyglue_core.proof.wording import counted
from xyglue_core.workspace.files import name_some

_LONGEST_GAP = 1000


def as_markdown(review: Review, most_bytes: int | None = None) -> str:
    """To fit in `most_bytes`, the mildest findings are left out, and counted."""
    shown = len(review.findings)
    while len((text := _with_findings(review, shown)).encode()) > (most_bytes or len(text) * 4):
        if not shown:
            break
        shown = shown * 9 // 10
    return text


def gaps_in(review: Review) -> list[str]:
    """A line for each reason that files were not read."""
    lines = []
    for label, files in (("Not read", review.unread), ("Passed over", review.passed_over)):
        by_reason = defaultdict(list)
        for name, reason in files.items():
            by_reason[reason.removesuffix(".")].append(name)
        lines += [f"{label}: {name_some(names)} ({why})." for why, names in by_reason.items()]
    return lines


def _with_findings(review: Review, shown: int) -> str:
    findings = review.findings[:shown]
    blocks = [f"## {review.headline}", prose(f"Review of {review.subject}. {review.summary}")]
    blocks += (prose(line[:_LONGEST_GAP]) for line in gaps_in(review))
    for severity in SEVERITIES:
        if group := [finding for finding in findings if finding.severity == severity]:
            blocks.append(f"### {severity.capitalize()}")
            blocks += (f"- {code(f.place)}: {prose(f.title)}\n\n  {prose(f.detail)}" for f in group)
    if left_out := len(review.findings) - shown:
        blocks.append(f"{counted(left_out, 'more finding')} did not fit. The job's log has all.")
    if fix := fix_block_for(findings):
        blocks.append(f"### To fix\n\nPaste this into a coding agent.\n\n{block(fix)}")
    return "\n\n".join(blocks) + "\n"
