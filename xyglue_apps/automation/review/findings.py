"""What a review holds. This is also the form that `--json` prints."""

from collections.abc import Sequence
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BaseModel, Field, computed_field

from runs.run_object import UsageTotal
from xyglue_core.hand_written import AnyCase
from xyglue_core.proof.wording import counted

# Short enough to pass as one argument of a command, in any script.
MOST_FIX_CHARACTERS = 20_000

Severity = Literal["critical", "high", "medium", "low"]
Verdict = Literal["clean", "findings", "incomplete", "empty"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

_FIX_OPENING = (
    "Fix these findings of a code review. Check each against the code first, and leave alone any "
    "that is mistaken. Change nothing else."
)


def _one_line(most: int) -> AfterValidator:
    def shortened(text: str) -> str:
        line = " ".join(text.split())
        return line if len(line) <= most else f"{line[:most].rpartition(' ')[0]} …".lstrip()

    return AfterValidator(shortened)


class ReviewFinding(BaseModel):
    severity: Annotated[Severity, AnyCase]
    path: Annotated[str, _one_line(500)] = Field(description="Relative to the project.")
    line: int | None = Field(description="In the file as it is after the change, or null.")
    title: Annotated[str, _one_line(200)] = Field(description="The fault, in one sentence.")
    detail: Annotated[str, _one_line(1500)] = Field(description="When it strikes, and the harm.")
    fix: Annotated[str, _one_line(1000)] = Field(description="What to change, in words.")

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line and self.line > 0 else self.path


class Opinion(BaseModel):
    """The model's answer about one part of the diff."""

    summary: Annotated[str, _one_line(400)] = Field(description="What it does, in one sentence.")
    findings: list[ReviewFinding]


class Review(BaseModel):
    subject: str
    summary: str = ""
    # The gravest first.
    findings: list[ReviewFinding] = []
    files_read: int = 0
    # Each with its reason. Only unread files leave the review incomplete.
    unread: dict[str, str] = {}
    passed_over: dict[str, str] = {}
    usage: UsageTotal = UsageTotal()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict:
        if self.unread:
            return "incomplete"
        return "findings" if self.findings else "clean" if self.files_read else "empty"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def headline(self) -> str:
        """Counted here, so that no model's wording can call a change clean."""
        found = [finding.severity for finding in self.findings]
        counts = ", ".join(f"{found.count(s)} {s}" for s in SEVERITIES if s in found)
        tally = f"{counted(len(found), 'finding')} ({counts})" if found else ""
        if self.unread:
            gap = f"Incomplete: {counted(len(self.unread), 'file')} could not be read"
            return f"{gap}. {tally} so far." if found else f"{gap}."
        others = f", with {len(self.passed_over)} passed over" if self.passed_over else ""
        if self.verdict == "empty":
            return f"Nothing to review{others}."
        return f"{tally or 'No findings'} in {counted(self.files_read, 'file')}{others}."

    @computed_field  # type: ignore[prop-decorator]
    @property
    def fix_block(self) -> str:
        return fix_block_for(self.findings)

    def fails(self, threshold: str) -> bool:
        """`threshold` is a severity or "never". What was not read may hold anything."""
        if threshold == "never":
            return False
        ranks = (SEVERITIES.index(finding.severity) for finding in self.findings)
        return bool(self.unread) or any(rank <= SEVERITIES.index(threshold) for rank in ranks)


def fix_block_for(findings: Sequence[ReviewFinding]) -> str:
    """Instructions that stand alone, and fit in a run's goal."""
    text = _FIX_OPENING
    for number, finding in enumerate(findings, 1):
        entry = (
            f"\n\n{number}. [{finding.severity}] {finding.place}: {finding.title}\n"
            f"   Why: {finding.detail}\n   Fix: {finding.fix}"
        )
        if len(text + entry) > MOST_FIX_CHARACTERS - 100:
            return f"{text}\n\n({len(findings) - number + 1} more are left for another round.)"
        text += entry
    return text if findings else ""
