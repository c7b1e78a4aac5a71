"""Provoked failures, each run twice: with healing, and with three plain retries in its place.

Both sides get the same fresh scene, the same rollback and the same first wait. Where a case needs
a model, one is faked on loopback, so those rows show the plumbing and not a model's skill.
"""

import asyncio
import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest import mock

RETRIES = 3
WAIT = 0.1
TARGET = 0.9


async def _retry_plainly(path_run: Any, step: Any) -> bool:
    if path_run.history.finished[step.id].success or path_run.history.tries[step.id] > RETRIES:
        return False
    await path_run.roll_back(path_run.context.workspace.start_tree)
    await asyncio.sleep(WAIT)
    return True


def _new_conversation(path_run: Any, step: Any) -> str:
    return f"{step.id} {path_run.history.tries[step.id]}"


async def _recovers(case: Any, *, healing: bool) -> bool:
    from tests.healing.scene import Scene

    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        scene = stack.enter_context(Scene(root))
        scene.settings["first_heal_wait"] = WAIT
        if not healing:
            scene.settings["max_heals_per_run"] = 0
            stack.enter_context(mock.patch("runs.runner.heals.loop.heal_step", _retry_plainly))
            stack.enter_context(
                mock.patch("runs.runner.path_run.PathRun.conversation_of", _new_conversation)
            )
        return bool((await case.run(scene)).status == "success")


async def _compare() -> bool:
    from tests.healing.provoked import CASES

    healed = retried = 0
    print(f"{'failure':46}{'healing':>9}{'retries':>9}")
    for case in CASES:
        outcomes = [await _recovers(case, healing=healing) for healing in (True, False)]
        healed, retried = healed + outcomes[0], retried + outcomes[1]
        name = case.name + ("" if case.recoverable else " (lasting)")
        print(f"{name:46}" + "".join(f"{'yes' if ok else 'no':>9}" for ok in outcomes), flush=True)
    possible = sum(case.recoverable for case in CASES)
    print(f"\n{len(CASES)} failures, of which {possible} can be recovered")
    print(f"healing:             {healed} ({healed / possible:.0%}); target {TARGET:.0%}")
    print(f"three plain retries: {retried} ({retried / possible:.0%})")
    return healed >= TARGET * possible


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="xyglue-bench-") as home:
        os.environ.update(XYGLUE_HOME=home, XYGLUE_MODEL="", ANTHROPIC_API_KEY="")
        # An install beforehand would leave some cases nothing to heal.
        os.environ["XYGLUE_SETUP"] = "false"
        from xyglue_site.startup import load_django

        load_django()
        if not asyncio.run(_compare()):
            sys.exit("Healing missed its target.")
