"""What one agent, in one run and one folder, may know."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from django.db.models import Q

from xyglue_apps.learning.memory.entries import real_folder
from xyglue_apps.learning.models import Memory


@dataclass(frozen=True)
class MemoryView:
    """`run` is a run's id, or whatever tells one of the agent's sessions from all others."""

    agent: str
    run: str = ""
    folder: str = ""

    def entries(self, query: str = "") -> list[Memory]:
        """The accepted ones: the narrowest scope first, then the newest, or the best match."""
        scopes = (
            Q(scope="run", owner=self.run.strip())
            | Q(scope="agent", owner=self.agent.strip().lower())
            | Q(scope="profile")
        )
        folder = PurePath(real_folder(self.folder) if self.folder.isprintable() else "")
        found = [
            entry
            for entry in Memory.objects.filter(scopes, accepted=True).order_by("-updated_at", "-pk")
            if not entry.folder or folder.is_relative_to(entry.folder)
        ]
        found.sort(key=lambda e: (e.scope != "run", not e.folder, e.scope != "agent"))
        if not (wanted := _beginnings(query)):
            return found
        shared = {entry.pk: len(wanted & _beginnings(entry.text)) for entry in found}
        return sorted((e for e in found if shared[e.pk]), key=lambda e: -shared[e.pk])


def _beginnings(text: str) -> set[str]:
    """Enough of each word that "deploys" finds "deployment"."""
    return {word.removesuffix("s")[:5] for word in re.findall(r"\w\w+", text.casefold())}
