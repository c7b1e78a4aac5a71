"""Carries a run on in this process, showing its progress and asking the person if there is one."""

import asyncio
import signal
from collections.abc import Callable, Coroutine
from typing import Any

import click

from runs.journal.reading import find_run
from runs.run_object import RunResult, WaitingFor
from thinking.goal import GivenGoal
from xyglue.cli.brief import print_brief
from xyglue.cli.progress import ProgressPrinter
from xyglue.cli.report import agents_to_offer, print_question
from xyglue.cli.terminal import has_a_person, say
from xyglue.engine import Engine
from xyglue_site.startup import open_database

Action = Callable[[str], Coroutine[Any, Any, RunResult]]


class Foreground:
    def __init__(
        self, engine: Engine, quiet: bool, progress: ProgressPrinter | None = None
    ) -> None:
        self._engine = engine
        self._quiet = quiet
        self._progress = progress or ProgressPrinter()

    def start(self, goal: GivenGoal, options: dict[str, Any]) -> RunResult:
        created = asyncio.run(self._engine.create(goal, **options))
        if not self._quiet:
            say(f"Run {created.id[:8]}", dim=True)
        return self.run(created.id, self._engine.resume)

    def run(self, reference: str, action: Action) -> RunResult:
        open_database()
        run = find_run(reference)
        try:
            result = asyncio.run(self._follow(run.id, run.last_seq, action))
        except (KeyboardInterrupt, asyncio.CancelledError):
            say(f"\nInterrupted. Carry on with: xyglue resume {run}", err=True)
            raise click.Abort from None
        if result.waiting_for and not self._quiet and has_a_person():
            onward = self._ask(result, result.waiting_for)
            return self.run(run.id, onward) if onward else result
        return result

    async def _follow(self, run_id: str, after: int, action: Action) -> RunResult:
        work = asyncio.create_task(action(run_id))
        for ending in (signal.SIGTERM, signal.SIGHUP):
            # Under `nohup`, the run should outlive its terminal.
            if signal.getsignal(ending) != signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(ending, work.cancel)
        if self._quiet:
            return await work

        async def show() -> None:
            nonlocal after
            async for event in self._engine.events(run_id, after):
                self._progress.show(event)
                after = event.seq

        showing = asyncio.create_task(show())
        await asyncio.wait([work, showing], return_when=asyncio.FIRST_COMPLETED)
        if showing.done():
            showing.result()
            return await work
        # Begun anew, it shows the rest at once, and not at its next look.
        showing.cancel()
        result = work.result()
        await show()
        return result

    def _ask(self, result: RunResult, waiting_for: WaitingFor) -> Action | None:
        engine = self._engine
        if waiting_for.kind == "brief":
            print_brief(result)
            if agents := agents_to_offer(result):
                question = "\nNo model is connected. Let one of your agents think and work"
                if (agent := _choose(question, [*agents, "no"], "no")) != "no":
                    return lambda _: engine.rethink(result, model=agent)
            letters: list[str] = [path.id for path in result.brief.paths]
            if len(letters) > 1:
                letters.append("compare")
            if result.brief.template:
                letters.append("afresh")
            choice = _choose("\nApprove a path", [*letters, "later", "cancel"], "later")
            if choice == "compare":
                return lambda _: engine.approve(result, compare=True)
            if choice == "afresh":
                return lambda _: engine.rethink(result)
            if choice == "cancel":
                return engine.cancel
            return None if choice == "later" else lambda _: engine.approve(result, choice)
        if waiting_for.kind == "permission":
            print_question(waiting_for)
            choice = _choose("Answer", ["allow", "allow-all", "deny", "later"], "later")
            reason = click.prompt("Why", "", show_default=False) if choice == "deny" else ""
            return None if choice == "later" else lambda _: engine.answer(result, choice, reason)
        return None


def _choose(question: str, choices: list[str], default: str) -> str:
    options = click.Choice(choices, case_sensitive=False)
    return str(click.prompt(question, default=default, type=options))
