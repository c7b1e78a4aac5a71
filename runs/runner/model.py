"""A run's models: their providers, one budget, and conversations kept in the journal."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cached_property

from runs.events import MessageAdded, Notice
from runs.journal.store import write
from runs.options import RunOptions
from runs.runner.journal import JournalWriter
from runs.runtime import Runtime
from xyglue_core.agents.budget import Budget
from xyglue_core.guidance.roles import key_for
from xyglue_core.models.connection import connect
from xyglue_core.models.messages import Message, Usage
from xyglue_core.models.provider import Provider
from xyglue_core.models.selection import resolve_models


class JournalTranscript:
    """The model is sent what is stored, so it never sees what redaction took out."""

    def __init__(self, journal: JournalWriter, name: str) -> None:
        self._journal = journal
        self._name = name
        self.messages = [Message.model_validate(m) for m in journal.history.transcripts[name]]

    async def append(self, message: Message) -> None:
        journal, run = self._journal, self._journal.run

        def count_usage() -> None:
            if message.usage != Usage():
                total = Usage.model_validate(run.usage) + message.usage
                write(run, usage=total.model_dump(mode="json"))

        added = MessageAdded(transcript=self._name, message=message.model_dump(mode="json"))
        await journal.commit(added, also=count_usage)
        self.messages.append(Message.model_validate(journal.history.transcripts[self._name][-1]))


class RunModels:
    def __init__(
        self,
        journal: JournalWriter,
        options: RunOptions,
        runtime: Runtime,
        seconds_spent: Callable[[], float],
    ) -> None:
        self._journal, self._runtime, self._seconds_spent = journal, runtime, seconds_spent
        self._config, self._workers = options.config, options.workers

    @cached_property
    def specs(self) -> list[str]:
        """Those the run began with; if it had none, those that this process has."""
        config = self._runtime.config
        return self._config.model or resolve_models(config.model, api_key=config.api_key)

    def specs_for(self, letter: str) -> list[str]:
        """Who does this path's `agent` steps and repairs."""
        return next((specs for path, specs in self._workers.items() if path == letter), self.specs)

    @property
    def has_a_worker(self) -> bool:
        return bool(self.specs or self._workers)

    @cached_property
    def budget(self) -> Budget:
        config, spent = self._config, Usage.model_validate(self._journal.run.usage)
        return Budget(
            config.max_turns, config.budget, config.max_seconds, spent, self._seconds_spent()
        )

    def transcript(self, name: str) -> JournalTranscript:
        return JournalTranscript(self._journal, name)

    @asynccontextmanager
    async def provider_for(self, specs: list[str]) -> AsyncIterator[Provider]:
        if specs == self.specs:
            yield self._provider
            return
        provider = self._connect(specs, key_for(specs, self.specs, self._runtime.config.api_key))
        try:
            yield provider
        finally:
            await provider.aclose()

    async def close(self) -> None:
        if "_provider" in vars(self):
            await self._provider.aclose()

    @cached_property
    def _provider(self) -> Provider:
        """Made when it is needed, since a run may have only installed agents."""
        return self._connect(self.specs, self._runtime.config.api_key)

    def _connect(self, specs: list[str], api_key: str | None) -> Provider:
        return connect(
            specs,
            api_key=api_key,
            retries=self._runtime.retries,
            prices=self._config.prices,
            context_tokens=self._config.context_tokens,
            max_reply_tokens=self._config.max_reply_tokens,
            on_notice=self._tell,
        )

    def _tell(self, text: str) -> None:
        self._journal.note(Notice(text=text))
