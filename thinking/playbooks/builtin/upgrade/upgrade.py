"""Upgrades a project's dependencies, and checks an upgrade.

Each command takes the stacks last. Then `--only` or `--except` may name packages, and with
`--keep broken` an upgrade that loses a test is written all the same, for a later step to fix.
"""

import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from bench import bring_back, changed_files, synced_copy
from chore import COPY, START, Stop, count, main, option, reach_to_check, recall, remember
from judge import lost, require_all_to_pass, sift
from moves import Packages, Versions, for_each, is_spared, is_wanted, numbers, within
from results import SuiteResults
from shell import some

# Finding out what a bolder upgrade would break is a courtesy, so it gets only so long.
_EXPLAINING_SECONDS = 90
_REACHES = {"latest": "", "minor": " within their major versions", "patch": " by a patch"}


def packages_of(stack: str) -> Packages:
    """A Brief holds only the scripts of its own stacks."""
    if stack == "Node":
        from node_packages import NodePackages

        return NodePackages()
    if stack == "Rust":
        from cargo_packages import CargoPackages

        return CargoPackages()
    from locked_packages import python_packages

    return python_packages()


class UpgradeTester:
    """Tries upgrades on a scratch copy, against the tests as they stood at the start."""

    def __init__(self, packages: Packages) -> None:
        self.packages = packages

    @cached_property
    def before(self) -> SuiteResults:
        return self.packages.starting_results(synced_copy(f"{self.packages.stack}-before", START))

    def scratch_copy(self, source: Path) -> Path:
        return synced_copy(f"{self.packages.stack}-after", source)

    def objection(self, source: Path, moves: Versions) -> str:
        """What goes wrong with `moves` made on top of `source`, if anything."""
        folder = self.scratch_copy(source)
        try:
            self.packages.apply(folder, moves)
        except Stop as error:
            return str(error)
        if spared := list(filter(is_spared, moved(self.packages, folder))):
            return f"{some(spared)} would have to move too"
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
    _require_target(packages.versions(START), reach, may_be_older=True)
    plan, trials = packages.plan(START, reach), UpgradeTester(packages)
    _require_target(packages.versions(START) | plan.moves, reach, limits=plan.limits)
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
            damage = f"With {count(len(moves), 'package')} upgraded, {objection}."
            if not option("keep"):
                raise Stop(damage)
            print(damage)
        elif option("keep"):
            print(f"The {packages.stack} upgrade loses no test, so there is nothing to fix.")
        folder = synced_copy("writing", COPY)
        packages.apply(folder, moves)
        bring_back(folder)
        tests = trials.before.describe(packages.stack)
    remember(packages.stack, {"limits": plan.limits | held, "tests": tests})
    remember(f"{packages.stack}-moves", moved(packages, COPY))


def _require_target(
    versions: Versions,
    reach: str,
    *,
    may_be_older: bool = False,
    limits: dict[str, str] | None = None,
) -> None:
    """Where the goal names a version, no other will do."""
    if not reach[0].isdigit():
        return
    named = {name: version for name, version in versions.items() if is_wanted(name)}
    if not named:
        raise Stop(f"No version of {some(option('only'))} is named, so there is none to move from.")
    for name, version in named.items():
        if not within(version, version, reach):
            raise Stop(f"{name} is at {version}, which is past {reach}. An upgrade goes only up.")
        if numbers(version) < numbers(reach) and not may_be_older:
            why = (limits or {}).get(name, "there is no such release for this project")
            raise Stop(f"{name} gets no further than {version}, short of {reach}: {why}.")


def report(*stacks: str) -> None:
    print("\n\n".join("\n".join(_report(packages_of(stack))) for stack in stacks))


def _report(packages: Packages) -> list[str]:
    reach, notes = recall("reach"), recall(packages.stack)
    old, now, moves = packages.versions(START), packages.versions(COPY), moved(packages, COPY)
    if undone := [n for n, v in recall(f"{packages.stack}-moves").items() if moves.get(n) != v]:
        raise Stop(
            f"The upgrade of {some(undone)} was taken back, where it was to be made to work."
        )
    direct = filter(is_wanted, packages.direct(COPY))
    newest = for_each(direct, lambda name: packages.newest(COPY, name))
    behind = {n: v for n, v in newest.items() if v and packages.order(v) > packages.order(now[n])}
    if reach[0].isdigit():
        reasons = dict.fromkeys(behind, f"the goal asks for {reach}")
    else:
        far = [name for name in behind if not within(behind[name], old[name], reach)]
        reasons = _beyond_reach(packages, far)
    if moves:
        lines = [f"Moved {count(len(moves), packages.stack + ' package')}:"]
        lines += [f"- {name} {old[name]} → {moves[name]}" for name in sorted(moves)]
    else:
        which = (
            f"{some(option('only'))} cannot"
            if option("only")
            else f"no {packages.stack} package can"
        )
        lines = [f"Nothing to do: {which} move{_REACHES.get(reach, ' any further')}."]
    if behind:
        lines.append("Held back:")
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
        plan, trials = packages.plan(COPY, "latest"), UpgradeTester(packages)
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
        if spared := list(filter(is_spared, moves)):
            raise Stop(f"These were to stay: {some(spared)}.")
        _require_target(packages.versions(COPY), widest)
        # What the others need of an indirect package is for them to say.
        up = list(filter(is_wanted, up))
        if far := [n for n in up if n in direct and not within(moves[n], old[n], widest)]:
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
        trials = UpgradeTester(packages)
        if rule == "all":
            results = packages.run_tests(trials.scratch_copy(COPY), moved(packages, COPY))
            require_all_to_pass(results, packages.stack)
        if not changed_files():
            print("No file differs from the start, so no test can have been lost.")
        elif objection := trials.objection(COPY, {}):
            raise Stop(f"The upgrade does not hold: {objection}.")
        else:
            print(trials.before.describe(packages.stack))


if __name__ == "__main__":
    main({"move": move, "report": report, "versions": check_versions, "tests": check_tests})
