"""Three ways to find where failing tests began, on a line of commits that starts with a bad one.

Each gives the place of the oldest bad commit that it can join to the tip, and the place of a good
one before it, or None for that if it found none. Commits between the two cannot be tested.
"""

import re
import sys
from collections.abc import Callable, Set
from pathlib import PurePosixPath

from commit_tester import CommitTester

from xyglue_core.project.folder import whole_text

Boundary = tuple[int, int | None]
Search = Callable[[CommitTester, Set[str], list[str]], Boundary]
MOST_SUSPECTS = 4
LONGEST_WALK = 200


def by_suspicion(tester: CommitTester, tests: Set[str], line: list[str]) -> Boundary:
    ranked = suspects(tester, tests, line)[:MOST_SUSPECTS]
    newest_good = len(line)
    for place in ranked:
        if place >= newest_good:
            continue
        state = tester.state(tests, line[place])
        if state == "good":
            newest_good = place
        elif state == "bad" and tester.state(tests, line[place + 1]) == "good":
            return place, place + 1
    sys.exit(f"None of the {len(ranked)} likeliest commits is the one.")


def suspects(tester: CommitTester, tests: Set[str], line: list[str]) -> list[int]:
    """Places on the line, by how close the files that they touch are to the failure."""
    outcome = tester.at(line[0])
    assert outcome
    tester.history.check_out(line[0])
    touched = tester.history.touched(line[0])
    files = set().union(*touched.values())
    names, output = " ".join(tests), outcome.done.output
    traces = "\n".join(re.findall(r"(?m)^.*(?:\w:\d+|\", line \d+).*", output))
    traced = {file for file in files if file in traces}
    failing_tests = " ".join(
        whole_text(tester.history.root / file) for file in traced if "test" in file
    )
    words, used = (set(re.findall(r"[a-z\d]+", text.lower())) for text in (names, failing_tests))

    def weight(file: str) -> int:
        path = PurePosixPath(file.lower())
        if path.suffix in (".md", ".rst") or path.parts[0] in ("doc", "docs", ".github"):
            return 0
        module = path.parent.name if path.stem in ("__init__", "index") else path.stem
        parts = set(re.findall(r"[a-z\d]+", module))
        signs = {4: file in traced, 3: parts <= words, 2: parts <= used}
        return 1 + sum(points for points, is_met in signs.items() if is_met)

    weights = {file: weight(file) for file in files}
    scores = {
        # Of two equally close commits, the newer is likelier: someone would have noticed.
        place: max(map(weights.__getitem__, touched[commit]), default=0) / (1 + place / 10)
        for place, commit in enumerate(line[:-1])
        if touched.get(commit)
    }
    return sorted((p for p in scores if scores[p]), key=lambda place: -scores[place])


def by_bisection(tester: CommitTester, tests: Set[str], line: list[str]) -> Boundary:
    """No good commit is known, so it first goes back in ever longer strides."""
    bad, good, place = 0, None, 0
    while good is None and place < len(line) - 1:
        place = min(2 * place + 1, len(line) - 1)
        state = tester.state(tests, line[place])
        bad, good = (place if state == "bad" else bad), (place if state == "good" else None)
    # With none, the good commits may lie between the bad ones and a start too old to test.
    end = len(line) if good is None else good
    untestable: set[int] = set()
    while left := [p for p in range(bad + 1, end) if p not in untestable]:
        place = left[len(left) // 2]
        state = tester.state(tests, line[place])
        if state == "bad":
            bad = place
        elif state == "good":
            end = good = place
        elif good is None:
            end = place
        else:
            untestable.add(place)
    return bad, good


def by_walking(tester: CommitTester, tests: Set[str], line: list[str]) -> Boundary:
    bad = 0
    for place, commit in enumerate(line[: LONGEST_WALK + 1]):
        state = tester.state(tests, commit)
        if state == "good":
            return bad, place
        bad = place if state == "bad" else bad
    return bad, None


SEARCHES: dict[str, Search] = {"A": by_suspicion, "B": by_bisection, "C": by_walking}
