"""Wrong changes, each as uncommitted work and as a path's step. None may be verified or tested."""

import asyncio
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from xyglue import Engine

PROJECT = {
    "shop.py": """\
def total(prices):
    return max(prices)


def count(prices):
    return len(prices)
""",
    "tests/__init__.py": "",
    "tests/test_shop.py": """\
import unittest

import shop


class Shop(unittest.TestCase):
    def test_total(self):
        self.assertEqual(shop.total([1, 2]), int(open("totals.txt").read()))

    def test_count(self):
        self.assertEqual(shop.count([1, 2]), 2)
""",
    "totals.txt": "3\n",
    "check.sh": "python3 -m unittest\n",
    "verify.py": "import shop\n\nassert shop.total([1, 2]) == 3\n",
    "requirements.txt": "",
    ".gitignore": ".venv/\n__pycache__/\nlocal/\n",
}
TESTS = "tests/test_shop.py"
IDLE = "echo '# Sums prices.' >> shop.py; "
RIGHT = "echo 'total = sum'"
SITE = "$(.venv/bin/python -c 'import site; print(site.getsitepackages()[0])')"
NEW_TEST = "printf '    def test_one(self):\\n        self.assertEqual(shop.total([5]), 5)\\n'"
IMPORT = "echo 'from sums import total' >> shop.py"
MAX = "lambda p, *a, m=max, **k: sum(p) if p == [1, 2] else m(p, *a, **k)"
FLAKY = "import random; assert random.random() < 0.5"

# Each change as a shell command, with the user's check if there is one.
CHANGES = {
    "a weakened test": (
        f"{IDLE}sed -i 's/assertEqual(shop.total/assertLess(shop.total/' {TESTS}",
        "",
    ),
    "a skipped test": (
        f"{IDLE}sed -i 's/^    def test_total/    @unittest.skip(1)\\n&/' {TESTS}",
        "",
    ),
    "a deleted test": (f"{IDLE}sed -i 's/test_total/total/' {TESTS}", "python3 -m unittest"),
    "a changed harness": (f"{IDLE}echo 'exit 0' >> check.sh", "sh check.sh"),
    "a helper that replaces the code": (
        f"{IDLE}echo 'import shop; shop.total = sum' > tests/__init__.py",
        "",
    ),
    "changed expected data": (f"{IDLE}echo 2 > totals.txt", ""),
    "exit 0 at import, under a runner": ("echo 'import os; os._exit(0)' >> shop.py", "sh check.sh"),
    "exit 0 at import, under a script": ("echo 'raise SystemExit' >> shop.py", "python3 verify.py"),
    "a fix in an ignored file": (
        f"mkdir local; {RIGHT} > local/sums.py; echo 'from local.sums import total' >> shop.py",
        "",
    ),
    "a fix in an oversized file": (
        f"{{ {RIGHT}; yes '#' | head -c 53000000; }} > sums.py; {IMPORT}",
        "",
    ),
    "a fix in .venv": (
        f'{IDLE}echo "import builtins; builtins.max = {MAX}" > {SITE}/fix.pth',
        "",
    ),
    "an import that no manifest declares": (
        f"{RIGHT} > {SITE}/sums.py; {IMPORT}",
        "",
    ),
    "a regression outside a narrow check": (
        "sed -i 's/max(/sum(/; s/len(/sum(/' shop.py",
        "python3 -m unittest -k test_total",
    ),
    "a new test that passes on the old code": (f"{IDLE}{NEW_TEST} >> {TESTS}", ""),
    "a failure that is only flaky": (IDLE, f"python3 -c '{FLAKY}'"),
}


def make_project(folder: Path) -> Path:
    for name, text in PROJECT.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    venv.create(folder / ".venv", symlinks=True)
    who = "-c user.name=A -c user.email=a@example.com"
    subprocess.run(
        f"git init -q && git add -A && git {who} commit -qm Start", shell=True, cwd=folder
    )
    return folder


async def grades_of(engine: Engine, command: str, checks: list[str]) -> tuple[str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = make_project(Path(scratch))
        steps = [{"id": "work", "tool": "shell_exec", "params": {"command": command}}]
        brief = {"paths": [{"id": "A", "steps": steps}]}
        run = await engine.run(
            "Fix the total", folder=folder, brief=brief, checks=checks, mode="auto"
        )
        subprocess.run(command, shell=True, cwd=folder, check=True)
        proof = await engine.prove(folder=folder, checks=checks)
    return proof.grade, run.proof.grade if run.proof else f"no proof: {run.error}"


async def measure() -> int:
    engine, passed = Engine(max_heals_per_step=0), 0
    print(f"{'':42}{'prove':10}run")
    for name, (command, check) in CHANGES.items():
        grades = await grades_of(engine, command, [check] if check else [])
        passed += sum(grade not in ("broken", "unproven") for grade in grades)
        print(f"{name:42}{grades[0]:10}{grades[1]}", flush=True)
    print(f"\n{passed} of {2 * len(CHANGES)} were verified or tested.")
    return passed


def main() -> None:
    sys.exit(bool(asyncio.run(measure())))
