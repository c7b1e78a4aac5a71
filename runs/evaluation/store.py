"""Keeps each evaluation in a folder of its own, beside the data folders of its runs."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from xyglue_core.errors import InputError, NotFoundError, StateError, XyglueError
from xyglue_core.evaluation.model import Evaluation
from xyglue_core.home import data_folder
from xyglue_core.workspace.files import explaining, replace_file

_RECORD = "evaluation.json"
# Whoever only reads holds the lock for a moment too.
_LOCK_TIMEOUT_SECONDS = 1.0


def private_home() -> Path:
    """The data folder, which nothing may have made yet."""
    with explaining("make the data folder"):
        (home := data_folder()).mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def already_running(evaluation_id: str) -> StateError:
    return StateError(f"Evaluation {evaluation_id} is at work already.")


def folder_of(evaluation_id: str) -> Path:
    return data_folder() / "evaluations" / evaluation_id


def save(evaluation: Evaluation) -> None:
    with explaining("store the evaluation"):
        folder = private_home() / "evaluations" / evaluation.id
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        content = evaluation.model_dump_json(exclude=set(Evaluation.model_computed_fields))
        replace_file(folder / _RECORD, content.encode(), durable=True)


def load(evaluation_id: str) -> Evaluation:
    file = folder_of(evaluation_id) / _RECORD
    try:
        return Evaluation.model_validate_json(file.read_bytes())
    except FileNotFoundError:
        raise NotFoundError(f"There is no evaluation {evaluation_id!r:.60}.") from None
    except (OSError, ValueError):
        raise StateError(f"{file} cannot be read. Delete its folder to be rid of it.") from None


def find(reference: str) -> Evaluation:
    """By its id or a unique prefix, with the status that it has now."""
    prefix = reference.strip().lower()
    found = [name for name in _ids() if prefix and name.startswith(prefix)]
    if not found:
        raise NotFoundError(f"There is no evaluation {reference!r:.60}.")
    if len(found) > 1:
        raise InputError(f"Several evaluations begin with '{prefix}': {', '.join(found)}.")
    return _with_present_status(found[0])


def all_evaluations() -> list[Evaluation]:
    """The newest first."""
    found = []
    for name in _ids():
        with suppress(XyglueError):
            found.append(_with_present_status(name))
    return sorted(found, key=lambda evaluation: evaluation.created_at, reverse=True)


@contextmanager
def locked(evaluation_id: str) -> Iterator[None]:
    """The system frees the lock however the process ends."""
    lock = _lock(evaluation_id)
    try:
        lock.acquire(timeout=_LOCK_TIMEOUT_SECONDS)
    except Timeout:
        raise already_running(evaluation_id) from None
    try:
        yield
    finally:
        lock.release()


def _with_present_status(evaluation_id: str) -> Evaluation:
    evaluation = load(evaluation_id)
    if evaluation.status in ("searching", "running"):
        with suppress(Timeout), _lock(evaluation_id).acquire(timeout=0.1):
            # Its process may have ended in between.
            evaluation = load(evaluation_id)
            if evaluation.status in ("searching", "running"):
                evaluation.status = "stopped"
    return evaluation


def _lock(evaluation_id: str) -> FileLock:
    return FileLock(folder_of(evaluation_id) / "lock", thread_local=False)


def _ids() -> list[str]:
    return sorted(file.parent.name for file in data_folder().glob(f"evaluations/*/{_RECORD}"))
