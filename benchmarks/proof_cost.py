"""`xyglue prove` on 1,000 files, against the test runs that its grade needs, in the same run."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks._projects import fill

ROUNDS = 5
# Most of the suite's time is in a test that decides nothing, and keeps one core busy.
TESTS = """\
import unittest

import shop


class Shop(unittest.TestCase):
    def test_slow(self):
        self.assertTrue(sum(n * n for n in range(30_000_000)))

    def test_total(self):
        self.assertEqual(shop.total([1, 2]), 3)
"""
NEW_TEST = "\n    def test_more(self):\n        self.assertEqual(shop.total([2, 2]), 4)\n"
SUITE = "python3 -m unittest"


def seconds(command: str, folder: Path) -> float:
    began = time.monotonic()
    subprocess.run(command, shell=True, cwd=folder, capture_output=True, check=False)
    return time.monotonic() - began


def main() -> None:
    prove = f"{sys.executable} -m xyglue prove --require verified --json > ../proof.json"
    with tempfile.TemporaryDirectory() as scratch:
        folder = fill(Path(scratch, "project"), 998)
        (folder / ".gitignore").write_text("__pycache__/\n")
        (folder / "shop.py").write_text("total = max\n")
        (folder / "test_shop.py").write_text(TESTS)
        who = "-c user.name=A -c user.email=a@example.com"
        seconds(f"git init -q && git add -A && git {who} commit -qm Start", folder)
        (folder / "shop.py").write_text("total = sum\n")
        seconds(prove, folder)  # The first command of an installation creates its database.
        baselines = Path(os.environ["XYGLUE_HOME"], "baselines")
        for title, tests, suites, is_known in (
            ("A fix", TESTS, 2, False),
            ("A fix, on a tree whose baseline is known", TESTS, 1, True),
            ("A fix with a new test", TESTS + NEW_TEST, 4, False),
        ):
            (folder / "test_shop.py").write_text(tests)
            took, needed = [], []
            for _ in range(ROUNDS):
                if not is_known:
                    shutil.rmtree(baselines)
                took.append(seconds(prove, folder))
                assert '"verified"' in (folder.parent / "proof.json").read_text()
                # The deciding test is run again on each side.
                alone = seconds(f"{SUITE} -k test_total", folder)
                needed.append(suites * seconds(SUITE, folder) + 2 * alone)
            ours, theirs = statistics.median(took), statistics.median(needed)
            print(
                f"{title}: {ours:.2f} s for {theirs:.2f} s of tests, which is "
                f"{ours / (1.2 * theirs + 1):.2f} of the allowance (1.2 × the tests + 1 s)"
            )
