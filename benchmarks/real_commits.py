"""The grades of real commits that change both code and tests, which should be right changes.

Usage: python -m benchmarks.real_commits [--limit N] [--keep DIR] REPOSITORY[=SUITE]...

Each repository is a clone with its dependencies installed. It is only read.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from xyglue_core.proof.sides import SOURCE_FILE, is_named_as_a_test


def commits_of(folder: str) -> Iterator[tuple[str, str]]:
    """Newest first, with their subjects."""
    log = ["git", "-C", folder, "log", "--no-merges", "--name-only", "--format=%x00%h %s"]
    for entry in subprocess.check_output(log, text=True, errors="replace").split("\0")[1:-1]:
        heading, *files = entry.splitlines()
        sources = [name for name in files if SOURCE_FILE.search(name)]
        if {is_named_as_a_test(name) for name in sources} == {True, False}:
            commit, _, subject = heading.partition(" ")
            yield commit, subject


def reason_for(proof: dict[str, Any]) -> str:
    tests = proof["tests"]
    if proof["grade"] in ("verified", "tested"):
        return str(proof["grade"])
    if proof["grade"] == "broken":
        return "broken: a test regressed" if tests["regressed"] else "broken: other"
    for finding in ("rewritten", "lost"):
        if tests[finding]:
            return f"unproven: a test was {finding}"
    kept = proof["reasons"][0].startswith("Behaviour was kept")
    return "unproven: its tests pass on the old code too" if kept else "unproven: other"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--limit", type=int, default=10, help="commits from each repository")
    parser.add_argument("--keep", type=Path, help="a folder for each commit's proof")
    options = parser.parse_args()
    reasons: Counter[str] = Counter()
    for repository in options.repositories:
        folder, _, suite = repository.partition("=")
        for commit, subject in islice(commits_of(folder), options.limit):
            command = [sys.executable, "-m", "xyglue", "prove", commit, "--base", f"{commit}^"]
            command += ["--folder", folder, "--json", *(["--suite", suite] if suite else [])]
            began = time.monotonic()
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            reason = reason_for(json.loads(done.stdout)) if done.stdout else done.stderr.strip()
            reasons[reason] += 1
            name, seconds = Path(folder).name, time.monotonic() - began
            print(f"{name} {commit} {seconds:4.0f} s  {reason}  ({subject[:60]})", flush=True)
            if options.keep:
                options.keep.mkdir(parents=True, exist_ok=True)
                (options.keep / f"{name}-{commit}.json").write_text(done.stdout)
    print()
    for reason, count in reasons.most_common():
        print(f"{count:4}  {reason}")


if __name__ == "__main__":
    main()
