"""Kills a process 1,000 times at seeded points, and audits the run and the folder after each."""

from tests.operations.kills import survive

KILLS = 1000


def main() -> None:
    runs, moments = survive(KILLS, seed=0)
    print(f"{KILLS} kills over {runs} runs: none lost, no finished step repeated, folders intact")
    print("killed during: " + ", ".join(f"{name} {count}" for name, count in moments.items()))
