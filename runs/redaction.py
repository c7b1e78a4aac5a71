"""The redactor that knows the secrets of a run's folder and settings."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from xyglue_core.config import EngineConfig
from xyglue_core.project.paths import seen_from
from xyglue_core.redaction import Redactor
from xyglue_core.secret_files import is_secret_file
from xyglue_core.workspace.workspace import Origin


def redactor_for(
    folder: str, config: EngineConfig, found: Sequence[str] = (), secrets: Iterable[str] = ()
) -> Redactor:
    """Knows the secret files at the top of the folder, and those that a capture `found`."""
    top = [file.name for file in Path(folder).glob("*")] if folder else []
    secret_files = sorted({*filter(is_secret_file, top), *found})
    return Redactor.for_run(
        Path(folder), secret_files, extra=filter(None, [config.api_key, *secrets])
    )


def secret_files_of(origin: Origin) -> list[str]:
    """As seen from the run's own folder, which in a monorepo is not the captured one."""
    return [seen_from(origin.package, name) for name in origin.secrets]
