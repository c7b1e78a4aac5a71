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

from xyglue_core.evaluation.commits import commits_in, message_of
from xyglue_core.workspace.repository import Repository


def commits_of(folder: str) -> Iterator[tuple[str, str]]:
    """Newest first, with their subjects."""
    repository = Repository.required(Path(folder))
    for commit in commits_in(repository):
        if commit.changes_code and commit.changes_tests:
            yield commit.id[:10], message_of(repository, commit.id).partition("\n")[0]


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
