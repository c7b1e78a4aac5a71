"""Upgrades a project's dependencies, and checks an upgrade. Each command takes the stacks last."""

import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from bench import bench, bring_back, changed_files
from chore import COPY, START, Stop, count, main, reach_to_check, recall, remember
from judge import lost, require_all_to_pass, sift
from moves import Packages, Versions, for_each, within
from results import Results
from shell import some

# Finding out what a bolder upgrade would break is a courtesy, so it gets only so long.
_EXPLAINING_SECONDS = 90
_REACHES = {"latest": "", "minor": " within their major versions", "patch": " by a patch"}


def packages_of(stack: str) -> Packages:
    if stack == "Node":
        from npm_packages import NpmPackages

        return NpmPackages()
    from python_packages import PipPackages
    from uv_packages import UvPackages

    return UvPackages() if (START / "uv.lock").exists() else PipPackages()


class Trials:
    """Tries upgrades on a bench, against the tests as they stood at the start."""

    def __init__(self, packages: Packages) -> None:
        self.packages = packages

    @cached_property
    def before(self) -> Results:
        return self.packages.starting_results(bench(f"{self.packages.stack}-before", START))

    def bench(self, source: Path) -> Path:
        return bench(f"{self.packages.stack}-after", source)

    def objection(self, source: Path, moves: Versions) -> str:
        """What goes wrong with `moves` made on top of `source`, if anything."""
        folder = self.bench(source)
        try:
            self.packages.apply(folder, moves)
        except Stop as error:
            return str(error)
        under_trial = moved(self.packages, source) | moves
        broken = lost(self.before, lambda: self.packages.run_tests(folder, under_trial))
        return f"it breaks {some(broken)}" if broken else ""


def moved(packages: Packages, folder: Path) -> Versions:
    old, new = packages.versions(START), packages.versions(folder)
    order = packages.order
    return {name: v for name, v in new.items() if name in old and order(v) != order(old[name])}


def _only(moves: Versions, names: Sequence[str]) -> Versions:
    return {name: moves[name] for name in names}


def move(reach: str, *stacks: str) -> None:
    """All or nothing, except for patches: there, one that breaks a test is left out."""
    remember("reach", reach)
    for stack in stacks:
        _move(packages_of(stack), reach)


def _move(packages: Packages, reach: str) -> None:
    print(f"Looking for newer {packages.stack} packages.")
    plan, trials = packages.plan(START, reach), Trials(packages)
    moves, held, tests = plan.moves, dict[str, str](), ""
    if moves:
        print(f"Testing with {some([f'{name} {v}' for name, v in moves.items()], 12)}.")
        if reach == "patch":
            kept, held = sift(list(moves), lambda ns: trials.objection(START, _only(moves, ns)))
            if not kept:
                why = "; ".join(f"{name} {moves[name]}: {held[name]}" for name in list(held)[:5])
                raise Stop(f"No patch can be taken. {why}.")
            held = {name: f"with {moves[name]}, {why}" for name, why in held.items()}
            moves = _only(moves, kept)
        elif objection := trials.objection(START, moves):
            raise Stop(f"With {count(len(moves), 'package')} upgraded, {objection}.")
        folder = bench("writing", COPY)
        packages.apply(folder, moves)
        bring_back(folder)
        tests = trials.before.describe(packages.stack)
    remember(packages.stack, {"limits": plan.limits | held, "tests": tests})


def report(*stacks: str) -> None:
    print("\n\n".join("\n".join(_report(packages_of(stack))) for stack in stacks))


def _report(packages: Packages) -> list[str]:
    reach, notes = recall("reach"), recall(packages.stack)
    old, now, moves = packages.versions(START), packages.versions(COPY), moved(packages, COPY)
    newest = for_each(packages.direct(COPY), lambda name: packages.newest(COPY, name))
    behind = {n: v for n, v in newest.items() if v and packages.order(v) > packages.order(now[n])}
    reasons = _beyond_reach(packages, [n for n in behind if not within(behind[n], old[n], reach)])
    if moves:
        lines = [f"Moved {count(len(moves), packages.stack + ' package')}:"]
        lines += [f"- {name} {old[name]} → {moves[name]}" for name in sorted(moves)]
    else:
        lines = [f"Nothing to do: no {packages.stack} package can move{_REACHES[reach]}."]
    lines += ["Held back:"] * bool(behind)
    for name, version in behind.items():
        why = reasons.get(name) or notes["limits"].get(name)
        why = why or "the resolver takes nothing newer for this Python and these requirements"
        lines.append(f"- {name} stays at {now[name]} (newest: {version}): {why}")
    left = packages.left_alone(COPY)
    if unknown := [name for name, version in newest.items() if not version]:
        left.append(f"{some(unknown, 6)}: the index lists no release")
    lines += ["Left alone:", *(f"- {line}" for line in left)] if left else []
    return [*lines, notes["tests"]] if notes["tests"] else lines


def _beyond_reach(packages: Packages, names: list[str]) -> dict[str, str]:
    """Tries the upgrades that this path did not take, to tell the harmful from the harmless."""
    if not names:
        return {}
    limits = recall(packages.stack)["limits"]
    untried = "it is beyond this path, and was not tried alone"
    reasons = {name: limits.get(name, untried) for name in names}
    deadline = time.monotonic() + _EXPLAINING_SECONDS
    try:
        plan, trials = packages.plan(COPY, "latest"), Trials(packages)
    except Stop:
        return reasons
    reasons |= {name: plan.limits[name] for name in names if name in plan.limits}
    if not trials.before.can_judge:
        return reasons
    fine, harmful = sift(
        [name for name in names if name in plan.moves],
        lambda group: trials.objection(COPY, _only(plan.moves, group)),
        lambda: time.monotonic() < deadline,
    )
    reasons |= {
        name: f"{plan.moves[name]} passes the tests, but is beyond this path" for name in fine
    }
    return reasons | {name: f"with {plan.moves[name]}, {why}" for name, why in harmful.items()}


def check_versions(widest: str, narrowest: str, *stacks: str) -> None:
    """Something went up and nothing went down or away; or else nothing could have gone up."""
    every, any_moved = [packages_of(stack) for stack in stacks], False
    for packages in every:
        old, moves, direct = packages.versions(START), moved(packages, COPY), packages.direct(START)
        if gone := sorted(set(direct) - packages.versions(COPY).keys()):
            raise Stop(f"No version is named any more for {some(gone)}.")
        up = [name for name in moves if packages.order(moves[name]) > packages.order(old[name])]
        if down := [name for name in moves if name in direct and name not in up]:
            raise Stop(f"These went down: {some(down)}.")
        if far := [name for name in up if not within(moves[name], old[name], widest)]:
            raise Stop(f"These went further than the goal allows: {some(far)}.")
        any_moved |= bool(up)
    if any_moved:
        print("Versions went up, and none went down.")
        return
    for packages in every:
        if waiting := packages.plan(START, reach_to_check(widest, narrowest)).moves:
            raise Stop(f"Newer versions are waiting: {some([*map(' '.join, waiting.items())])}.")
    if changed := changed_files():
        raise Stop(f"No version moved, yet {some(changed)} changed.")
    print("Nothing newer can be taken.")


def check_tests(rule: str, *stacks: str) -> None:
    for packages in map(packages_of, stacks):
        trials = Trials(packages)
        if rule == "all":
            results = packages.run_tests(trials.bench(COPY), moved(packages, COPY))
            require_all_to_pass(results, packages.stack)
        if not changed_files():
            print("No file differs from the start, so no test can have been lost.")
        elif objection := trials.objection(COPY, {}):
            raise Stop(f"The upgrade does not hold: {objection}.")
        else:
            print(trials.before.describe(packages.stack))


if __name__ == "__main__":
    main({"move": move, "report": report, "versions": check_versions, "tests": check_tests})
