"""Installs a Node project's packages on a bench, and runs its test script there."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

from chore import COPY, Stop, call
from outcome import watch_tests
from results import WHOLE, Results
from shell import Done, text_of

from xyglue_core.project.folder import whole_text

LOCKS = ("npm-shrinkwrap.json", "package-lock.json")
QUIET = ("--no-audit", "--no-fund", "--loglevel=error")
# Each is less than the one before, so an install that needs more leniency than it did is a loss.
_WAYS = {
    "the install": [],
    "the install without scripts": ["--ignore-scripts"],
    "the install without peers": ["--ignore-scripts", "--legacy-peer-deps"],
}


def manifest(folder: Path, name: str = "package.json") -> dict[str, Any]:
    try:
        return dict(json.loads(whole_text(folder / name)))
    except (ValueError, TypeError) as error:
        raise Stop(f"{name} cannot be read: {error}") from None


def npm_reason(done: Done) -> str:
    lines = re.findall(r"(?m)^npm (?:error|ERR!) (.+)", done.output)
    telling = [line for line in lines if re.match(r"\s*peer\w* |notarget|404|command sh", line)]
    return " ".join((telling or lines)[:2]).strip()[:200] or done.reason()


def install(folder: Path, own: bool = False) -> Results:
    """`own` allows the project's own node_modules, if it has one."""
    modules, record = folder / "node_modules", folder.parent / "installed.json"
    if own and (COPY / "node_modules").is_dir():
        if not modules.exists():
            shutil.copytree(COPY / "node_modules", modules, symlinks=True)
        return Results()
    locked = [text_of(folder / name) for name in LOCKS if (COPY / name).exists()]
    stamp = [text_of(folder / "package.json"), *locked]
    last = json.loads(text_of(record) or "{}")
    if last.get("stamp") != stamp:
        last = {"stamp": stamp, "worked": list(_WAYS), "trouble": ""}
        for way, options in _WAYS.items():
            done = call(
                ["npm", "install", "--no-save", "--prefer-offline", *QUIET, *options], folder
            )
            if done.ok:
                break
            last["worked"].remove(way)
            last["trouble"] = last["trouble"] or npm_reason(done)
        record.write_text(json.dumps(last))
    return Results(worked=set(last["worked"]), trouble=last["trouble"])


def run_tests(folder: Path, own: bool = False) -> Results:
    results = install(folder, own)
    results.names_are_stable = own
    scripts = manifest(folder).get("scripts") or {}
    if "no test specified" in (scripts.get("test") or "no test specified"):
        results.trouble = results.trouble or "the project has no tests"
        return results
    whole, parts = watch_tests("npm test", folder), _parts(scripts)
    outcomes = [whole]
    if whole.done.ok:
        results.worked |= {WHOLE, *(f"`{part}`" for part in parts)}
    elif len(parts) > 1:
        # A linter that fails first, or an audit that fails last, must not hide the tests.
        runs = {part: watch_tests(part, folder) for part in parts}
        results.worked |= {f"`{part}`" for part, outcome in runs.items() if outcome.done.ok}
        outcomes = list(runs.values())
    for outcome in outcomes:
        results.take_in(outcome)
    if not whole.done.ok:
        results.trouble = results.trouble or whole.done.reason()
    return results


def _parts(scripts: dict[str, str]) -> list[str]:
    parts = []
    for script in filter(None, map(scripts.get, ("pretest", "test", "posttest"))):
        tied = re.search(r"\b(cd|export)\s|[(;|]", script)
        parts += [script] if tied else [part.strip() for part in script.split("&&")]
    return parts
