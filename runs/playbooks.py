"""Where the user's playbooks are, and whether a project's own are trusted."""

from pathlib import Path

from django.conf import settings

from xyglue_core.trust.record import Trust, trust_of


def playbook_folders() -> list[Path]:
    return [Path(settings.XYGLUE_HOME) / "playbooks"]


def project_trust(folder: str) -> Trust | None:
    return trust_of(Path(settings.XYGLUE_HOME), folder) if folder else None
