"""Runs commands on fresh copies of a capture, each with some part of a patch laid on it."""

import asyncio
import os
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from xyglue_core.brief.model import Check
from xyglue_core.environment.environment import Environment
from xyglue_core.project.outcomes.report import Case
from xyglue_core.proof.baselines import (
    SHARED_SECONDS,
    Baselines,
    digest,
    given_to_commands,
    surroundings,
)
from xyglue_core.proof.copies import PREFIX, Copies, Copy
from xyglue_core.proof.running import CheckRun, run_check
from xyglue_core.workspace.copy import WorkingCopy
from xyglue_core.workspace.patch import Edits, lay
from xyglue_core.workspace.workspace import Workspace

T = TypeVar("T")
Runs = dict[str, CheckRun]
# For each command's name, the only tests that it needs to run.
Selection = Mapping[str, Mapping[str, Case]]
# Before a key, it notes that the baseline is another run's.
_BORROWED = "borrowed-"


@dataclass(frozen=True)
class Variant:
    """A state of the project: the capture with `edits`, after the `setup` commands have run."""

    edits: Edits = field(default_factory=dict)
    setup: Sequence[Check] = ()
    # What the work said, for a check that judges an answer.
    answer: str = ""


class Listener:
    """Hears of a proof as it goes. This one ignores it all."""

    async def started(self, check: Check) -> None: ...

    def output(self, check: Check) -> AbstractContextManager[Callable[[str], None] | None]:
        return nullcontext()

    def finished(self, run: CheckRun) -> None: ...

    async def reused(self, check: Check, run: CheckRun) -> None:
        """An earlier run stands in for this one."""

    def progress(self, text: str) -> None: ...


SILENT = Listener()


class Experiments:
    """One capture's. `shared` is where baselines are kept for other captures of the same tree."""

    def __init__(
        self,
        workspace: Workspace,
        environment_in: Callable[[WorkingCopy], Environment],
        *,
        redact: Callable[[Any], Any] = lambda value: value,
        shared: Path | None = None,
    ) -> None:
        self.workspace = workspace
        self._environment_in, self._redact = environment_in, redact
        self._own = Baselines(workspace.root / "baselines")
        self._shared = Baselines(shared, SHARED_SECONDS) if shared else None
        self._shared_keys: set[str] = set()
        self._taking: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._cores = asyncio.Semaphore(os.cpu_count() or 1)
        self._machine = asyncio.Lock()
        self._copies = Copies(workspace)
        self._may_share = True

    async def close(self) -> None:
        """Gives up the copies that were kept for later experiments."""
        await asyncio.to_thread(self._copies.close)

    async def release_a_copy(self) -> None:
        """Lets a path start on one, if that is quicker than making another."""
        if self.workspace.is_reused:
            await asyncio.to_thread(self._copies.close, 1)

    def is_isolated(self, commands: Iterable[Check]) -> bool:
        environment = self._environment_in(self.workspace.copy(PREFIX))
        return all(environment.allowing(check.network).is_isolated for check in commands)

    async def run(
        self,
        variant: Variant,
        commands: Sequence[Check],
        listener: Listener = SILENT,
        only: Selection | None = None,
    ) -> Runs:
        """The commands in order, in one fresh copy with one fresh home. Set-up's runs come too."""
        if not commands:
            return {}
        # Commands that share the machine's network or files could fail each other.
        turn = self._cores if self.is_isolated(commands) else self._machine
        checks = [*variant.setup, *commands]
        may_share = self._may_share and not any(check.network for check in checks)
        runs: Runs = {}
        async with turn, self._fresh(variant.edits, may_share) as environment:
            for check in checks:
                await listener.started(check)
                with listener.output(check) as emit:
                    run = await run_check(
                        check,
                        environment,
                        answer=variant.answer,
                        only=only.get(check.name) if only else None,
                        on_output=emit,
                    )
                if environment.overlay and environment.overlay.refused_a_rename:
                    break
                runs[check.name] = CheckRun.model_validate(self._redact(run.model_dump()))
                listener.finished(runs[check.name])
            else:
                return runs
        self._may_share = False
        return await self.run(variant, commands, listener, only)

    async def baseline(
        self,
        setup: Sequence[Check],
        commands: Sequence[Check],
        listener: Listener = SILENT,
        only: Selection | None = None,
    ) -> Runs:
        """As `run`, on the capture itself, and only once."""
        if not commands:
            return {}
        key = self._key(setup, commands, only)
        async with self._taking[key]:
            runs = self._own.get(key) or await asyncio.to_thread(self._from_shared, key, commands)
            if runs:
                for check in commands:
                    await listener.reused(check, runs[check.name])
            else:
                runs = await self.run(Variant(setup=setup), commands, listener, only)
                await asyncio.to_thread(self._keep, key, commands, runs)
        return runs

    async def confirmed_baseline(
        self, setup: Sequence[Check], commands: Sequence[Check], new: Runs, listener: Listener
    ) -> Runs:
        """The kept one. Another run's excuses no failure in `new` unless it can be had again."""
        key = self._key(setup, commands)
        async with self._taking[key]:
            runs = self._own.get(key) or {}
            if self._own.get(_BORROWED + key) is None:
                return runs
            both = (c.name for c in commands if c.name in runs and c.name in new)
            only = {name: tests for name in both if (tests := _not_mended(runs[name], new[name]))}
            old = Variant(setup=setup)
            again = await self.run(old, [c for c in commands if c.name in only], only=only)
            if any(tests.keys() - again[name].failing for name, tests in only.items()):
                runs = await self.run(old, commands, listener)
                await asyncio.to_thread(self._keep, key, commands, runs)
        return runs

    def kept_baseline(self, setup: Sequence[Check], commands: Sequence[Check]) -> Runs | None:
        return self._own.get(self._key(setup, commands))

    def distrust_baselines(self) -> None:
        """After a flaky outcome, no later proof should build on these."""
        while self._shared and self._shared_keys:
            self._shared.drop(self._shared_keys.pop())

    def _key(
        self, setup: Sequence[Check], commands: Sequence[Check], only: Selection | None = None
    ) -> str:
        """The user may hand settings over, or have the capture set up, while a Brief waits."""
        return digest(
            [check.model_dump(exclude={"source"}) for check in (*setup, *commands)],
            {name: sorted(tests) for name, tests in (only or {}).items()},
            given_to_commands(self._environment_in(self.workspace.copy(PREFIX))),
            self.workspace.origin().set_up_with,
        )

    def _from_shared(self, key: str, commands: Sequence[Check]) -> Runs | None:
        runs = self._shared.get(self._shared_key(key, commands)) if self._shared else None
        if runs:
            self._own.put(_BORROWED + key, {})
            self._own.put(key, runs)
        return runs

    def _keep(self, key: str, commands: Sequence[Check], runs: Runs) -> None:
        self._own.put(key, runs)
        self._own.drop(_BORROWED + key)
        # Any other command may have looked at something outside the project.
        are_tests = all(_is_told_by_tests(runs[c.name]) and not c.network for c in commands)
        ended = all(run.status in ("passed", "failed") for run in runs.values())
        if self._shared and are_tests and ended:
            self._shared.put(self._shared_key(key, commands), runs)

    def _shared_key(self, key: str, commands: Sequence[Check]) -> str:
        shared_key = digest(key, self._surroundings, self.is_isolated(commands))
        self._shared_keys.add(shared_key)
        return shared_key

    @cached_property
    def _surroundings(self) -> str:
        return surroundings(self.workspace.origin(), self.workspace.origin_path)

    @asynccontextmanager
    async def _fresh(self, edits: Edits, may_share: bool) -> AsyncIterator[Environment]:
        anywhere = self._environment_in(self.workspace.copy(PREFIX))
        taken: list[Copy] = []

        def prepare() -> None:
            to_keep = bool(anywhere.sandbox and anywhere.sandbox.has_namespaces)
            shares = anywhere.shares if may_share else None
            taken.append(self._copies.take(to_keep=to_keep, shares=shares))
            lay(edits, self.workspace, taken[0].files.path)

        preparing = asyncio.ensure_future(asyncio.to_thread(prepare))
        try:
            await asyncio.shield(preparing)
            yield self._environment_in(taken[0].files)
        finally:
            # A thread cannot be cancelled, and would go on writing into what is being removed.
            await asyncio.wait([preparing])
            for copy in taken:
                await asyncio.to_thread(self._copies.give_back, copy)


def _is_told_by_tests(run: CheckRun) -> bool:
    return bool(run.tests if run.status == "passed" else run.failing)


def _not_mended(old: CheckRun, new: CheckRun) -> dict[str, Case]:
    passing = {test for test, case in new.tests.items() if case.outcome == "passed"}
    return {test: old.tests[test] for test in old.failing if test not in passing}


async def together(*work: Awaitable[T]) -> list[T]:
    """Like `gather`, but nothing is left running when one fails or the caller is cancelled."""
    tasks = list(map(asyncio.ensure_future, work))
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
