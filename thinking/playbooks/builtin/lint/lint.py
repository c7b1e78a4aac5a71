"""Cleans up a project's lint, and checks a clean-up.

Commands end with the aim and the stacks. Then `--in` may name files and folders to keep to.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from bench import altered, bring_back, changed_files, synced_copy
from chore import COPY, START, Stop, count, main, option, reach_to_check
from findings import Aim, Linter, LintFindings
from judge import lost, require_all_to_pass, sift
from results import SuiteResults
from shell import some

from xyglue_core.project.folder import whole_text

_MOST_RULES_LISTED = 15
_MOST_FINDINGS = 200
_SILENCING = re.compile(
    r"(?i)\bnoqa\b|eslint-disable|ruff: *(disable|ignore)|\b(allow|expect)\([\w:, ]+\)\]"
)


class LintJob:
    """One stack's linter and tests, on a scratch copy."""

    def __init__(self, stack: str, aim: str) -> None:
        self.stack = stack
        self.aim = Aim.named(aim)
        self.linter: Linter
        if stack == "Node":
            from node_linters import NodeLinters

            self.linter = NodeLinters(self.aim)
        elif stack == "Rust":
            from clippy import Clippy

            self.linter = Clippy(self.aim)
        else:
            from ruff_linter import Ruff

            self.linter = Ruff(self.aim)

    def load(self, source: Path) -> Path:
        return synced_copy(self.stack, source)

    def look(self, folder: Path) -> LintFindings:
        every = self.linter.look(folder)
        found = [finding for finding in every.found if is_asked_for(finding.file)]
        unformatted = every.unformatted if self.aim.formats or not self.aim.is_narrow else []
        return LintFindings(found, list(filter(is_asked_for, unformatted)))

    def rank(self, findings: LintFindings) -> tuple[int, int]:
        """Lower is cleaner. Layout is a gain only if the goal asks for it, or if all that is left
        is what the project's own Prettier objects to."""
        layout_counts = self.aim.formats or (self.stack == "Node" and not findings.found)
        return len(findings.found), len(findings.unformatted) if layout_counts else 0

    @cached_property
    def at_first(self) -> LintFindings:
        return self.look(self.load(START))

    @cached_property
    def before(self) -> SuiteResults:
        return self.linter.run_tests(self.load(START))

    def fixed(self, reach: str, without: Sequence[str] = ()) -> Path:
        """`without` names rules or, for a narrow aim, files."""
        folder = self.load(COPY)
        self.linter.fix(folder, reach, [] if self.aim.is_narrow else without)
        for name in altered(folder):
            if name in without or not (self.linter.owns(name) and is_asked_for(name)):
                (folder / name).write_bytes((COPY / name).read_bytes())
        return folder

    def suspects(self, reach: str) -> list[str]:
        """What can be left out if a test is lost."""
        if self.aim.is_narrow:
            return altered(self.fixed(reach))
        fixable = {finding.rule for finding in self.at_first.found if finding.fixable}
        return sorted(fixable) if reach == "minimal" else []

    def has_work(self, reach: str) -> bool:
        return self.rank(self.at_first) > self.rank(self.look(self.fixed(reach)))

    def objection(self, reach: str, without: Sequence[str] = ()) -> str:
        before, first = self.before, self.at_first
        folder = self.fixed(reach, without)
        if spoilt := self.look(folder).unparsed() - first.unparsed():
            return f"{some(sorted(spoilt))} can no longer be parsed"
        broken = lost(before, lambda: self.linter.run_tests(folder))
        return f"it breaks {some(broken)}" if broken else ""


def is_asked_for(file: str) -> bool:
    places = option("in")
    if not places:
        return not file.startswith("../")
    return any(f"{file}/".startswith(f"{place}/") for place in places)


def jobs(aim: str, stacks: Sequence[str]) -> Iterator[LintJob]:
    return (LintJob(stack, aim) for stack in stacks)


def fix(reach: str, aim: str, *stacks: str) -> None:
    """All or nothing, but the careful paths leave out a rule or a file that breaks a test."""
    print("\n\n".join("\n".join(_fix(job, reach)) for job in jobs(aim, stacks)))


def _fix(job: LintJob, reach: str) -> Iterator[str]:
    first, held = job.at_first, dict[str, str]()
    tools = job.linter.describe(job.load(COPY))
    if not job.has_work(reach):
        is_clean = job.rank(first) == (0, 0)
        where = f" in {some(option('in'))}" if option("in") else ""
        state = "is already clean" if is_clean else "has nothing that this path fixes"
        yield f"Nothing to do: the {job.stack} code{where} {state} ({tools})."
        yield from _what_is_left(first, held)
        return
    if objection := job.objection(reach):
        every = job.suspects(reach)
        _, held = sift(every, lambda on: job.objection(reach, sorted({*every} - {*on})))
        rest = job.look(job.fixed(reach, list(held))) if held else first
        if job.rank(rest) >= job.rank(first):
            raise Stop(f"With the fixes made, {objection}.")
    folder = job.fixed(reach, list(held))
    now = job.look(folder)
    bring_back(folder)
    yield f"{job.stack}: from {first.describe()} to {now.describe()} ({tools})."
    if fewer := first.by_rule() - now.by_rule():
        yield f"Fixed: {some([f'{rule} ({n})' for rule, n in fewer.most_common()], 15)}."
    yield from _what_is_left(now, held)
    if job.aim.is_narrow:
        yield from (f"{file} was left as it is: {why}." for file, why in held.items())
    yield job.before.describe(job.stack)


def _what_is_left(findings: LintFindings, held: dict[str, str]) -> Iterator[str]:
    if findings.found or findings.unformatted:
        yield "Left:"
    rules = findings.by_rule().most_common()
    if option("leave"):  # Someone has to fix each of them.
        rules = []
        yield from _each_of(findings)
    for rule, times in rules[:_MOST_RULES_LISTED]:
        one = next(finding for finding in findings.found if finding.rule == rule)
        note = f" Its fix was left out: {held[rule]}." if rule in held else ""
        message = " ".join(one.message.split())[:120].rstrip(".")
        yield f"- {rule} ({times}), first at {one.file}:{one.line}: {message}.{note}"
    if rest := rules[_MOST_RULES_LISTED:]:
        yield f"- {', '.join(f'{rule} ({times})' for rule, times in rest)}"
    if files := findings.unformatted:
        yield f"- {count(len(files), 'file')} not formatted: {some(files)}"


def _each_of(findings: LintFindings) -> list[str]:
    return [f"- {f.file}:{f.line}: {f.rule} {f.message}" for f in findings.found[:_MOST_FINDINGS]]


def check_findings(widest: str, narrowest: str, aim: str, *stacks: str) -> None:
    """Counts afresh, at the start and now. With no change, there must have been nothing to fix."""
    changed, fewer = changed_files(), False
    if odd := [name for name in changed if (START / name).exists() != (COPY / name).exists()]:
        raise Stop(f"A clean-up adds and deletes no file: {some(odd)}.")
    if others := [name for name in changed if not is_asked_for(name)]:
        raise Stop(f"The goal does not name {some(others)}.")
    for job in jobs(aim, stacks):
        first = job.at_first
        if not changed:
            if option("leave"):
                _require_nothing_left(job, first)
            if job.has_work(reach_to_check(widest, narrowest)):
                raise Stop(f"The {job.stack} code has {first.describe()}, and some can be fixed.")
            continue
        now = job.look(job.load(COPY))
        print(f"{job.stack}: from {first.describe()} to {now.describe()}.")
        if spoilt := now.unparsed() - first.unparsed():
            raise Stop(f"{some(sorted(spoilt))} can no longer be parsed.")
        if option("leave"):
            _require_nothing_left(job, now)
        if job.rank(now) > job.rank(first):
            raise Stop("There is more lint than at the start.")
        fewer |= job.rank(now) < job.rank(first)
    if changed and not fewer:
        raise Stop("Files changed, and there is as much lint as at the start.")


def _require_nothing_left(job: LintJob, findings: LintFindings) -> None:
    """For a goal that asks for the rest to be fixed by hand. Silencing a rule fixes nothing."""
    if findings.found:
        lines = [f"The {job.stack} code has {findings.describe()}:", *_each_of(findings)]
        raise Stop("\n".join(lines))
    for name in changed_files():
        old, new = (len(_SILENCING.findall(whole_text(side / name))) for side in (START, COPY))
        if new > old:
            raise Stop(f"{name} now tells the linter to look away, which fixes nothing.")


def report(aim: str, *stacks: str) -> None:
    for job in jobs(aim, stacks):
        first, now = job.at_first, job.look(job.load(COPY))
        print(f"{job.stack}: from {first.describe()} to {now.describe()}.")
        print(*_what_is_left(now, {}), sep="\n")


def check_tests(rule: str, aim: str, *stacks: str) -> None:
    for job in jobs(aim, stacks):

        def run(job: LintJob = job) -> SuiteResults:
            return job.linter.run_tests(job.load(COPY))

        if rule == "all":
            require_all_to_pass(run(), job.stack)
        if not changed_files():
            print("No file differs from the start, so no test can have been lost.")
        elif broken := lost(job.before, run):
            raise Stop(f"The clean-up breaks {some(broken)}.")
        else:
            print(job.before.describe(job.stack))


if __name__ == "__main__":
    main({"fix": fix, "report": report, "findings": check_findings, "tests": check_tests})
