"""Runs the built-in playbooks on real projects, and prints a table of the results.

    python -m benchmarks.playbooks [PLAYBOOK | PLAYBOOK:PROJECT]...

Each NAME.toml here holds one playbook's cases; cases.py describes their keys.
"""

import sys


def main() -> None:
    from benchmarks.playbooks.running import run_cases

    run_cases(sys.argv[1:])
