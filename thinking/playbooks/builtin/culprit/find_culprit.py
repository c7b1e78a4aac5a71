"""The step: finds the commit behind each failing test, in one path's way.

Usage: find_culprit.py A|B|C
"""

import sys
from collections.abc import Set

from answer import OWN_DEPENDENCIES, Culprit, CulpritReport, former_names, listed
from commit_tester import CommitTester, open_tester
from searches import SEARCHES, Boundary, Search
from shell import some

MOST_CULPRITS = 5
_MOST_RECHECKS = 5


def main(way: str) -> None:
    for own_dependencies in (False, True):
        with open_tester(own_dependencies=own_dependencies) as tester:
            if not tester.failing and own_dependencies:
                sys.exit("No commit is to blame: the tests pass in a freshly built environment.")
            if not tester.failing:
                print(_nothing_fails(tester))
                return
            answer = _investigate(tester, SEARCHES[way])
            if answer.culprits:
                print(_report(tester, answer))
                return
            if len(tester.declarations) == 1:
                break
    reasons = [f"{why}: {some(tests, 1)}" for why, tests in answer.unexplained.items()]
    now = tester.tried[tester.history.present]
    if now and (lacking := tester.stack.foreign(now.missing)):
        reasons.insert(0, f"The tests need {some(lacking)}, which could not be installed")
    sys.exit(f"No commit can be named. {'; '.join(reasons)}.")


def _investigate(tester: CommitTester, search: Search) -> CulpritReport:
    """Tests are followed by name, so one that has long been failing hides no newer break."""
    history, answer = tester.history, CulpritReport(tester.own_dependencies)
    # The tests under their names at a commit where they fail, and their names today if different.
    waiting: list[tuple[set[str], str, set[str] | None]] = [(tester.failing, history.present, None)]
    while waiting:
        tests, tip, today = waiting.pop()
        line = history.line(tip)
        enough = len(answer.culprits) == MOST_CULPRITS
        bad, good = (0, None) if enough else _latest_boundary(tester, search, tests, line)
        if good != bad + 1:
            reason = "Not looked into" if enough else _why_unknown(tester, line, bad, good)
            answer.unexplained.setdefault(reason, []).extend(sorted(today or tests))
            continue
        commit, (parent, *merged) = line[bad], history.parents(line[bad])
        broke = {test for test in tests if tester.state_of(test, parent) == "good"}
        if older := tests - broke:
            if tester.state(older, parent) == "bad":
                waiting.append((older, parent, today))
            else:
                waiting.append((older, commit, today))
        for branch in merged:
            if brought := {test for test in broke if tester.state_of(test, branch) == "bad"}:
                waiting.append((brought, branch, today))
                broke -= brought
        if not broke:
            continue
        if unsure := [branch for branch in merged if tester.state(broke, branch) == "unknown"]:
            reason = f"Merged in from {history.title(unsure[0])}, which cannot be tested"
            answer.unexplained.setdefault(reason, []).extend(sorted(today or broke))
        elif renamed := former_names(tester, broke, commit, parent):
            waiting.append((renamed, parent, today or broke))
        else:
            answer.culprits.append(Culprit(commit, sorted(broke), sorted(today or broke)))
    return answer


def _latest_boundary(
    tester: CommitTester, search: Search, tests: Set[str], line: list[str]
) -> Boundary:
    """A search that leaps can land on an old break that was since fixed. Fixing it would most
    likely have touched the same files, so the commits that did are tried too."""
    bad, good = search(tester, tests, line)
    touched = tester.history.touched(line[0])
    files = touched.get(line[bad], set())
    later = [p for p in range(bad - 1, 0, -1) if touched.get(line[p], set()) & files]
    for place in later[:_MOST_RECHECKS] if good is not None else ():
        if tester.state(tests, line[place]) == "good":
            return _latest_boundary(tester, search, tests, line[: place + 1])
    return bad, good


def _why_unknown(tester: CommitTester, line: list[str], bad: int, good: int | None) -> str:
    if good is not None:
        among = some([commit[:7] for commit in line[bad:good]], 6)
        return f"Broken by one of {among}, of which only the first can be tested"
    oldest = line[bad][:7]
    if bad < len(line) - 1:
        return f"Failing as far back as could be tested ({oldest})"
    if tester.history.is_shallow:
        return f"Failing as far back as this shallow clone goes ({oldest}); fetch the rest"
    return f"Failing all along, back to the first commit ({oldest})"


def _nothing_fails(tester: CommitTester) -> str:
    now = tester.at(tester.history.present)
    if not now or (now.counts and not now.ran):
        sys.exit(f"`{tester.command}` runs no test.")
    uncommitted = tester.history.is_uncommitted(tester.history.present)
    state = " with your uncommitted changes" if uncommitted else ""
    if tester.flaky:
        return (
            f"Nothing to find: no test fails every time. Flaky: {some(sorted(tester.flaky), 10)}."
        )
    return f"Nothing to do: the tests pass{state} (`{tester.command}`: {now.summary()})."


def _report(tester: CommitTester, answer: CulpritReport) -> str:
    history, lines = tester.history, []
    for culprit in answer.culprits:
        parents = history.parents(culprit.commit)
        before = tester.at(parents[0])
        title, tests = history.title(culprit.commit), listed(culprit.today)
        is_new = before and before.passed and before.passed.isdisjoint(culprit.tests)
        now = tester.at(culprit.commit)
        if is_new and now and now.counts and not now.unloaded:
            lines.append(f"{title} brought in {tests}, which failed from the start.")
        else:
            lines.append(f"{title} broke {tests}.")
        lines[-1] = lines[-1].replace("your", "Your", 1) if title[0] == "y" else lines[-1]
        if culprit.tests != culprit.today:
            lines.append(f"Named then: {listed(culprit.tests)}.")
        if len(parents) > 1:
            lines.append("It is a merge: each side passes alone, and they fail together.")
        else:
            lines.append(f"The commit before, {history.title(parents[0])}, has no such failure.")
    lines += [f"{reason}: {some(tests, 10)}." for reason, tests in answer.unexplained.items()]
    if tester.flaky:
        lines.append(f"Flaky, and left aside: {some(sorted(tester.flaky), 10)}.")
    each = OWN_DEPENDENCIES if answer.own_dependencies else ""
    lines.append(
        f"Tried {len(tester.tried)} commits{each}, with `{tester.command}`. No file was changed."
    )
    return "\n\n".join(["\n".join(lines), *(history.show(c.commit) for c in answer.culprits)])


if __name__ == "__main__":
    main(*sys.argv[1:])
