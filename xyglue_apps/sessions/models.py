from django.db import models

from xyglue_core.agents.sessions.store import DATABASE, LONGEST_NAME, SessionKey
from xyglue_core.models.messages import Message, Usage


class Conversation(models.Model):
    """A session. The row sums its entries up."""

    agent = models.CharField(max_length=LONGEST_NAME)
    name = models.CharField(max_length=LONGEST_NAME)
    updated = models.DateTimeField(db_index=True)
    prompts = models.PositiveIntegerField(default=0)
    usage = models.JSONField(default=dict)
    # Its agent's name and its own, folded as an entry's words are.
    words = models.TextField(default="")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["agent", "name"], name="one_session_of_a_name")
        ]

    def __str__(self) -> str:
        return str(self.key)

    @property
    def key(self) -> SessionKey:
        return SessionKey(self.agent, self.name)

    @property
    def memory_scope(self) -> str:
        """The owner of what its agent remembered for this session alone."""
        return self.key.within(DATABASE)

    @property
    def spent(self) -> Usage:
        return Usage.model_validate(self.usage)


class SessionMessage(models.Model):
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="entries")
    place = models.PositiveIntegerField()
    at = models.DateTimeField()
    # JSON as text, since PostgreSQL would reorder the keys of what goes back to a model.
    data = models.TextField()
    # The searched text, folded here so that every database finds the same.
    words = models.TextField()

    class Meta:
        db_table = "conversations_entry"
        ordering = ["place"]
        constraints = [
            models.UniqueConstraint(fields=["conversation", "place"], name="one_entry_in_a_place")
        ]

    def __str__(self) -> str:
        return f"{self.conversation} #{self.place}"

    @property
    def message(self) -> Message:
        return Message.model_validate_json(self.data)
