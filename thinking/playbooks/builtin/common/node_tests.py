"""Installs a Node project's packages on a scratch copy, and runs its test script there."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

from chore import COPY, START, Stop, members_in, root_of
from node_managers import manager_of
from outcome import watch_tests
from results import WHOLE, SuiteResults
from shell import FinishedCommand, run

from xyglue_core.project.folder import whole_text
from xyglue_core.project.manifests import table
from xyglue_core.project.requirements import json_in

QUIET = ("--no-audit", "--no-fund", "--loglevel=error")
# In CI, Yarn would refuse to write its lock.
VARIABLES = {"YARN_ENABLE_IMMUTABLE_INSTALLS": "false"}
_INSTALLS = {
    "npm": f"install --no-save --prefer-offline {' '.join(QUIET)}",
    "pnpm": "install --no-frozen-lockfile --prefer-offline",
    "yarn": "install --pure-lockfile --prefer-offline --non-interactive",
    "berry": "install",
}


def _ways(kind: str) -> dict[str, str]:
    """Each is less than the one before, so an install that needs more leniency is a loss."""
    no_scripts = "--mode=skip-build" if kind == "berry" else "--ignore-scripts"
    ways = {"the install": "", "the install without scripts": no_scripts}
    if kind == "npm":
        ways["the install without peers"] = f"{no_scripts} --legacy-peer-deps"
    return ways


def manifest(folder: Path, name: str = "package.json") -> dict[str, Any]:
    try:
        return dict(json.loads(whole_text(folder / name)))
    except (ValueError, TypeError) as error:
        raise Stop(f"{name} cannot be read: {error}") from None


def reason_of(done: FinishedCommand) -> str:
    lines = re.findall(r"(?m)^(?:npm error|npm ERR!|error| ?ERR_PNPM_\w+)\s+(.+)", done.output)
    telling = [line for line in lines if re.match(r"\s*peer\w* |notarget|404|command sh", line)]
    return " ".join((telling or lines)[:2]).strip()[:200] or done.reason()


def install(folder: Path, own: bool = False) -> SuiteResults:
    """`own` allows the project's own node_modules, if it has one."""
    root, places = root_of(folder), ["", *members_in("Node")]
    installed = [p for p in places if (root_of(COPY) / p / "node_modules").is_dir()]
    if own and installed:
        for modules in (Path(place, "node_modules") for place in installed):
            if not (root / modules).exists():
                shutil.copytree(root_of(COPY) / modules, root / modules, symlinks=True)
        return SuiteResults()
    manager, record = manager_of(root_of(START)), root.parent / "installed.json"
    files = [*(f"./{place}/package.json" for place in places), "pnpm-workspace.yaml"]
    stamp = [whole_text(root / name) for name in (*files, *filter(None, [manager.lock]))]
    last = json.loads(whole_text(record) or "{}")
    if last.get("stamp") != stamp:
        ways = _ways(manager.kind)
        last = {"stamp": stamp, "worked": list(ways), "error": ""}
        for way, options in ways.items():
            command = f"{manager.command()} {_INSTALLS[manager.kind]} {options}"
            if (done := run(command, root, extra=VARIABLES)).ok:
                break
            last["worked"].remove(way)
            last["error"] = last["error"] or reason_of(done)
        record.write_text(json.dumps(last))
    return SuiteResults(worked=set(last["worked"]), error=last["error"])


def run_tests(folder: Path, own: bool = False) -> SuiteResults:
    """In a workspace, the root's test script, or else that of each member."""
    results, root = install(folder, own), root_of(folder)
    results.names_are_stable = own
    tested = [place for place in ("", *members_in("Node")) if _scripts(root / place)]
    if not tested:
        results.error = results.error or "the project has no tests"
        return results
    places = [""] if "" in tested else tested
    if all([_run_script(root / place, place, results) for place in places]):  # noqa: C419 (every one runs)
        results.worked.add(WHOLE)
    return results


def _scripts(folder: Path) -> dict[str, str]:
    """Nothing unless there is a test script."""
    scripts = table(json_in(whole_text(folder / "package.json")), "scripts")
    return {} if "no test specified" in (scripts.get("test") or "no test specified") else scripts


def _run_script(folder: Path, member: str, results: SuiteResults) -> bool:
    def worked(part: str) -> str:
        return f"`{part}` in {member}" if member else f"`{part}`"

    scripts, manager = _scripts(folder), manager_of(root_of(START))
    whole, parts = watch_tests(f"{manager.command()} test", folder), _parts(scripts)
    outcomes = [whole]
    if whole.done.ok:
        results.worked |= set(map(worked, parts))
    elif len(parts) > 1:
        # A linter that fails first, or an audit that fails last, must not hide the tests.
        runs = {part: watch_tests(manager.around(part), folder) for part in parts}
        results.worked |= {worked(part) for part, outcome in runs.items() if outcome.done.ok}
        outcomes = list(runs.values())
    for outcome in outcomes:
        results.take_in(outcome, member)
    if not whole.done.ok:
        results.error = results.error or whole.done.reason()
    return whole.done.ok


def _parts(scripts: dict[str, str]) -> list[str]:
    parts = []
    for script in filter(None, map(scripts.get, ("pretest", "test", "posttest"))):
        tied = re.search(r"\b(cd|export)\s|[(;|]", script)
        parts += [script] if tied else [part.strip() for part in script.split("&&")]
    return parts
