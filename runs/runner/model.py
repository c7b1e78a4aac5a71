"""A run's access to its model: one provider, one budget, and conversations kept in the journal."""

from collections.abc import Sequence
from functools import cached_property, partial

from runs.events import MessageAdded, Notice
from runs.journal.store import write
from runs.runner.journal import Journal
from xyglue_core.agents.budget import Budget
from xyglue_core.config import EngineConfig
from xyglue_core.models.failover import RetryPolicy
from xyglue_core.models.messages import Message, Usage
from xyglue_core.models.provider import Provider
from xyglue_core.models.registry import connect


class JournalTranscript:
    """The model is sent what is stored, so it never sees what redaction took out."""

    def __init__(self, journal: Journal, name: str) -> None:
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


class ModelAccess:
    def __init__(
        self,
        journal: Journal,
        config: EngineConfig,
        models: Sequence[str],
        api_key: str | None,
        seconds_spent: float,
        retries: RetryPolicy,
    ) -> None:
        self._journal = journal
        self._connect = partial(
            connect,
            models,
            api_key=api_key,
            retries=retries,
            prices=config.prices,
            context_tokens=config.context_tokens,
            max_reply_tokens=config.max_reply_tokens,
            on_notice=self._tell,
        )
        spent = Usage.model_validate(journal.run.usage)
        self.budget = Budget(
            config.max_turns, config.budget, config.max_seconds, spent, seconds_spent
        )

    @cached_property
    def provider(self) -> Provider:
        """Made when it is needed, since a run may have only installed agents."""
        return self._connect()

    async def close(self) -> None:
        if "provider" in vars(self):
            await self.provider.aclose()

    def transcript(self, name: str) -> JournalTranscript:
        return JournalTranscript(self._journal, name)

    def _tell(self, text: str) -> None:
        self._journal.note(Notice(text=text))
