"""Adds, changes and deletes entries. Pages, API, command and tools all come through here."""

import os
from dataclasses import dataclass
from typing import Literal, get_args

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from xyglue_apps.learning.activity import record
from xyglue_apps.learning.models import Forgotten, Memory
from xyglue_apps.learning.template_specs.spec import digest
from xyglue_core.errors import InputError, NotFoundError
from xyglue_core.redaction import Redactor

Scope = Literal["run", "agent", "profile"]
SCOPES: tuple[Scope, ...] = get_args(Scope)
# The agent that recalls for runs.
SCOUT = "scout"
MOST_CHARACTERS = 1_000
MOST_PROPOSED = 50
_MOST_OWNER_CHARACTERS = 200


@dataclass(frozen=True)
class MemoryScope:
    """Where an entry is kept. It never moves."""

    scope: str = "profile"
    owner: str = ""
    folder: str = ""

    def checked(self) -> "MemoryScope":
        scope, owner = self.scope.strip().lower(), self.owner.strip()
        if scope not in SCOPES:
            raise InputError(f"The scope should be run, agent or profile, not {scope!r:.40}.")
        if scope == "profile" and owner:
            raise InputError("An entry of the profile belongs to no run or agent.")
        if scope != "profile" and not owner:
            raise InputError(f"Say which {scope} the entry is for.")
        if len(owner) > _MOST_OWNER_CHARACTERS or not owner.isprintable():
            raise InputError(f"{owner!r:.60} cannot be the name of a run or an agent.")
        return MemoryScope(
            scope, owner.lower() if scope == "agent" else owner, real_folder(self.folder.strip())
        )

    def key(self, text: str) -> str:
        return digest([self.scope, self.owner, self.folder, text.casefold().rstrip(".!")])


def real_folder(folder: str) -> str:
    if not folder.isprintable():
        raise InputError(f"{folder!r:.200} is not the path of a folder.")
    return os.path.realpath(os.path.expanduser(folder)) if folder else ""  # noqa: PTH111


@transaction.atomic
def add(text: str, place: MemoryScope, *, by: str) -> Memory:
    """An entry that counts at once. Adding what is already proposed accepts it."""
    text, place = _cleaned(text), place.checked()
    entry, is_new = Memory.objects.get_or_create(
        key=place.key(text), defaults={**vars(place), "text": text, "added_by": by}
    )
    Forgotten.objects.filter(key=entry.key).delete()
    return _accept(entry, by, "Added" if is_new else "Accepted")


def propose(
    text: str, place: MemoryScope, *, by: str, reason: str = "", source_run: str = ""
) -> Memory | None:
    """An entry that waits for a person. None if one deleted it before, or too many wait."""
    text, place = _cleaned(text), place.checked()
    key = place.key(text)
    if known := Memory.objects.filter(key=key).first():
        return known
    if Forgotten.objects.filter(key=key).exists() or proposed().count() >= MOST_PROPOSED:
        return None
    origin = {"added_by": by, "reason": reason, "source_run": source_run}
    defaults = {**vars(place), "text": text, **origin}
    return Memory.objects.get_or_create(key=key, defaults=defaults)[0]


@transaction.atomic
def accept(entry_id: int, *, by: str) -> Memory:
    return _accept(find(entry_id), by, "Accepted")


def _accept(entry: Memory, by: str, what: str) -> Memory:
    waiting = Memory.objects.filter(pk=entry.pk, accepted=False)
    if waiting.update(accepted=True, accepted_by=by, updated_at=timezone.now()):
        record(by, what, "memory", entry.pk, entry.text)
    return find(entry.pk)


@transaction.atomic
def edit(entry_id: int, text: str, *, by: str) -> Memory:
    entry, text = find(entry_id), _cleaned(text)
    if text == entry.text:
        return entry
    key = MemoryScope(entry.scope, entry.owner, entry.folder).key(text)
    try:
        with transaction.atomic():
            Memory.objects.filter(pk=entry.pk).update(
                text=text, key=key, edited_by=by, updated_at=timezone.now()
            )
    except IntegrityError:
        raise InputError("Another entry already says that.") from None
    if key != entry.key:
        Forgotten.objects.update_or_create(key=entry.key, defaults={"by": by})
    record(by, "Edited", "memory", entry.pk, text)
    return find(entry_id)


@transaction.atomic
def delete(entry_id: int, *, by: str) -> None:
    entry = find(entry_id)
    Forgotten.objects.update_or_create(key=entry.key, defaults={"by": by, "at": timezone.now()})
    Memory.objects.filter(pk=entry.pk).delete()
    record(by, "Deleted", "memory", entry.pk, entry.text)


def delete_run(run: str) -> None:
    """A run's own entries go with it. What it proposed for others stays."""
    Memory.objects.filter(scope="run", owner=run).delete()
    Memory.objects.filter(source_run=run).update(source_run="")


def find(entry_id: int) -> Memory:
    if entry := Memory.objects.filter(pk=entry_id).first():
        return entry
    raise NotFoundError(f"There is no memory {entry_id}.")


def listed(scope: str = "", owner: str = "", accepted: bool | None = None) -> QuerySet[Memory]:
    """For a person, who may see every scope. The proposed come first, then the newest."""
    found = Memory.objects.order_by("accepted", "-pk")
    if not owner.isprintable():
        return found.none()
    given = {"scope": scope or None, "owner__iexact": owner.strip() or None, "accepted": accepted}
    return found.filter(**{name: value for name, value in given.items() if value is not None})


def proposed() -> QuerySet[Memory]:
    return listed(accepted=False)


def _cleaned(text: str) -> str:
    text = " ".join(text.replace("\ufeff", "").split())
    if not text:
        raise InputError('The entry is empty. Write one fact, such as "We never use an ORM".')
    if any(c < " " or "\x7f" <= c <= "\x9f" or "\ud800" <= c <= "\udfff" for c in text):
        raise InputError("An entry should be plain text, but this holds a control character.")
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            f"The entry has {len(text):,} characters; the limit is {MOST_CHARACTERS:,}. "
            "Longer guidance belongs in AGENTS.md or a skill."
        )
    return Redactor.for_run(None, []).text(text)
