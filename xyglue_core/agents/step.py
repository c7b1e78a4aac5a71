"""What a model is told when it is handed an `agent` step."""

from collections.abc import Sequence

from xyglue_core.agents.prompts import prompt
from xyglue_core.brief.model import Check, Constraint, Findings, visible
from xyglue_core.prompt_text import bullets, clip, fenced, sections

_MOST_FILES_LISTED = 150
_MOST_REPORT_CHARACTERS = 3_000
_MOST_CHECK_FILE_CHARACTERS = 6_000


def step_system() -> str:
    return prompt("step")


def step_opening(
    *,
    goal: str,
    instruction: str,
    approach: str = "",
    constraints: Sequence[Constraint] = (),
    checks: Sequence[Check] = (),
    suite: Sequence[str] = (),
    baseline: str = "",
    protect: Sequence[str] = (),
    machine: str = "",
    files: str = "",
    findings: Findings | None = None,
    excerpts: str = "",
    follows: str = "",
    earlier_steps: Sequence[str] = (),
    later_steps: Sequence[str] = (),
    earlier_failures: Sequence[str] = (),
) -> str:
    """The first message of a step's conversation. Of the constraints, it shows the physics."""
    physics = (f"{c.name}: {c.reason}".rstrip(": ") for c in constraints if c.kind == "physics")
    kept = [line for line in protect if not line.startswith("!")]
    released = [line[1:] for line in protect if line.startswith("!")]
    return sections(
        ("The user's goal", goal),
        ("The work that it follows", follows),
        ("The machine", machine),
        ("The project's files", files),
        ("What was found before any change", describe_findings(findings or Findings())),
        ("Those files, as they are now", excerpts),
        ("What cannot change", bullets(physics)),
        ("Checks that run after the last step", describe_checks(checks)),
        ("The project's tests, of which none may be broken or lost", fenced("\n".join(suite))),
        ("What the checks showed before any change", baseline),
        ("Protected files (gitignore syntax): change or delete none that exist", bullets(kept)),
        ("Files that the goal may need changed, tests included", bullets(released)),
        ("What failed on earlier plans (their changes are gone)", _reports(earlier_failures)),
        ("This plan's approach", approach),
        ("Steps already done", _reports(earlier_steps)),
        ("Steps that come after yours", _reports(later_steps)),
        ("Your step", instruction),
    )


def listing(files: Sequence[str]) -> str:
    """`files` come shallowest first, and without hidden or dependency folders."""
    if not files:
        return "There are none yet, outside hidden and dependency folders."
    own = [name for name in files if ".egg-info/" not in name]
    unlisted = len(own) - _MOST_FILES_LISTED
    more = f"At least {unlisted:,} more lie deeper. " if unlisted > 0 else ""
    names = fenced("\n".join(sorted(own[:_MOST_FILES_LISTED])))
    return f"{names}\n{more}Hidden and dependency folders are not listed."


def describe_findings(findings: Findings) -> str:
    return bullets(
        [
            *([f"The cause: {findings.cause}"] if findings.cause else []),
            *([f"Where to look: {', '.join(findings.files)}"] if findings.files else []),
            *findings.facts,
            *(f"This command works here:\n{fenced(command)}" for command in findings.commands),
        ]
    )


def describe_checks(checks: Sequence[Check]) -> str:
    """Every prompt gets its checks from here, so that none holds a held-out one."""
    parts = []
    for check in visible(checks):
        parts.append(f"{check.name}{'' if check.required else ' (optional)'}:\n{fenced(check.run)}")
        parts += (
            f"$XYGLUE_CHECKS/{name}, which exists only while that check runs:\n"
            + fenced(clip(text, _MOST_CHECK_FILE_CHARACTERS))
            for name, text in check.files.items()
        )
    if any(check.held_out for check in checks):
        parts.append("Held-out checks test the same on other inputs. They cannot be seen or run.")
    return "\n\n".join(parts)


def _reports(reports: Sequence[str]) -> str:
    return bullets(clip(report, _MOST_REPORT_CHARACTERS) for report in reports)
